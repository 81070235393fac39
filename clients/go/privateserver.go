// A server of one's own, as a child process.

package backnine

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ServerConfig says how to start a [PrivateServer]. Its zero value works.
type ServerConfig struct {
	// Store is "memory", which is the default, or a database's path.
	Store string
	// Binary is the server's program. The default is $BACKNINE_BIN, or else
	// backnine on the PATH.
	Binary string
	// Args are further flags for serve, such as "--test-clock".
	Args []string
}

// PrivateServer is `backnine serve` on a free loopback port. It stops when this
// program ends, however it ends.
type PrivateServer struct {
	// Address is the Server for a [Config].
	Address string

	stop func()
}

// StartServer returns once the server listens. The context bounds only that wait.
func StartServer(ctx context.Context, config ServerConfig) (*PrivateServer, error) {
	binary := cmp.Or(config.Binary, os.Getenv("BACKNINE_BIN"), "backnine")
	flags := []string{"serve", "--store", cmp.Or(config.Store, "memory"), "--listen", "127.0.0.1:0"}
	running, terminate := context.WithCancel(context.Background())
	process := exec.CommandContext(running, binary, append(flags, config.Args...)...)
	process.Env = append(os.Environ(), "BACKNINE_STOP_WITH_STDIN=1")
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = 10 * time.Second
	var said tail
	process.Stderr = &said
	stdout, err := process.StdoutPipe()
	if err == nil {
		_, err = process.StdinPipe()
	}
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		terminate()
		return nil, fmt.Errorf("backnine: cannot run %s; install it, or set BACKNINE_BIN: %w", binary, err)
	}
	stop := sync.OnceFunc(func() {
		terminate()
		process.Wait()
	})
	keep := context.AfterFunc(ctx, terminate)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address, ready := strings.CutPrefix(lines.Text(), "listening on "); ready && keep() {
			return &PrivateServer{Address: address, stop: stop}, nil
		}
	}
	keep()
	stop()
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("backnine: %s did not start: %s", binary, strings.TrimSpace(string(said))))
}

// Close stops the server, and waits until it has ended.
func (s *PrivateServer) Close() { s.stop() }

// tail keeps the last 4,000 bytes that are written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	all := append(*t, more...)
	*t = all[max(len(all)-4000, 0):]
	return len(more), nil
}
