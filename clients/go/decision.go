// What a player is asked, and the function that answers.

package backnine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

const (
	maxNoteBytes = 1024
	// recentEvents is the most that a decision's Text tells of.
	recentEvents = 64
)

// Decision is a seat's pending choice: its View, its LegalMoves and their setting.
type Decision struct {
	*pb.Decision
	// MatchID is the match.
	MatchID string
	// Rules are the match's rules.
	Rules *pb.Rules
	// Events are what happened since the seat's previous decision.
	Events []*pb.SeenEvent
	// Observation and ActionMask are set for a [RemoteBot] that asks for Observations.
	Observation, ActionMask []byte
	// Text, with IncludeText, is what just happened, the table and the legal moves,
	// in words. The embedded Decision's Text is only the menu of moves.
	Text string
	// Note is yours to set: it goes in the log with the move, cut to 1,024 bytes.
	Note string

	// due is on this machine's clock, and zero in a match with no clock.
	due time.Time
}

func newDecision(matchID string, rules *pb.Rules, asked *pb.Decision, events []*pb.SeenEvent) *Decision {
	decision := &Decision{Decision: asked, MatchID: matchID, Rules: rules, Events: events}
	if asked.TimeLeftMs != nil {
		left := time.Duration(asked.GetTimeLeftMs()) * time.Millisecond
		decision.due = time.Now().Add(left - min(left/10, 250*time.Millisecond))
	}
	return decision
}

// describe puts together the pieces that the server wrote, as it does for a bot.
func describe(asked *pb.Decision, events []*pb.SeenEvent) string {
	var story strings.Builder
	for _, event := range events[max(len(events)-recentEvents, 0):] {
		story.WriteString(event.Text + "\n")
	}
	return fmt.Sprintf("What just happened:\n%s\n%s\n\nYou have seat %d.\n%s\nLegal moves: %s",
		&story, asked.View.GetText(), asked.GetSeat(), asked.Text, strings.Join(asked.LegalTexts, ", "))
}

// Parse gives the legal move that a reply names; see [ParseMove].
func (d *Decision) Parse(reply string) (*pb.Move, error) { return ParseMove(reply, d.LegalMoves) }

// Allows says whether a move is legal.
func (d *Decision) Allows(move *pb.Move) bool {
	return slices.ContainsFunc(d.LegalMoves, func(legal *pb.Move) bool { return proto.Equal(legal, move) })
}

// Slots is the seat's own grid, row by row. A slot's Card is nil if unknown.
func (d *Decision) Slots() []*pb.Slot { return d.View.Grids[d.GetSeat()].Slots }

// note is safe to send. A long one is cut, rather than cost the move, and protobuf
// refuses a string that was cut inside a character.
func (d *Decision) note() string {
	note := strings.ToValidUTF8(d.Note, "?")
	return strings.ToValidUTF8(note[:min(len(note), maxNoteBytes)], "")
}

// Strategy picks a move. In a match with a clock, ctx ends a little before the
// time does (a tenth, and at most 250 ms), so a search can run until then. To
// return ctx.Err() at that point leaves the move to the server. Any other error,
// or a panic, stops the play and is returned to its caller.
type Strategy func(ctx context.Context, decision *Decision) (*pb.Move, error)

var errOutOfTime = errors.New("the strategy ran out of time")

func (s Strategy) ask(ctx context.Context, decision *Decision) (*pb.Move, error) {
	timed := ctx
	if !decision.due.IsZero() {
		var cancel func()
		timed, cancel = context.WithDeadline(ctx, decision.due)
		defer cancel()
	}
	var move *pb.Move
	err := catch(func() (err error) {
		move, err = s(timed, decision)
		return err
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded) && timed.Err() != nil && ctx.Err() == nil:
		return nil, errOutOfTime
	case err == nil && move == nil:
		err = errors.New("the strategy returned no move; return one of LegalMoves")
	case err == nil:
		return move, nil
	}
	return nil, fmt.Errorf("backnine: decision %d of match %s: %w", decision.DecisionId, decision.MatchID, err)
}

// catch turns a panic in a user's code into an error that has its stack.
func catch(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
		}
	}()
	return run()
}
