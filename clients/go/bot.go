// A remote bot: what its author gives, and the loop that keeps it connected.

package backnine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"

	"backnine.example/backnine/gen/pb"
)

// RemoteBot is a player that dials in, and can then be seated by name in any number
// of matches. Only Name and Choose are needed.
type RemoteBot struct {
	// Name is what it is seated by. $BACKNINE_BOT_NAME overrides it.
	Name string
	// Choose picks its moves.
	Choose Strategy
	// Games are the names of the games that it plays; any game if empty.
	Games []string
	// Moves says which of "pass" and "choose" it can make. It is not seated
	// under rules with one that it leaves out.
	Moves []string
	// Workers is how many of its functions may run at once. With the default of
	// 1 they run in the server's order, and need no locks.
	Workers int
	// MaxDecisions is the most that it is asked at once; 256 if 0.
	MaxDecisions uint32
	// Observations adds to each decision the arrays that training uses.
	Observations bool
	// IncludeText fills in each decision's Text.
	IncludeText bool
	// MaxMatches is the most matches that it plays at once; no limit if 0.
	MaxMatches uint32
	// Accept is asked once for each seat, and declines it by returning false.
	Accept func(*pb.Seating) bool
	// Drain, once closed, makes it finish its matches and take no more. If it is
	// nil, the first Ctrl-C does that, and the second has its usual effect.
	Drain <-chan struct{}
	// OnReady is called once the bot can be seated, and after each reconnection.
	OnReady func()
	// OnOutcome hears how each hole and match ended, even if the bot was away then.
	OnOutcome func(*pb.Outcome)
	// OnRefusal is called for illegal and late answers, which are logged if it is nil.
	OnRefusal func(*pb.Refusal)
}

// ErrDrained is what [RemoteBot.Run] returns once the bot has drained.
var ErrDrained = errors.New("backnine: the bot has drained")

// Run plays until something stops it, and says what: the context's error,
// [ErrDrained], an error or panic in the bot's functions, [ErrStreamReplaced] when
// another process takes over the name, or an outage longer than Config.RetryFor.
//
// With no key configured, it makes one and keeps it in
// $XDG_CONFIG_HOME/backnine/key, so that nobody else can take the name.
func (b RemoteBot) Run(ctx context.Context, config Config) error {
	client, err := Dial(config)
	if err != nil {
		return err
	}
	defer client.Close()
	return b.run(ctx, client)
}

func (b RemoteBot) run(ctx context.Context, client *Client) error {
	if b.Choose == nil {
		return errors.New("backnine: the bot has no Choose function")
	}
	b.Name = cmp.Or(os.Getenv("BACKNINE_BOT_NAME"), b.Name)
	key := client.key
	if key == "" {
		var err error
		if key, err = savedKey(); err != nil {
			return err
		}
	}
	// A fault in the bot ends this context, so that it is never taken for an outage.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if b.Drain == nil {
		b.Drain = firstInterrupt(ctx, client.logger)
	}
	held := map[seatID]*heldSeat{}
	// A bot that drains connects again only for the seats that it still has.
	done := func() bool { return b.draining() && len(held) == 0 }
	err := client.retry(ctx, func(state *retryState) (err error) {
		if !done() {
			err = (&botStream{bot: b, caller: caller{client, key}, stop: stop, held: held}).play(ctx, state)
		}
		if done() || b.draining() && (err == errStreamEnded || errors.Is(AsError(err), ErrStreamReplaced)) {
			stop(ErrDrained)
			return nil
		}
		return err
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (b RemoteBot) draining() bool {
	select {
	case <-b.Drain:
		return true
	default:
		return false
	}
}

// firstInterrupt catches one Ctrl-C while ctx lasts, and then closes the channel.
func firstInterrupt(ctx context.Context, logger *slog.Logger) <-chan struct{} {
	if signal.Ignored(os.Interrupt) {
		return nil
	}
	signals, interrupted := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt)
	go func() {
		select {
		case <-signals:
			signal.Stop(signals)
			logger.Warn("backnine: finishing the bot's matches; Ctrl-C again quits")
			close(interrupted)
		case <-ctx.Done():
			signal.Stop(signals)
		}
	}()
	return interrupted
}
