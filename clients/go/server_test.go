// A real server for tests, and the steps that most of them share.

package backnine

import (
	"bufio"
	"cmp"
	"context"
	"iter"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

var binary = cmp.Or(os.Getenv("BACKNINE_BIN"), "backnine")

func TestMain(m *testing.M) {
	for _, name := range []string{"BACKNINE_SERVER", "BACKNINE_KEY", "BACKNINE_BOT_NAME"} {
		os.Unsetenv(name)
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

type server struct {
	t       *testing.T
	url     string
	flags   []string
	process *exec.Cmd
}

func serve(t *testing.T) *server {
	return serveWith(t, "--store", filepath.Join(t.TempDir(), "store.db"))
}

func serveWith(t *testing.T, flags ...string) *server {
	s := &server{t: t, url: "http://127.0.0.1:0", flags: flags}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *server) start() {
	_, address, _ := strings.Cut(s.url, "://")
	s.process = exec.Command(binary, append([]string{"serve", "--listen", address}, s.flags...)...)
	s.process.Stderr = s.t.Output()
	stdout := must(s.process.StdoutPipe())
	if err := s.process.Start(); err != nil {
		s.t.Fatalf("%v; set BACKNINE_BIN to the server's path", err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, ready := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !ready {
		s.t.Fatalf("the server printed %q", line)
	}
	s.url = url
}

// kill sends SIGKILL.
func (s *server) kill() {
	s.process.Process.Kill()
	s.process.Wait()
}

func dial(t *testing.T, config Config) *Client {
	client := must(Dial(config))
	t.Cleanup(func() { client.Close() })
	return client
}

// begin gives a context that fails a test which would otherwise hang.
func begin(t *testing.T) context.Context {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func oneHole(players ...*pb.Player) *pb.CreateMatchRequest {
	return &pb.CreateMatchRequest{Rules: Game("play-nine"), Players: players, Holes: new(uint32(1))}
}

// hurry turns up a card on every turn, so a hole is short.
func hurry(_ context.Context, d *Decision) (*pb.Move, error) {
	for slot := range d.Slots() {
		if d.Allows(DiscardAndFlip(slot)) {
			return DiscardAndFlip(slot), nil
		}
	}
	if d.Allows(DrawStock()) {
		return DrawStock(), nil
	}
	return d.LegalMoves[0], nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func collect[T any](items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		all = append(all, must(item, err))
	}
	return all
}

// notes gives the notes on the moves in a match's log.
func notes(ctx context.Context, match *Match) (all []string) {
	for _, frame := range collect(match.Log().Frames(ctx, nil)) {
		if note := frame.Event.GetRemarks().GetNote(); note != "" {
			all = append(all, note)
		}
	}
	return all
}

// nonces gives the length of each seat's nonce.
func nonces(ctx context.Context, match *Match) map[uint32]int {
	lengths := map[uint32]int{}
	for event, err := range match.Events(ctx, 0) {
		if must(event, err).GetDealt() != nil {
			break
		}
		if joined := event.GetJoined(); joined != nil {
			lengths[joined.GetSeat()] = len(joined.Nonce)
		}
	}
	return lengths
}
