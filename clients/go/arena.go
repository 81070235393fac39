// An arena that a server runs.

package backnine

import (
	"cmp"
	"context"

	"backnine.example/backnine/gen/pb"
)

// RunArena plays built-in and connected bots against each other. The request needs
// Rules, Bots and Matches. If onUpdate is not nil, it gets the results so far and
// any new logs. A lost stream is not retried: the server drops the arena with it.
func (c *Client) RunArena(ctx context.Context, request *pb.RunArenaRequest, onUpdate func(*pb.RunArenaResponse)) (*pb.ArenaReport, error) {
	streaming, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewArenaServiceClient(c.Conn()).RunArena(streaming, request)
	for err == nil {
		var update *pb.RunArenaResponse
		if update, err = receiveMore(c, stream, cancel); err == nil && onUpdate != nil {
			onUpdate(update)
		}
		if update.GetEnded() {
			return update.Report, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), error(AsError(err)))
}
