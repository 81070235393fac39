// Taking a seat, and playing it.

package backnine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

// Seat is a match as one of its players sees it.
type Seat struct {
	*Match
	// Number is the seat's place in the playing order, from 0. If [Match.Start]
	// drops seats, the seat's next view or decision changes it.
	Number int
	// Token gets the seat back through [Client.Join]. It is a secret.
	Token string
	// Rules are the match's rules.
	Rules *pb.Rules
	// Commitment is the SHA-256 of the server's seed, read before the seat sent
	// its nonce wherever the server shows it that early.
	Commitment []byte
	// Nonce is what joining added to the deals; nil if the match did not await the seat.
	Nonce []byte

	// refused holds the id of the decision whose latest move was illegal, and
	// takenOver that of the one that a stand-in took over.
	refused, takenOver *atomic.Pointer[uint32]
	// stream is that of the latest [Seat.Decisions], if it has had one.
	stream *atomic.Pointer[seatStream]
}

// Join, with a seat's token, takes that seat or comes back to it. With any other
// token, or "", it takes an open seat. A seat that the match awaits adds a random
// nonce to the deals. The request may be nil, or may set Name, Seat, Nonce and UserId.
func (c *Client) Join(ctx context.Context, matchID, token string, request *pb.JoinMatchRequest) (*Seat, error) {
	match := c.Match(matchID, token)
	sent := &pb.JoinMatchRequest{RequestId: newRequestID(), Nonce: newNonce()}
	proto.Merge(sent, request)
	sent.MatchId = match.MatchID
	// The order is the proof: read the commitment, and only then send a nonce. An id
	// alone may be enough to join a match, yet not to look at it.
	now, err := match.View(ctx)
	if err != nil && (token != "" || !denied(err)) {
		return nil, err
	}
	if seat := ownSeat(now); seat != nil {
		own, players := *seat, now.GetMatch().GetPlayers()
		if sent.Seat != nil && sent.GetSeat() != own {
			return nil, newError(codes.InvalidArgument, ErrInvalidRequest, fmt.Sprintf("the token is for seat %d, not %d", own, sent.GetSeat()))
		}
		if int(own) >= len(players) || !players[own].Awaited {
			return newSeat(match, own, now, nil), nil
		}
	}
	joined, err := match.service().JoinMatch(ctx, sent)
	if err != nil {
		return nil, err
	}
	match = c.Match(matchID, cmp.Or(joined.SeatToken, token))
	if now == nil {
		if now, err = match.View(ctx); err != nil {
			return nil, err
		}
	}
	return newSeat(match, joined.GetSeat(), now, sent.Nonce), nil
}

// ownSeat is nil for anyone but a player. The view has no seat while a bot stands
// in, and an older server sets only the view's.
func ownSeat(now *pb.GetViewResponse) *uint32 {
	if now.GetView() == nil {
		return nil
	}
	return cmp.Or(now.Seat, now.View.Seat)
}

// Join takes a reserved or open seat, by the number that it was created with.
func (m *HostedMatch) Join(ctx context.Context, seat int) (*Seat, error) {
	tokens := m.Tickets.GetSeatTokens()
	if seat < 0 || seat >= len(tokens) {
		return nil, newError(codes.InvalidArgument, ErrInvalidRequest, fmt.Sprintf("there is no seat %d; seats: 0 to %d", seat, len(tokens)-1))
	}
	if tokens[seat] != "" {
		// A token names its own seat, whose number a start may have changed.
		return m.caller.client.Join(ctx, m.MatchID, tokens[seat], nil)
	}
	return m.caller.client.Join(ctx, m.MatchID, m.caller.bearer, &pb.JoinMatchRequest{Seat: index(seat)})
}

func newSeat(match *Match, number uint32, now *pb.GetViewResponse, nonce []byte) *Seat {
	seat := &Seat{
		Match: match, Number: int(number), Token: match.caller.bearer,
		Rules: now.GetMatch().GetRules(), Commitment: now.GetMatch().GetCommitment(), Nonce: nonce,
		refused: new(atomic.Pointer[uint32]), takenOver: new(atomic.Pointer[uint32]), stream: new(atomic.Pointer[seatStream]),
	}
	var lock sync.Mutex
	match.sawSeat = func(number uint32) {
		lock.Lock()
		defer lock.Unlock()
		// Without a write, goroutines may read Number freely.
		if seat.Number != int(number) {
			seat.Number = int(number)
		}
	}
	return seat
}

// Decisions yields each of the seat's decisions until the match ends. Answer each
// with [Seat.Move] or [Seat.Submit]. One comes again only if its move was illegal,
// and the loop went on.
func (s *Seat) Decisions(ctx context.Context) iter.Seq2[*Decision, error] {
	return func(yield func(*Decision, error) bool) {
		var events []*pb.SeenEvent
		var last *Decision
		for update, err := range s.updates(ctx, 0, false, s.watchByStream) {
			if err != nil {
				yield(nil, err)
				return
			}
			events = append(events, update.Events...)
			if update.Decision == nil || last != nil && last.DecisionId == update.Decision.DecisionId {
				continue
			}
			last, events = newDecision(s.MatchID, s.Rules, update.Decision, events), nil
			if s.IncludeText {
				last.Text = describe(last.Decision, last.Events)
			}
			for again := true; again; {
				if !yield(last, nil) {
					return
				}
				refused := s.refused.Swap(nil)
				again = refused != nil && *refused == last.DecisionId
			}
			if taken := s.takenOver.Swap(nil); taken != nil && *taken == last.DecisionId {
				// It may still be pending when the seat is given back.
				last = nil
			}
		}
	}
}

// watchByStream falls back to a call if no stream gives a first update.
func (s *Seat) watchByStream(ctx context.Context, request *pb.WatchMatchRequest) (func() (*pb.WatchMatchResponse, error), error) {
	stream := openSeatStream(ctx, s.Match, request)
	if stream == nil {
		return s.watchByCall(ctx, request)
	}
	s.stream.Store(stream)
	return stream.nextUpdate, nil
}

// Move answers a decision, with its Note. The move is durable once this returns.
// After [ErrIllegalMove] or [ErrInvalidMove] the decision is still open.
func (s *Seat) Move(ctx context.Context, decision *Decision, move *pb.Move) error {
	_, err := s.Submit(ctx, &pb.SubmitMoveRequest{DecisionId: decision.DecisionId, Move: move, Note: decision.note(), Brief: true})
	return err
}

// Submit is [Seat.Move], and gives the Events that came of the move and the seat's
// next Decision, if it has one. The request needs DecisionId, and Move or MoveText.
// A request id is made up if it has none.
func (s *Seat) Submit(ctx context.Context, request *pb.SubmitMoveRequest) (*pb.SubmitMoveResponse, error) {
	sent := &pb.SubmitMoveRequest{RequestId: newRequestID(), IncludeText: s.IncludeText}
	proto.Merge(sent, request)
	sent.MatchId = s.MatchID
	var made *pb.SubmitMoveResponse
	err := s.caller.client.retry(ctx, func(*retryState) (err error) {
		made, err = s.submitOnce(ctx, sent)
		return err
	})
	var refused *uint32
	if errors.Is(err, ErrIllegalMove) || errors.Is(err, ErrInvalidMove) {
		refused = &sent.DecisionId
	}
	s.refused.Store(refused)
	if errors.Is(err, ErrNotAllowed) {
		s.takenOver.Store(&sent.DecisionId)
	}
	return made, err
}

func (s *Seat) submitOnce(ctx context.Context, request *pb.SubmitMoveRequest) (*pb.SubmitMoveResponse, error) {
	if stream := s.stream.Load(); stream != nil {
		if made, err := stream.move(ctx, request); made != nil || err != nil {
			return made, err
		}
	}
	made := &pb.SubmitMoveResponse{}
	if err := s.caller.invokeOnce(ctx, pb.MatchService_SubmitMove_FullMethodName, request, made); err != nil {
		return nil, err
	}
	return made, nil
}

// Play answers every decision with the strategy, and says how the match ended.
// A move that comes too late, or after a bot has stood in, is logged; an illegal
// one is an error.
func (s *Seat) Play(ctx context.Context, strategy Strategy) (*pb.MatchEnded, error) {
	for decision, err := range s.Decisions(ctx) {
		if err != nil {
			return nil, err
		}
		move, err := strategy.ask(ctx, decision)
		late := err == errOutOfTime
		if err == nil {
			err = s.Move(ctx, decision, move)
			late = errors.Is(err, ErrStaleDecision) || errors.Is(err, ErrMatchOver) || errors.Is(err, ErrNotAllowed)
		}
		if late {
			s.caller.client.logger.Warn("backnine: too late to move", "match", s.MatchID, "cause", err)
		} else if err != nil {
			return nil, err
		}
	}
	return s.Result(ctx)
}

// Hint ranks the moves of the pending decision, in a practice match.
func (s *Seat) Hint(ctx context.Context) (*pb.GetHintResponse, error) {
	return s.service().GetHint(ctx, &pb.GetHintRequest{MatchId: s.MatchID})
}

// Resign takes the seat out of the match. Before the deal, it frees the seat.
func (s *Seat) Resign(ctx context.Context) error {
	_, err := s.service().ResignMatch(ctx, &pb.ResignMatchRequest{MatchId: s.MatchID})
	return err
}

func newNonce() []byte {
	nonce := make([]byte, 32)
	rand.Read(nonce)
	return nonce
}
