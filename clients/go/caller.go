// Calls under one token or key, and streams that notice silence.

package backnine

import (
	"context"
	"encoding/hex"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// caller is the connection that generated stubs use.
type caller struct {
	client *Client
	bearer string
}

// Invoke repeats the same message, request id and all, until the server answers.
func (c caller) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return c.client.retry(ctx, func(*retryState) error {
		return c.invokeOnce(ctx, method, request, reply, options...)
	})
}

func (c caller) invokeOnce(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	ctx, err := c.authorize(ctx)
	if err != nil {
		return err
	}
	if about, ok := request.(interface{ GetMatchId() string }); ok {
		ctx = nameMatch(ctx, about.GetMatchId())
	}
	return c.client.conn.Invoke(ctx, method, request, reply, options...)
}

// NewStream opens a stream once: only its reader knows where to resume.
func (c caller) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, err := c.authorize(ctx)
	if err != nil {
		return nil, err
	}
	return c.client.conn.NewStream(ctx, desc, method, options...)
}

func (c caller) authorize(ctx context.Context) (context.Context, error) {
	if c.bearer == "" {
		return ctx, nil
	}
	if strings.ContainsFunc(c.bearer, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, newError(codes.Unauthenticated, ErrBadCredentials, "a key or token may hold only printable ASCII")
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.bearer), nil
}

// nameMatch adds the header by which a load balancer keeps a match on one server.
// What is no id is left for the server to refuse.
func nameMatch(ctx context.Context, id string) context.Context {
	if _, err := hex.DecodeString(id); err != nil || len(id) != 32 {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "backnine-match", strings.ToLower(id))
}

// errStreamEnded stands for a stream that ended early, as when a
// proxy or the server drains.
var errStreamEnded = status.Error(codes.Unavailable, "the server ended the stream")

// receive reads a message, or cancels the stream if none comes in time. Only the
// wait is timed, so a slow reader is not taken for a dead server.
func receive[T any](c *Client, stream interface{ Recv() (*T, error) }, cancel func()) (*T, error) {
	watchdog := time.AfterFunc(c.deadAfter, cancel)
	message, err := stream.Recv()
	if !watchdog.Stop() {
		return nil, status.Errorf(codes.Unavailable, "the stream was silent for %v", c.deadAfter)
	}
	return message, err
}

// receiveMore is receive for a stream whose end would be a failure.
func receiveMore[T any](c *Client, stream interface{ Recv() (*T, error) }, cancel func()) (*T, error) {
	message, err := receive(c, stream, cancel)
	if err == io.EOF {
		return nil, errStreamEnded
	}
	return message, err
}
