package backnine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

const botKey = "a key of sixteen characters or more"

// connect runs a bot until the test ends, and gives what stopped it.
func connect(ctx context.Context, t *testing.T, bot RemoteBot, config Config) <-chan error {
	connected, stopped := make(chan struct{}), make(chan error, 1)
	bot.OnReady = sync.OnceFunc(func() { close(connected) })
	go func() { stopped <- bot.Run(ctx, config) }()
	select {
	case <-connected:
	case err := <-stopped:
		t.Fatal(err)
	}
	return stopped
}

func TestABotAcceptsInvitationsAndHearsRulesRefusalsAndOutcomes(t *testing.T) {
	ctx := begin(t)
	config := Config{Server: serve(t).url, Key: botKey}
	heard := make(chan string, 8)
	asked := 0
	connect(ctx, t, RemoteBot{
		Name: "tester",
		Choose: func(ctx context.Context, d *Decision) (*pb.Move, error) {
			if asked++; asked == 1 {
				return DrawStock(), nil
			}
			d.Note = d.Rules.Name + " \xc3"
			return hurry(ctx, d)
		},
		OnRefusal: func(refusal *pb.Refusal) { heard <- Reason(refusal.Reason).Error() },
		OnOutcome: func(outcome *pb.Outcome) {
			heard <- map[bool]string{true: "hole", false: "match"}[outcome.GetHoleScored() != nil]
		},
	}, config)
	request := oneHole(Bot("tester"), Bot("greedy"))
	request.AwaitNonces = true
	match := must(dial(t, config).CreateMatch(ctx, request))
	must(match.Result(ctx))

	if got := []string{<-heard, <-heard, <-heard}; !slices.Equal(got, []string{"ILLEGAL_MOVE", "hole", "match"}) {
		t.Errorf("the bot heard %v", got)
	}
	if got := nonces(ctx, match.Match)[0]; got != 32 {
		t.Errorf("its nonce has %d bytes", got)
	}
	if got := slices.Compact(notes(ctx, match.Match)); !slices.Equal(got, []string{"play-nine ?"}) {
		t.Errorf("its notes are %q", got)
	}
}

func TestABotFinishesItsMatchesAfterTheServerIsKilled(t *testing.T) {
	ctx := begin(t)
	server := serve(t)
	config := Config{Server: server.url, Key: botKey}
	var asked atomic.Int32
	midway, restarted := make(chan struct{}), make(chan struct{})
	stopped := connect(ctx, t, RemoteBot{Name: "tester", Workers: 4, Choose: func(ctx context.Context, d *Decision) (*pb.Move, error) {
		if asked.Add(1) == 20 {
			close(midway)
			<-restarted
		}
		if d.Rules == nil {
			return nil, errors.New("no rules")
		}
		return hurry(ctx, d)
	}}, config)
	client := dial(t, config)
	var matches []*HostedMatch
	for range 5 {
		matches = append(matches, must(client.CreateMatch(ctx, oneHole(Bot("tester"), Bot("tester")))))
	}
	select {
	case <-midway:
	case err := <-stopped:
		t.Fatal(err)
	}
	server.kill()
	server.start()
	close(restarted)
	for _, match := range matches {
		if result := must(match.Result(ctx)); result.Reason != pb.EndReason_END_REASON_COMPLETED {
			t.Errorf("result = %v", result)
		}
	}
}

func TestASlowBotIsSparedDecisionsThatTheClockHasMadeButNotTheirEvents(t *testing.T) {
	ctx := begin(t)
	config := Config{Server: serve(t).url, Key: botKey}
	asked, proceed := make(chan *Decision), make(chan struct{})
	connect(ctx, t, RemoteBot{Name: "tester", Choose: func(_ context.Context, d *Decision) (*pb.Move, error) {
		select {
		case asked <- d:
		case <-ctx.Done():
		}
		<-proceed
		return d.LegalMoves[0], nil
	}}, config)
	request := oneHole(Bot("tester"), Bot("greedy"))
	request.Holes, request.Clock = new(uint32(99)), &pb.Clock{DecisionMs: 50, MaxTimeouts: new(uint32(1000))}
	must(dial(t, config).CreateMatch(ctx, request))
	first := <-asked
	time.Sleep(time.Second)
	close(proceed)
	next := <-asked
	timeouts := 0
	for _, event := range next.Events {
		if event.TimedOut {
			timeouts++
		}
	}
	if timeouts < 2 || len(next.Events) != int(next.View.Seq-first.View.Seq) {
		t.Errorf("after event %d came %v", first.View.Seq, next.Events)
	}
}

func TestAFaultInABotStopsItAndIsShown(t *testing.T) {
	ctx := begin(t)
	config := Config{Server: serve(t).url, Key: botKey}
	client := dial(t, config)
	for name, c := range map[string]struct {
		bot  RemoteBot
		want string
	}{
		"panic":    {RemoteBot{Choose: func(_ context.Context, d *Decision) (*pb.Move, error) { return d.LegalMoves[99], nil }}, "bot_test.go"},
		"nothing":  {RemoteBot{Choose: func(context.Context, *Decision) (*pb.Move, error) { return nil, nil }}, "no move"},
		"error":    {RemoteBot{Choose: func(context.Context, *Decision) (*pb.Move, error) { return nil, errStreamEnded }}, "ended the stream"},
		"listener": {RemoteBot{Choose: hurry, OnOutcome: func(*pb.Outcome) { panic("oops") }}, "oops"},
	} {
		c.bot.Name = name
		stopped := connect(ctx, t, c.bot, config)
		must(client.CreateMatch(ctx, oneHole(Bot(name), Bot("greedy"))))
		if err := <-stopped; !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyItsOwnKeyReplacesABot(t *testing.T) {
	ctx := begin(t)
	config := Config{Server: serve(t).url, Key: botKey}
	bot := RemoteBot{Name: "tester", Choose: hurry}
	first := connect(ctx, t, bot, config)
	if err := bot.Run(ctx, Config{Server: config.Server, Key: "another " + botKey}); !errors.Is(err, ErrBotNameTaken) {
		t.Errorf("another key gave %v", err)
	}
	brief, cancel := context.WithCancel(ctx)
	second := connect(brief, t, bot, config)
	if err := <-first; !errors.Is(err, ErrStreamReplaced) {
		t.Errorf("the first bot stopped with %v", err)
	}
	cancel()
	if err := <-second; err != context.Canceled {
		t.Errorf("the second bot stopped with %v", err)
	}
}

func TestBotsWithNoKeyShareOnePrivateFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", folder)
	keys := make([]string, 8)
	var bots sync.WaitGroup
	for i := range keys {
		bots.Go(func() { keys[i] = must(savedKey()) })
	}
	bots.Wait()
	if keys = slices.Compact(keys); len(keys) != 1 || len(keys[0]) < 16 {
		t.Errorf("keys = %q", keys)
	}
	path := filepath.Join(folder, "backnine", "key")
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("mode = %v", mode)
	}
	os.WriteFile(path, []byte("\ufeffedited\r\n"), 0o600)
	if key := must(savedKey()); key != "edited" {
		t.Errorf("key = %q", key)
	}
}
