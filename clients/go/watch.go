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
		for update, err := range m.updates(ctx, afterSeq, true) {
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
		for update, err := range m.updates(ctx, afterSeq, false) {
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
	for update, err := range m.updates(ctx, max(now.GetView().GetSeq(), 1)-1, false) {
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

// updates yields all that the server sends, heartbeats too.
func (m *Match) updates(ctx context.Context, afterSeq uint32, includeView bool) iter.Seq2[*pb.WatchMatchResponse, error] {
	return func(yield func(*pb.WatchMatchResponse, error) bool) {
		client, cursor := m.caller.client, afterSeq
		err := client.retry(ctx, func(state *retryState) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			request := &pb.WatchMatchRequest{MatchId: m.MatchID, AfterSeq: cursor, IncludeView: includeView, IncludeText: m.IncludeText}
			stream, err := m.service().WatchMatch(nameMatch(ctx, m.MatchID), request)
			if err != nil {
				return err
			}
			for {
				update, err := receiveMore(client, stream, cancel)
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
