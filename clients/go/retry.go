// Which failures are retried, and after what pause: see docs/protocol.md#retries.

package backnine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// retryState is what one call or stream keeps between its attempts.
type retryState struct {
	// began is when the current run of failures began, and zero if there is none.
	began   time.Time
	ceiling time.Duration
}

// resetTimer gives a stream that works again the whole of RetryFor for its next failure.
func (state *retryState) resetTimer() { state.began = time.Time{} }

// nextCeiling is the longest that the next pause may be. The ceiling is 0 at first.
func nextCeiling(ceiling, attempt time.Duration) time.Duration {
	if attempt > longestPause {
		return firstPause
	}
	return min(max(2*ceiling, firstPause), longestPause)
}

// retry runs attempt until it succeeds, fails for good or runs out of time.
func (c *Client) retry(ctx context.Context, attempt func(*retryState) error) error {
	var state retryState
	for {
		started := time.Now()
		err := attempt(&state)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failure := AsError(err)
		if due, timed := ctx.Deadline(); timed && failure.Code == codes.DeadlineExceeded && time.Until(due) < time.Second {
			// The server can see the deadline pass just before the context does.
			return context.DeadlineExceeded
		}
		if !failure.retryable() || c.closed() {
			failure.retried = !state.began.IsZero()
			return failure
		}
		if state.began.IsZero() {
			state.began = time.Now()
			if c.retryFor > 0 {
				c.logger.Warn("backnine: retrying", "server", c.address, "for", c.retryFor, "cause", failure.Message)
			}
		}
		left := c.retryFor - time.Since(state.began)
		if left <= 0 {
			return c.giveUp(failure)
		}
		state.ceiling = nextCeiling(state.ceiling, time.Since(started))
		select {
		case <-time.After(min(left, state.ceiling/2+rand.N(state.ceiling/2))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) giveUp(last *Error) *Error {
	if last.Reason == ErrRateLimited {
		return last
	}
	message := fmt.Sprintf("gave up on the server at %s after %v: %s", c.address, max(c.retryFor, 0), last.Message)
	return newError(codes.Unavailable, ErrUnavailable, message)
}

// retryable says whether the same call may work later. grpc-go gives a bad
// certificate and a message that cannot be encoded or decoded the codes of a
// dropped connection, so only their text tells them apart.
func (e *Error) retryable() bool {
	if e.hasReason {
		return e.Code == codes.Unavailable || e.Reason == ErrRateLimited
	}
	says := func(text string) bool { return strings.Contains(e.Message, text) }
	switch e.Code {
	case codes.Unavailable:
		return !says("x509:") && !says("does not look like a TLS handshake")
	case codes.Internal:
		return !says("error while marshaling") && !says("failed to unmarshal")
	default:
		return e.Code == codes.Canceled || e.Code == codes.Unknown
	}
}
