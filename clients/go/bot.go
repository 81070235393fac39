// A remote bot: what its author gives, and the loop that keeps it connected.

package backnine

import (
	"cmp"
	"context"
	"errors"
	"os"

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
	// Workers is how many of its functions may run at once. With the default of
	// 1 they run in the server's order, and need no locks.
	Workers int
	// MaxDecisions is the most that it is asked at once; 256 if 0.
	MaxDecisions uint32
	// Observations adds to each decision the arrays that training uses.
	Observations bool
	// OnReady is called once the bot can be seated, and after each reconnection.
	OnReady func()
	// OnOutcome hears how each hole and match ended.
	OnOutcome func(*pb.Outcome)
	// OnRefusal is called for illegal and late answers, which are logged if it is nil.
	OnRefusal func(*pb.Refusal)
}

// Run plays until something stops it, and says what: the context's error, an
// error or panic in the bot's functions, [ErrStreamReplaced] when another
// process takes over the name, or an outage longer than Config.RetryFor.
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
	err := client.retry(ctx, func(state *retryState) error {
		return (&botStream{bot: b, caller: caller{client, key}, stop: stop}).play(ctx, state)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
