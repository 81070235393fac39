// Changing a match's clocks, and a test server's.

package backnine

import (
	"context"
	"fmt"
	"math"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
)

// Pause stops the clocks. It is for the host.
func (m *Match) Pause(ctx context.Context) error {
	return m.setClock(ctx, &pb.SetClockRequest{Change: &pb.SetClockRequest_Pause{Pause: true}})
}

// Resume starts the clocks again. It is for the host.
func (m *Match) Resume(ctx context.Context) error {
	return m.setClock(ctx, &pb.SetClockRequest{Change: &pb.SetClockRequest_Resume{Resume: true}})
}

// AddTime adds to one seat's bank, or with no Seat to each. It is for the host.
func (m *Match) AddTime(ctx context.Context, added *pb.AddedTime) error {
	return m.setClock(ctx, &pb.SetClockRequest{Change: &pb.SetClockRequest_Add{Add: added}})
}

func (m *Match) setClock(ctx context.Context, request *pb.SetClockRequest) error {
	request.MatchId, request.RequestId = m.MatchID, newRequestID()
	_, err := m.service().SetClock(ctx, request)
	return err
}

// AdvanceClock moves the clock of a server that has --test-clock. It returns once
// the timeouts that became due have happened.
func (c *Client) AdvanceClock(ctx context.Context, by time.Duration) error {
	ms := by.Milliseconds()
	if ms < 1 || ms > math.MaxUint32 {
		return newError(codes.InvalidArgument, ErrInvalidRequest, fmt.Sprintf("a clock advances by 1 ms to 49 days, not %v", by))
	}
	request := &pb.AdvanceClockRequest{RequestId: newRequestID(), Ms: uint32(ms)}
	_, err := pb.NewMatchServiceClient(c.Conn()).AdvanceClock(ctx, request)
	return err
}
