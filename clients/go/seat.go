// Taking a seat, and playing it.

package backnine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
)

// Seat is a match as one of its players sees it.
type Seat struct {
	*Match
	// Number is the seat's place in the playing order, from 0.
	Number int
	// Token gets the seat back through [Client.Seat]. It is a secret.
	Token string
	// Rules are the match's rules.
	Rules *pb.Rules
	// Commitment is the SHA-256 of the server's seed, read before the seat sent
	// its nonce wherever the server shows it that early.
	Commitment []byte
}

// Seat takes the seat that a token belongs to. If the match is waiting for it,
// the seat checks in with a random nonce.
func (c *Client) Seat(ctx context.Context, matchID, token string) (*Seat, error) {
	match := c.Match(matchID, token)
	now, err := match.View(ctx)
	if err != nil {
		return nil, err
	}
	if now.GetView() == nil || now.View.Seat == nil {
		return nil, &Error{codes.PermissionDenied, ErrNotAllowed, "the token is not a seat's; use one of the match's seat tokens"}
	}
	number := int(now.View.GetSeat())
	if players := now.GetMatch().GetPlayers(); number < len(players) && players[number].Awaited {
		if _, err := match.service().JoinMatch(ctx, match.joinRequest("", nil)); err != nil {
			return nil, err
		}
	}
	return &Seat{
		Match: match, Number: number, Token: match.caller.bearer,
		Rules: now.GetMatch().GetRules(), Commitment: now.GetMatch().GetCommitment(),
	}, nil
}

// Seat takes one of the reserved seats.
func (m *HostedMatch) Seat(ctx context.Context, number int) (*Seat, error) {
	tokens := m.Tickets.GetSeatTokens()
	if number < 0 || number >= len(tokens) || tokens[number] == "" {
		message := fmt.Sprintf("seat %d is not a reserved seat of this match; an open one is taken with Join", number)
		return nil, &Error{codes.InvalidArgument, ErrInvalidRequest, message}
	}
	return m.caller.client.Seat(ctx, m.ID, tokens[number])
}

// Join takes the first open seat, and adds a random nonce to the deal.
func (m *Match) Join(ctx context.Context, name string) (*Seat, error) {
	return m.join(ctx, m.joinRequest(name, nil))
}

// JoinSeat is [Match.Join] for a chosen seat.
func (m *Match) JoinSeat(ctx context.Context, name string, number int) (*Seat, error) {
	return m.join(ctx, m.joinRequest(name, index(number)))
}

func (m *Match) join(ctx context.Context, request *pb.JoinMatchRequest) (*Seat, error) {
	// A caller may be allowed to join a match that it may not yet see.
	before, err := m.View(ctx)
	if err != nil && !errors.Is(err, ErrBadCredentials) && !errors.Is(err, ErrNotAllowed) {
		return nil, err
	}
	joined, err := m.service().JoinMatch(ctx, request)
	if err != nil {
		return nil, err
	}
	seat, err := m.caller.client.Seat(ctx, m.ID, joined.SeatToken)
	if err == nil && before != nil {
		seat.Commitment = before.GetMatch().GetCommitment()
	}
	return seat, err
}

func (m *Match) joinRequest(name string, seat *uint32) *pb.JoinMatchRequest {
	return &pb.JoinMatchRequest{MatchId: m.ID, RequestId: newRequestID(), Name: name, Seat: seat, Nonce: newNonce()}
}

// Decisions yields each of the seat's decisions once, until the match ends.
// Answer each with [Seat.Move].
func (s *Seat) Decisions(ctx context.Context) iter.Seq2[*Decision, error] {
	return func(yield func(*Decision, error) bool) {
		var events []*pb.SeenEvent
		var last *pb.Decision
		for update, err := range s.updates(ctx, 0, false) {
			if err != nil {
				yield(nil, err)
				return
			}
			events = append(events, update.Events...)
			if update.Decision == nil || last != nil && last.DecisionId == update.Decision.DecisionId {
				continue
			}
			last = update.Decision
			if !yield(newDecision(s.ID, s.Rules, last, events), nil) {
				return
			}
			events = nil
		}
	}
}

// Move answers a decision, with its Note. The move is durable once this returns.
// After [ErrIllegalMove] the decision is still open.
func (s *Seat) Move(ctx context.Context, decision *Decision, move *pb.Move) error {
	_, err := s.service().SubmitMove(ctx, &pb.SubmitMoveRequest{
		MatchId:    s.ID,
		RequestId:  newRequestID(),
		DecisionId: decision.DecisionId,
		Move:       move,
		Note:       decision.note(),
		Brief:      true,
	})
	return err
}

// Play answers every decision with the strategy, and says how the match ended.
// A move that comes too late is logged; an illegal one is an error.
func (s *Seat) Play(ctx context.Context, strategy Strategy) (*pb.MatchEnded, error) {
	for decision, err := range s.Decisions(ctx) {
		if err != nil {
			return nil, err
		}
		move, err := strategy.ask(ctx, decision)
		if err == nil {
			err = s.Move(ctx, decision, move)
		}
		if err == errOutOfTime || errors.Is(err, ErrStaleDecision) || errors.Is(err, ErrMatchOver) {
			s.caller.client.logger.Warn("backnine: too late to move", "match", s.ID, "cause", err)
		} else if err != nil {
			return nil, err
		}
	}
	return s.Result(ctx)
}

// Hint ranks the moves of the pending decision, in a practice match.
func (s *Seat) Hint(ctx context.Context) ([]*pb.RatedMove, error) {
	hint, err := s.service().GetHint(ctx, &pb.GetHintRequest{MatchId: s.ID})
	return hint.GetMoves(), err
}

// Resign takes the seat out of the match.
func (s *Seat) Resign(ctx context.Context) error {
	_, err := s.service().ResignMatch(ctx, &pb.ResignMatchRequest{MatchId: s.ID})
	return err
}

func newNonce() []byte {
	nonce := make([]byte, 32)
	rand.Read(nonce)
	return nonce
}
