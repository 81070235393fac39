// Faults that a real server does not make on demand, from a scripted one.

package backnine

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type scripted struct {
	pb.UnimplementedMatchServiceServer
	create func(*pb.CreateMatchRequest) (*pb.CreateMatchResponse, error)
	delete func() error
	watch  func(*pb.WatchMatchRequest, pb.MatchService_WatchMatchServer) error
}

func (s scripted) CreateMatch(_ context.Context, request *pb.CreateMatchRequest) (*pb.CreateMatchResponse, error) {
	return s.create(request)
}

func (s scripted) WatchMatch(request *pb.WatchMatchRequest, stream pb.MatchService_WatchMatchServer) error {
	return s.watch(request, stream)
}

func (s scripted) DeleteMatch(context.Context, *pb.DeleteMatchRequest) (*pb.DeleteMatchResponse, error) {
	return nil, s.delete()
}

func (s scripted) dial(t *testing.T, retryFor time.Duration) *Client {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := grpc.NewServer()
	pb.RegisterMatchServiceServer(server, s)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return dial(t, Config{Server: listener.Addr().String(), RetryFor: retryFor})
}

func refuse(code codes.Code, reason string) error {
	return must(status.New(code, "scripted").WithDetails(&errdetails.ErrorInfo{Domain: "backnine", Reason: reason})).Err()
}

func failingOnce(failure error, ids *[]string) scripted {
	var lock sync.Mutex
	return scripted{create: func(request *pb.CreateMatchRequest) (*pb.CreateMatchResponse, error) {
		lock.Lock()
		defer lock.Unlock()
		if *ids = append(*ids, request.RequestId); len(*ids) == 1 {
			return nil, failure
		}
		return &pb.CreateMatchResponse{Tickets: &pb.Tickets{MatchId: strings.Repeat("m", 5<<20)}}, nil
	}}
}

type retryCases struct {
	Failures []struct {
		Code        codes.Code
		Reason      string
		GivesUpWith string `json:"gives_up_with"`
	}
	Pauses []struct {
		AttemptMs int64 `json:"attempt_ms"`
		CeilingMs int64 `json:"ceiling_ms"`
	}
}

func sharedCases(t *testing.T) (cases retryCases) {
	err := json.Unmarshal(must(os.ReadFile("../retry-cases.json")), &cases)
	if err != nil || len(cases.Failures) == 0 || len(cases.Pauses) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return cases
}

func TestAFailureIsRetriedAsTheSharedCasesSay(t *testing.T) {
	ctx := begin(t)
	for _, c := range sharedCases(t).Failures {
		failure := status.Error(c.Code, "scripted")
		if c.Reason != "" {
			failure = refuse(c.Code, c.Reason)
		}
		var ids []string
		_, err := failingOnce(failure, &ids).dial(t, 0).CreateMatch(ctx, oneHole())
		if c.GivesUpWith == "" {
			if status.Code(err) != c.Code || len(ids) != 1 {
				t.Errorf("%v was retried: err %v, ids %q", c, err, ids)
			}
			continue
		}
		if err != nil || len(ids) != 2 || ids[0] != ids[1] || len(ids[0]) < 22 {
			t.Errorf("%v was not repeated: err %v, ids %q", c, err, ids)
		}
		_, err = failingOnce(failure, new([]string)).dial(t, -1).CreateMatch(ctx, oneHole())
		if err == nil || AsError(err).Reason.Error() != c.GivesUpWith {
			t.Errorf("%v gave up with %v", c, err)
		}
	}
}

func TestPausesGrowAsTheSharedCasesSay(t *testing.T) {
	var ceiling time.Duration
	for i, step := range sharedCases(t).Pauses {
		ceiling = nextCeiling(ceiling, time.Duration(step.AttemptMs)*time.Millisecond)
		if ceiling.Milliseconds() != step.CeilingMs {
			t.Errorf("pause %d: ceiling = %v", i, ceiling)
		}
	}
}

func TestADeleteWhoseAnswerWasLostSucceeds(t *testing.T) {
	ctx := begin(t)
	failures := make(chan error, 2)
	failures <- refuse(codes.Unavailable, "UNAVAILABLE")
	failures <- refuse(codes.NotFound, "MATCH_NOT_FOUND")
	client := scripted{delete: func() error { return <-failures }}.dial(t, 0)
	if err := client.Match("m", "").Delete(ctx); err != nil {
		t.Error(err)
	}
}

func TestAMessageThatCannotBeSentIsNotRetried(t *testing.T) {
	ctx := begin(t)
	if _, err := (scripted{}).dial(t, time.Hour).CreateMatch(ctx, oneHole(Reserved("\xff"))); status.Code(err) != codes.Internal {
		t.Errorf("err = %v", err)
	}
}

func TestRetriesEndWithTheirTimeTheContextOrTheClient(t *testing.T) {
	ctx := begin(t)
	down := scripted{create: func(*pb.CreateMatchRequest) (*pb.CreateMatchResponse, error) {
		return nil, refuse(codes.Unavailable, "UNAVAILABLE")
	}}
	client := down.dial(t, 200*time.Millisecond)
	if _, err := client.CreateMatch(ctx, oneHole()); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), client.address) {
		t.Errorf("out of time: %v", err)
	}
	client = down.dial(t, time.Hour)
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if _, err := client.CreateMatch(brief, oneHole()); err != context.DeadlineExceeded {
		t.Errorf("past the deadline: %v", err)
	}
	time.AfterFunc(100*time.Millisecond, func() { client.Close() })
	if _, err := client.CreateMatch(ctx, oneHole()); AsError(err).Code == codes.Unknown {
		t.Errorf("closed: %v", err)
	}
}

func TestAWatchResumesAfterSilenceAnEarlyEndOrAFailure(t *testing.T) {
	ctx := begin(t)
	client := scripted{watch: func(request *pb.WatchMatchRequest, stream pb.MatchService_WatchMatchServer) error {
		seq := request.AfterSeq + 1
		stream.Send(&pb.WatchMatchResponse{Events: []*pb.SeenEvent{{Seq: seq}}, Seq: seq, Ended: seq == 4})
		stream.Send(&pb.WatchMatchResponse{Seq: seq})
		switch seq {
		case 1:
			<-stream.Context().Done()
		case 3:
			return refuse(codes.Unavailable, "UNAVAILABLE")
		}
		return nil
	}}.dial(t, 0)
	client.deadAfter = time.Second
	var seqs []uint32
	for _, update := range collect(client.Match("m", "").Watch(ctx, 0)) {
		seqs = append(seqs, update.Seq)
	}
	if !slices.Equal(seqs, []uint32{1, 2, 3, 4}) {
		t.Errorf("seqs = %v", seqs)
	}
}
