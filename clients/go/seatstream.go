// A seat's watch and moves on one PlayMatches stream: see docs/protocol.md#one-stream.

package backnine

import (
	"context"
	"sync"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	watchID = 0
	// How long a seat's stream may be silent at first, and how long no seat then opens another.
	firstUpdateWait = time.Second
	callsOnlyFor    = 5 * time.Minute
)

// seatStream is one attempt at a watch. Whoever waits for an answer holds the lock
// and reads, and a move keeps the updates that it meets for the watch.
type seatStream struct {
	client *Client
	stream pb.MatchService_PlayMatchesClient
	cancel func()
	// answers is closed when the stream is broken, after cause is set.
	answers chan *pb.PlayMatchesResponse
	cause   error

	lock    sync.Mutex
	backlog []*pb.PlayMatchesResponse
	lastID  uint32
}

// openSeatStream gives a stream that has its first update, or else nil. The stream
// ends with the context.
func openSeatStream(ctx context.Context, match *Match, request *pb.WatchMatchRequest) *seatStream {
	client := match.caller.client
	if until := client.callsUntil.Load(); until != nil && time.Now().Before(*until) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	stream, err := match.service().PlayMatches(nameMatch(ctx, match.MatchID))
	if err != nil {
		cancel()
		return nil
	}
	s := &seatStream{client: client, stream: stream, cancel: cancel, answers: make(chan *pb.PlayMatchesResponse)}
	// A failed Send is left to the reader, which gets the stream's status.
	stream.Send(&pb.PlayMatchesRequest{CallId: watchID, Call: &pb.PlayMatchesRequest_Watch{Watch: request}})
	go s.receive(ctx)
	select {
	case first := <-s.answers:
		if first.GetUpdate() != nil {
			client.callsUntil.Store(nil)
			s.backlog = append(s.backlog, first)
			return s
		}
	case <-time.After(client.firstUpdateWait):
		// A refusal is quick, so only silence is worth remembering.
		client.callsUntil.Store(new(time.Now().Add(callsOnlyFor)))
	}
	cancel()
	return nil
}

// receive lets a reader wait for an answer and for its own context at once.
func (s *seatStream) receive(ctx context.Context) {
	defer close(s.answers)
	for s.cause == nil {
		var answer *pb.PlayMatchesResponse
		if answer, s.cause = receiveMore(s.client, s.stream, s.cancel); s.cause == nil {
			select {
			case s.answers <- answer:
			case <-ctx.Done():
				s.cause = ctx.Err()
			}
		}
	}
}

// nextUpdate is for one goroutine.
func (s *seatStream) nextUpdate() (*pb.WatchMatchResponse, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for len(s.backlog) == 0 {
		if s.read(context.Background()) == nil {
			if AsError(s.cause).retryable() {
				return nil, s.cause
			}
			// Whatever ends a whole stream is retried: it says nothing about the calls on it.
			return nil, status.Error(codes.Unavailable, AsError(s.cause).Message)
		}
	}
	answer := s.backlog[0]
	s.backlog = s.backlog[1:]
	if failure := answer.GetFailure(); failure != nil {
		return nil, failureError(failure)
	}
	if answer.GetUpdate().GetEnded() {
		s.finish()
	}
	return answer.GetUpdate(), nil
}

// move gives two nils if the stream is busy or gives no answer. The move must then go as a call.
func (s *seatStream) move(ctx context.Context, request *pb.SubmitMoveRequest) (*pb.SubmitMoveResponse, error) {
	if ctx.Err() != nil || !s.lock.TryLock() {
		return nil, nil
	}
	defer s.lock.Unlock()
	s.lastID++
	s.stream.Send(&pb.PlayMatchesRequest{CallId: s.lastID, Call: &pb.PlayMatchesRequest_Move{Move: request}})
	// Heartbeats keep a stream alive even if it has lost the move.
	defer time.AfterFunc(s.client.deadAfter, s.cancel).Stop()
	for {
		answer := s.read(ctx)
		if answer != nil && answer.CallId != s.lastID {
			continue
		}
		if failure := answer.GetFailure(); failure != nil {
			return nil, failureError(failure)
		}
		return answer.GetMoved(), nil
	}
}

// read gives the next answer, and also keeps it if it is the watch's. It gives nil
// once the stream is broken or the context has ended.
func (s *seatStream) read(ctx context.Context) *pb.PlayMatchesResponse {
	select {
	case answer := <-s.answers:
		if answer != nil && answer.CallId == watchID {
			s.backlog = append(s.backlog, answer)
		}
		return answer
	case <-ctx.Done():
		return nil
	}
}

// finish lets the server end the stream, which it would otherwise count as cancelled.
func (s *seatStream) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), s.client.firstUpdateWait)
	defer cancel()
	s.stream.CloseSend()
	s.read(ctx)
	s.cancel()
}
