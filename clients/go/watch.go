// Following a match across dropped connections.

package backnine

import (
	"cmp"
	"context"
	"iter"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
)

// Watch yields the events after the given number (0 for all) in updates, until
// the match ends. No event is missed or repeated. An update has the table too,
// unless more events are waiting.
func (m *Match) Watch(ctx context.Context, afterSeq uint32) iter.Seq2[*pb.WatchMatchResponse, error] {
	return func(yield func(*pb.WatchMatchResponse, error) bool) {
		first := true
		for update, err := range m.updates(ctx, afterSeq, true, m.watchByCall) {
			heartbeat := err == nil && !first && len(update.Events) == 0 && !update.Ended
			first = false
			if !heartbeat && !yield(update, err) {
				return
			}
		}
	}
}

// Events yields the events after the given number (0 for all), until the match ends.
func (m *Match) Events(ctx context.Context, afterSeq uint32) iter.Seq2[*pb.SeenEvent, error] {
	return func(yield func(*pb.SeenEvent, error) bool) {
		for update, err := range m.updates(ctx, afterSeq, false, m.watchByCall) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, event := range update.Events {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// Result waits for the match to end, and says how it did.
func (m *Match) Result(ctx context.Context) (*pb.MatchEnded, error) {
	now, err := m.View(ctx)
	if err != nil {
		return nil, err
	}
	// One event back, as the last one may be the end.
	for update, err := range m.updates(ctx, max(now.GetView().GetSeq(), 1)-1, false, m.watchByCall) {
		if err != nil {
			return nil, err
		}
		for _, event := range update.Events {
			if ended := event.GetMatchEnded(); ended != nil {
				return ended, nil
			}
		}
	}
	return nil, newError(codes.Internal, ErrInternal, "match "+m.MatchID+" ended with no result")
}

// watchOpener starts one attempt at a watch, which ends with the context.
type watchOpener func(context.Context, *pb.WatchMatchRequest) (next func() (*pb.WatchMatchResponse, error), err error)

func (m *Match) watchByCall(ctx context.Context, request *pb.WatchMatchRequest) (func() (*pb.WatchMatchResponse, error), error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := m.service().WatchMatch(nameMatch(ctx, m.MatchID), request)
	return func() (*pb.WatchMatchResponse, error) { return receiveMore(m.caller.client, stream, cancel) }, err
}

// updates yields all that the server sends, heartbeats too.
func (m *Match) updates(ctx context.Context, afterSeq uint32, includeView bool, open watchOpener) iter.Seq2[*pb.WatchMatchResponse, error] {
	return func(yield func(*pb.WatchMatchResponse, error) bool) {
		client, cursor := m.caller.client, afterSeq
		err := client.retry(ctx, func(state *retryState) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			request := &pb.WatchMatchRequest{MatchId: m.MatchID, AfterSeq: cursor, IncludeView: includeView, IncludeText: m.IncludeText}
			next, err := open(ctx, request)
			if err != nil {
				return err
			}
			for {
				update, err := next()
				if err != nil {
					return err
				}
				state.resetTimer()
				cursor = max(cursor, update.Seq)
				m.saw(cmp.Or(update.View, update.Decision.GetView()))
				if !yield(update, nil) || update.Ended {
					return nil
				}
			}
		})
		if err != nil {
			yield(nil, err)
		}
	}
}
