// Which failures pass by themselves, and how long to wait for them.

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

// outage is a run of failures with no word from the server in between.
type outage struct {
	began time.Time
	pause time.Duration
}

// end gives a stream that works again its whole time for retries back.
func (o *outage) end() { o.began = time.Time{} }

// retry runs attempt until it succeeds, fails for good or runs out of time.
func (c *Client) retry(ctx context.Context, attempt func(*outage) error) error {
	var o outage
	for {
		started := time.Now()
		err := attempt(&o)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failure := AsError(err)
		if _, timed := ctx.Deadline(); timed && failure.Code == codes.DeadlineExceeded {
			// The server can see the deadline pass just before the context does.
			return context.DeadlineExceeded
		}
		if !failure.passing() || c.closed() {
			failure.retried = !o.began.IsZero()
			return failure
		}
		if o.began.IsZero() {
			o.began = time.Now()
			if c.retryFor > 0 {
				c.logger.Warn("backnine: retrying", "server", c.address, "for", c.retryFor, "cause", failure.Message)
			}
		}
		left := c.retryFor - time.Since(o.began)
		if left <= 0 {
			return c.giveUp(failure)
		}
		// A stream that dies as soon as it opens keeps backing off.
		if time.Since(started) > longestPause {
			o.pause = 0
		}
		o.pause = min(max(2*o.pause, firstPause), longestPause)
		select {
		case <-time.After(min(left, o.pause/2+rand.N(o.pause/2))):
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

// passing says whether the same call may work later. A failure with no reason
// comes from grpc-go or a proxy, and only its text tells a broken connection
// from a bad certificate or a message that cannot be encoded.
func (e *Error) passing() bool {
	if e.Reason != 0 {
		return e.Reason == ErrUnavailable || e.Reason == ErrRateLimited
	}
	says := func(text string) bool { return strings.Contains(e.Message, text) }
	switch e.Code {
	case codes.Unavailable:
		return !says("x509:") && !says("does not look like a TLS handshake")
	case codes.Internal:
		return says("RST_STREAM") || says("without sending trailers") || says("unexpected EOF")
	default:
		return e.Code == codes.Canceled || e.Code == codes.Unknown
	}
}
