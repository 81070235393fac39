// Getting players together: starting early, pairing strangers, and playing again.

package backnine

import (
	"context"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

// Start deals now. Awaited seats go to the bot fillWith, or with "" are dropped.
// It is for the host.
func (m *Match) Start(ctx context.Context, fillWith string) error {
	_, err := m.service().StartMatch(ctx, &pb.StartMatchRequest{MatchId: m.MatchID, FillWith: fillWith})
	return err
}

// JoinOrCreate takes an open seat among strangers who asked for the same Template
// in the same Pool. A request id is made up if the request has none.
func (c *Client) JoinOrCreate(ctx context.Context, request *pb.JoinOrCreateRequest) (*Seat, error) {
	sent := &pb.JoinOrCreateRequest{RequestId: newRequestID()}
	proto.Merge(sent, request)
	seated, err := pb.NewMatchServiceClient(c.Conn()).JoinOrCreate(ctx, sent)
	if err != nil {
		return nil, err
	}
	return c.Join(ctx, seated.MatchId, seated.SeatToken, nil)
}

// Rematch takes this player's seat in the match that follows. That is dealt once
// all have asked.
func (s *Seat) Rematch(ctx context.Context) (*Seat, error) {
	request := &pb.RematchRequest{MatchId: s.MatchID, RequestId: newRequestID(), Nonce: newNonce()}
	seated, err := s.service().Rematch(ctx, request)
	if err != nil {
		return nil, err
	}
	next, err := s.caller.client.Join(ctx, seated.MatchId, seated.SeatToken, nil)
	if err == nil {
		next.IncludeText = s.IncludeText
	}
	return next, err
}
