// A seat's stream, and the calls that take its place.

package backnine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type streamCase struct {
	Name, Fault string
	Refuse      codes.Code
	Streams     int
	Calls       *int
	Remembered  bool
}

// proxy passes on what a seat needs, with the fault of a shared case, or with one failure.
type proxy struct {
	pb.UnimplementedMatchServiceServer
	streamCase
	failure  *pb.CallFailure
	upstream pb.MatchServiceClient

	lock         sync.Mutex
	streams      []string
	calls, moves []*pb.SubmitMoveRequest
}

func forward(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", metadata.ValueFromIncomingContext(ctx, "authorization")[0])
}

// record gives the list's new length.
func record[T any](p *proxy, list *[]T, items ...T) int {
	p.lock.Lock()
	defer p.lock.Unlock()
	*list = append(*list, items...)
	return len(*list)
}

func (p *proxy) GetView(ctx context.Context, request *pb.GetViewRequest) (*pb.GetViewResponse, error) {
	return p.upstream.GetView(forward(ctx), request)
}

func (p *proxy) SubmitMove(ctx context.Context, request *pb.SubmitMoveRequest) (*pb.SubmitMoveResponse, error) {
	record(p, &p.calls, request)
	return p.upstream.SubmitMove(forward(ctx), request)
}

func (p *proxy) WatchMatch(request *pb.WatchMatchRequest, near pb.MatchService_WatchMatchServer) error {
	far := must(p.upstream.WatchMatch(forward(near.Context()), request))
	for update, err := far.Recv(); err == nil; update, err = far.Recv() {
		near.Send(update)
	}
	return nil
}

func (p *proxy) PlayMatches(near pb.MatchService_PlayMatchesServer) error {
	record(p, &p.streams, metadata.ValueFromIncomingContext(near.Context(), "backnine-match")...)
	if p.Refuse != codes.OK {
		return status.Error(p.Refuse, "refused")
	}
	ctx, cut := context.WithCancel(forward(near.Context()))
	defer cut()
	far, err := p.upstream.PlayMatches(ctx)
	if err != nil {
		return err
	}
	var struck atomic.Bool
	go func() {
		defer far.CloseSend()
		for request, err := near.Recv(); err == nil; request, err = near.Recv() {
			number := 0
			if move := request.GetMove(); move != nil {
				number = record(p, &p.moves, move)
			}
			struck.Store(p.Fault != "" && number == 3)
			switch {
			case p.failure != nil && number == 1:
				near.Send(&pb.PlayMatchesResponse{CallId: request.CallId, Answer: &pb.PlayMatchesResponse_Failure{Failure: p.failure}})
			case p.Fault == "cut_before" && number == 3:
				cut()
			case p.Fault == "buffer", p.Fault == "drop" && number == 3:
			default:
				far.Send(request)
			}
		}
	}()
	for {
		answer, err := far.Recv()
		switch {
		case err == io.EOF:
			return nil
		case err != nil, struck.Load() && answer.GetMoved() != nil:
			return status.Error(codes.Unavailable, "cut")
		case !struck.Load():
			near.Send(answer)
		}
	}
}

// patient keeps a busy machine from passing for a proxy that buffers.
func patient(client *Client) *Client {
	client.firstUpdateWait = 30 * time.Second
	return client
}

// sit gives a new match of the host's, and its seat as it is reached through the proxy.
func (p *proxy) sit(ctx context.Context, t *testing.T, host *Client, retryFor time.Duration) (*HostedMatch, *Seat) {
	p.upstream = pb.NewMatchServiceClient(host.conn)
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer()
	pb.RegisterMatchServiceServer(server, p)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	client := patient(dial(t, Config{Server: listener.Addr().String(), RetryFor: retryFor}))
	match := must(host.CreateMatch(ctx, oneHole(Reserved("a"), Bot("greedy"))))
	return match, must(client.Join(ctx, match.MatchID, match.Tickets.SeatTokens[0], nil))
}

// firstMove answers a seat's first decision from inside its loop.
func firstMove(ctx context.Context, seat *Seat) error {
	for decision, err := range seat.Decisions(ctx) {
		return seat.Move(ctx, must(decision, err), Flip(0))
	}
	return errors.New("no decision came")
}

func TestASeatPlaysOnOneStreamWithNoCallForAMove(t *testing.T) {
	ctx := begin(t)
	url := serve(t).url
	match := must(patient(dial(t, Config{Server: url})).CreateMatch(ctx, oneHole(Reserved("a"), Bot("greedy"))))
	must(must(match.Join(ctx, 0)).Play(ctx, hurry))
	page := must(http.Get(url + "/metrics"))
	defer page.Body.Close()
	metrics := string(must(io.ReadAll(page.Body)))
	const once = `calls_total{method="backnine.v1.MatchService/PlayMatches",status="OK"} 1` + "\n"
	if !strings.Contains(metrics, once) || strings.Contains(metrics, "SubmitMove") {
		t.Error(metrics)
	}
}

func TestNoMoveIsLostOrDoubledInTheSharedCases(t *testing.T) {
	ctx := begin(t)
	var shared struct{ Cases []streamCase }
	if err := json.Unmarshal(must(os.ReadFile("../stream-cases.json")), &shared); err != nil || len(shared.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	host := dial(t, Config{Server: serve(t).url})
	for _, c := range shared.Cases {
		p := &proxy{streamCase: c}
		match, seat := p.sit(ctx, t, host, 0)
		switch c.Fault {
		case "buffer":
			seat.caller.client.firstUpdateWait = 500 * time.Millisecond
		case "drop":
			seat.caller.client.deadAfter = 2 * time.Second
		}
		var sent []string
		var seq uint32
		for range 2 {
			must(seat.Play(ctx, func(ctx context.Context, d *Decision) (*pb.Move, error) {
				for _, event := range d.Events {
					if seq++; event.Seq != seq {
						t.Errorf("%s: event %d came in place of %d", c.Name, event.Seq, seq)
					}
				}
				d.Note = fmt.Sprint("move ", len(sent))
				sent = append(sent, d.Note)
				return hurry(ctx, d)
			}))
		}
		if logged := notes(ctx, match.Match); len(sent) <= 3 || !slices.Equal(logged, sent) {
			t.Errorf("%s: sent %q, logged %q", c.Name, sent, logged)
		}
		streams, calls := c.Streams+1, len(sent)
		if c.Remembered {
			streams--
		}
		if c.Calls != nil {
			calls = *c.Calls
		}
		if !slices.Equal(p.streams, slices.Repeat([]string{match.MatchID}, streams)) || len(p.calls) != calls {
			t.Errorf("%s: streams for %q, and %d calls", c.Name, p.streams, len(p.calls))
		}
		if slices.ContainsFunc(append(p.moves, p.calls...), func(move *pb.SubmitMoveRequest) bool { return !move.Brief }) {
			t.Errorf("%s: a move was not brief", c.Name)
		}
	}
}

func TestAMovesFailureOnTheStreamIsRetriedAsACalls(t *testing.T) {
	ctx := begin(t)
	host := dial(t, Config{Server: serve(t).url})
	for _, c := range sharedCases(t).Failures {
		reason, known := pb.ErrorReason_value[reasonPrefix+c.Reason]
		if !known && c.Reason != "" {
			reason = 999
		}
		failure := &pb.CallFailure{Code: uint32(c.Code), Reason: pb.ErrorReason(reason)}
		p := &proxy{failure: failure}
		_, seat := p.sit(ctx, t, host, 0)
		err := firstMove(ctx, seat)
		if c.GivesUpWith == "" {
			if status.Code(err) != c.Code || len(p.moves) != 1 || len(p.calls) != 0 {
				t.Errorf("%v was retried: err %v, moves %v", c, err, p.moves)
			}
			continue
		}
		if err != nil || len(p.moves) != 2 || p.moves[0].RequestId != p.moves[1].RequestId {
			t.Errorf("%v was not repeated: err %v, moves %v", c, err, p.moves)
		}
		_, seat = (&proxy{failure: failure}).sit(ctx, t, host, -1)
		if err := firstMove(ctx, seat); err == nil || AsError(err).Reason.Error() != c.GivesUpWith {
			t.Errorf("%v gave up with %v", c, err)
		}
	}
}

func TestAMoveThatTheStreamCannotCarryGetsItsOwnErrorAndTheLoopGoesOn(t *testing.T) {
	ctx := begin(t)
	match := must(patient(dial(t, Config{Server: serve(t).url})).CreateMatch(ctx, oneHole(Reserved("a"), Bot("greedy"))))
	seat := must(match.Join(ctx, 0))
	must(seat.Play(ctx, func(ctx context.Context, d *Decision) (*pb.Move, error) {
		large := &pb.SubmitMoveRequest{DecisionId: d.DecisionId, Move: d.LegalMoves[0], RequestId: strings.Repeat("x", 20_000)}
		if d.Slots()[0].FaceUp {
			return hurry(ctx, d)
		}
		if _, err := seat.Submit(ctx, large); !errors.Is(err, ErrInvalidRequest) {
			t.Errorf("a long request id gave %v", err)
		}
		return hurry(ctx, d)
	}))
}
