// Paged lists and the feed, as iterators.

package backnine

import (
	"context"
	"iter"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

// Shorter than most proxies' timeouts.
const feedWaitMs = 30_000

// ListGames yields the server's games.
func (c *Client) ListGames(ctx context.Context) iter.Seq2[*pb.Rules, error] {
	return paged(func(token string) ([]*pb.Rules, string, error) {
		page, err := c.games().ListGames(ctx, &pb.ListGamesRequest{PageToken: token})
		return page.GetGames(), page.GetNextPageToken(), err
	})
}

// ListBots yields the bots that can be seated.
func (c *Client) ListBots(ctx context.Context) iter.Seq2[*pb.Bot, error] {
	return paged(func(token string) ([]*pb.Bot, string, error) {
		page, err := pb.NewBotServiceClient(c.Conn()).ListBots(ctx, &pb.ListBotsRequest{PageToken: token})
		return page.GetBots(), page.GetNextPageToken(), err
	})
}

// ListMatches yields the listed matches and the key's own, newest first. The filter may be nil.
func (c *Client) ListMatches(ctx context.Context, filter *pb.ListMatchesRequest) iter.Seq2[*pb.Match, error] {
	return paged(func(token string) ([]*pb.Match, string, error) {
		request := &pb.ListMatchesRequest{}
		proto.Merge(request, filter)
		request.PageToken = token
		page, err := pb.NewMatchServiceClient(c.Conn()).ListMatches(ctx, request)
		return page.GetMatches(), page.GetNextPageToken(), err
	})
}

// Changes yields the account's feed, in pages of changed Matches and DeletedIds,
// from a cursor or else from the beginning. Save a page's Cursor to go on from
// there. With follow it waits for more until the context ends.
func (c *Client) Changes(ctx context.Context, cursor string, follow bool) iter.Seq2[*pb.ListChangesResponse, error] {
	return func(yield func(*pb.ListChangesResponse, error) bool) {
		request := &pb.ListChangesRequest{Cursor: cursor}
		if follow {
			request.WaitMs = feedWaitMs
		}
		for {
			page, err := pb.NewMatchServiceClient(c.Conn()).ListChanges(ctx, request)
			if err != nil {
				yield(nil, err)
				return
			}
			request.Cursor = page.Cursor
			quiet := len(page.Matches)+len(page.DeletedIds) == 0
			if quiet && !follow || !quiet && !yield(page, nil) {
				return
			}
		}
	}
}

func paged[T any](fetch func(token string) (items []*T, next string, err error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for token := ""; ; {
			items, next, err := fetch(token)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
	}
}
