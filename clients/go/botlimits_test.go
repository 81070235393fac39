// How a bot limits its work, stops, and catches up.

package backnine

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

// gated gives a strategy that closes asked, and then waits for gate to close.
func gated() (choose Strategy, asked, gate chan struct{}) {
	asked, gate = make(chan struct{}), make(chan struct{})
	tell := sync.OnceFunc(func() { close(asked) })
	return func(ctx context.Context, d *Decision) (*pb.Move, error) {
		tell()
		<-gate
		return hurry(ctx, d)
	}, asked, gate
}

func TestABotDeclinesSeatsKeepsToItsLimitAndDrainsThroughARestart(t *testing.T) {
	ctx := begin(t)
	server := serve(t)
	config := Config{Server: server.url, Key: botKey}
	client, drain := dial(t, config), make(chan struct{})
	choose, asked, gate := gated()
	stopped := connect(ctx, t, RemoteBot{
		Name: "choosy", Choose: choose, Workers: 2, MaxMatches: 1, Drain: drain,
		Accept: func(seating *pb.Seating) bool { return seating.Rules.Name != "skyjo" },
	}, config)
	request := oneHole(Bot("choosy"), Bot("greedy"))
	declined := must(client.CreateMatch(ctx, &pb.CreateMatchRequest{Rules: Game("skyjo"), Players: request.Players}))
	if result := must(declined.Result(ctx)); result.Reason != pb.EndReason_END_REASON_WALKOVER {
		t.Errorf("the declined match ended with %v", result)
	}
	match := must(client.CreateMatch(ctx, request))
	<-asked
	if _, err := client.CreateMatch(ctx, request); !errors.Is(err, ErrLimitReached) {
		t.Errorf("a second match gave %v", err)
	}
	close(drain)
	server.kill()
	server.start()
	close(gate)
	if err := <-stopped; err != ErrDrained || must(match.View(ctx)).Match.EndReason != pb.EndReason_END_REASON_COMPLETED {
		t.Errorf("the bot stopped with %v", err)
	}
}

func TestABotHearsOfAMatchThatEndedWhileItWasAway(t *testing.T) {
	ctx := begin(t)
	server := serve(t)
	config, heard := Config{Server: server.url, Key: botKey}, make(chan *pb.Outcome, 1)
	choose, asked, gate := gated()
	connect(ctx, t, RemoteBot{Name: "away", Choose: choose, OnOutcome: func(outcome *pb.Outcome) { heard <- outcome }}, config)
	match := must(dial(t, config).CreateMatch(ctx, oneHole(Bot("away"), Bot("greedy"))))
	<-asked
	// The bot reconnects only once its strategy has returned.
	server.kill()
	server.start()
	succeeds(match.Abort(ctx))
	close(gate)
	if outcome := <-heard; outcome.GetMatchEnded().GetReason() != pb.EndReason_END_REASON_ABORTED {
		t.Errorf("it heard %v", outcome)
	}
}

func TestTimeLeftCountsFromWhenADecisionCame(t *testing.T) {
	ctx := begin(t)
	config, left := Config{Server: serve(t).url, Key: botKey}, make(chan time.Duration, 1)
	choose, asked, gate := gated()
	connect(ctx, t, RemoteBot{Name: "queued", Choose: func(timed context.Context, d *Decision) (*pb.Move, error) {
		if d.TimeLeftMs == nil {
			return choose(timed, d)
		}
		due, _ := timed.Deadline()
		left <- time.Until(due)
		return nil, errors.New("seen enough")
	}}, config)
	client, request := dial(t, config), oneHole(Bot("queued"), Bot("greedy"))
	must(client.CreateMatch(ctx, request))
	<-asked
	request.Clock = &pb.Clock{DecisionMs: 100_000}
	must(client.CreateMatch(ctx, request))
	time.Sleep(time.Second)
	close(gate)
	if got := <-left; got > 99300*time.Millisecond || got < 50*time.Second {
		t.Errorf("%v are left", got)
	}
}

// The test runs itself again as the bot, so that no other test gets the signal.
func TestCtrlCFinishesABotsMatchesAndASecondQuits(t *testing.T) {
	ctx := begin(t)
	if url := os.Getenv("INTERRUPTED_BOT_SERVER"); url != "" {
		logger := slog.New(slog.NewTextHandler(os.Stdout, nil))
		err := RemoteBot{Name: "polite", Choose: func(ctx context.Context, d *Decision) (*pb.Move, error) {
			logger.Info("asked")
			os.Stdin.Read(make([]byte, 1))
			return hurry(ctx, d)
		}}.Run(ctx, Config{Server: url, Key: botKey, Logger: logger})
		if err != ErrDrained {
			t.Fatal(err)
		}
		return
	}
	// A background job ignores SIGINT, and so would its children unless it is caught.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)
	url := serve(t).url
	for _, twice := range []bool{false, true} {
		bot := exec.CommandContext(ctx, os.Args[0], "-test.run="+t.Name())
		bot.Env = append(os.Environ(), "INTERRUPTED_BOT_SERVER="+url)
		stdin, lines := must(bot.StdinPipe()), bufio.NewScanner(must(bot.StdoutPipe()))
		await := func(text string) {
			for lines.Scan() && !strings.Contains(lines.Text(), text) {
			}
		}
		succeeds(bot.Start())
		await("connected")
		match := must(dial(t, Config{Server: url}).CreateMatch(ctx, oneHole(Bot("polite"), Bot("greedy"))))
		await("asked")
		bot.Process.Signal(os.Interrupt)
		await("Ctrl-C again quits")
		if twice {
			bot.Process.Signal(os.Interrupt)
		} else {
			stdin.Close()
		}
		err := bot.Wait()
		completed := must(match.View(ctx)).Match.EndReason == pb.EndReason_END_REASON_COMPLETED
		if completed == twice || (err != nil) != twice || ctx.Err() != nil {
			t.Errorf("twice: %v, completed: %v, exit: %v", twice, completed, err)
		}
	}
}

func TestABotThatReadsOnlyTextPlaysAnArena(t *testing.T) {
	ctx := begin(t)
	config := Config{Server: serve(t).url, Key: botKey}
	connect(ctx, t, RemoteBot{Name: "reader", IncludeText: true, Choose: func(_ context.Context, d *Decision) (*pb.Move, error) {
		return d.Parse(d.Text[strings.LastIndexAny(d.Text, ":,"):])
	}}, config)
	client, logs := dial(t, config), 0
	request := &pb.RunArenaRequest{Rules: Game("golf-4"), Bots: []string{"reader", "greedy"}, Matches: 2, Holes: new(uint32(1)), Logs: true}
	report := must(client.RunArena(ctx, request, func(update *pb.RunArenaResponse) { logs += len(update.Logs) }))
	if report.Matches != 2 || logs != 2 || report.Bots[0].IllegalMoves != 0 {
		t.Errorf("%d logs came with %v", logs, report)
	}
	request.Bots[0] = "nobody"
	if _, err := client.RunArena(ctx, request, nil); !errors.Is(err, ErrBotNotFound) {
		t.Errorf("an unknown bot gave %v", err)
	}
}
