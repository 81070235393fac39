package backnine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestGamesAreListedExplainedAndScored(t *testing.T) {
	ctx := begin(t)
	client := dial(t, Config{Server: serve(t).url})
	if !slices.ContainsFunc(collect(client.ListGames(ctx)), func(game *pb.Rules) bool { return game.Name == "skyjo" }) {
		t.Error("skyjo is not listed")
	}
	if !slices.ContainsFunc(collect(client.ListBots(ctx)), func(bot *pb.Bot) bool { return bot.Name == "greedy" }) {
		t.Error("greedy is not listed")
	}
	if got := must(client.ScoreHand(ctx, Game("play-nine"), "7 7 3 12 / 7 7 3 0")).Score.GetStrokes(); got != 2 {
		t.Errorf("strokes = %d", got)
	}
	house := must(client.GetRules(ctx, HouseRules("extends = 'play-nine'\nname = 'ours'")))
	if house.Rules.Name != "ours" || house.Rules.Grid.Columns != 4 {
		t.Errorf("rules = %v", house.Rules)
	}
}

func TestARefusalHasItsReasonCodeAndMessage(t *testing.T) {
	ctx := begin(t)
	_, err := dial(t, Config{Server: serve(t).url}).GetRules(ctx, Game("chess"))
	if !errors.Is(err, ErrGameNotFound) || errors.Is(err, ErrMatchNotFound) || status.Code(err) != codes.NotFound || !strings.Contains(err.Error(), "chess") {
		t.Errorf("err = %v", err)
	}
}

func TestADecisionComesAgainAfterAnIllegalMoveAndALongNoteIsCut(t *testing.T) {
	ctx := begin(t)
	match := must(dial(t, Config{Server: serve(t).url}).CreateMatch(ctx, oneHole(Reserved("a"), Bot("greedy"))))
	seat := must(match.Join(ctx, 0))
	refused := false
	for decision, err := range seat.Decisions(ctx) {
		must(decision, err).Note = "x" + strings.Repeat("é", 600)
		if !refused {
			if refused = errors.Is(seat.Move(ctx, decision, DrawStock()), ErrIllegalMove); !refused {
				t.Fatal("a draw at tee-off was not illegal")
			}
			continue
		}
		if err := seat.Move(ctx, decision, Flip(0)); err != nil {
			t.Error(err)
		}
		if err := seat.Move(ctx, decision, Flip(1)); !errors.Is(err, ErrStaleDecision) {
			t.Errorf("a second answer gave %v", err)
		}
		return
	}
	t.Error("no decision came")
}

func TestOpenAndAwaitedSeatsAddNonces(t *testing.T) {
	ctx := begin(t)
	client := dial(t, Config{Server: serve(t).url})
	request := oneHole(Reserved("a"), OpenSeat(), OpenSeat())
	request.AwaitNonces = true
	match := must(client.CreateMatch(ctx, request))
	third := must(match.Join(ctx, 2))
	second := must(client.Join(ctx, match.MatchID, "", &pb.JoinMatchRequest{Name: "b"}))
	first := must(client.Join(ctx, match.MatchID, match.Tickets.SeatTokens[0]+"\n", nil))
	for number, seat := range []*Seat{first, second, third} {
		if seat.Number != number || len(seat.Nonce) != 32 || !bytes.Equal(seat.Commitment, match.Tickets.Commitment) {
			t.Errorf("seat %d is %+v", number, seat)
		}
	}
	if got := fmt.Sprint(nonces(ctx, match.Match)); got != "map[0:32 1:32 2:32]" {
		t.Errorf("nonce lengths = %s", got)
	}
	if again := must(client.Join(ctx, match.MatchID, second.Token, nil)); again.Number != 1 || again.Nonce != nil {
		t.Errorf("the token gave seat %d", again.Number)
	}
	if _, err := client.Join(ctx, match.MatchID, match.Tickets.SpectatorToken, nil); !errors.Is(err, ErrSeatTaken) {
		t.Errorf("a spectator's token gave %v", err)
	}
	if _, err := match.Join(ctx, 3); !errors.Is(err, ErrInvalidRequest) {
		t.Errorf("a seat that is not there gave %v", err)
	}
}

func TestAMatchOutlivesAKilledServer(t *testing.T) {
	ctx := begin(t)
	server := serve(t)
	client := dial(t, Config{Server: server.url})
	match := must(client.CreateMatch(ctx, oneHole(Reserved("a"), Bot("greedy"))))
	watched := make(chan []*pb.SeenEvent, 1)
	go func() { watched <- collect(client.Match(match.MatchID, match.Tickets.SpectatorToken).Events(ctx, 0)) }()

	var said []string
	result := must(must(match.Join(ctx, 0)).Play(ctx, func(ctx context.Context, d *Decision) (*pb.Move, error) {
		if len(said) == 3 {
			server.kill()
			time.AfterFunc(300*time.Millisecond, server.start)
		}
		d.Note = fmt.Sprint("move ", len(said))
		said = append(said, d.Note)
		return hurry(ctx, d)
	}))

	if got := notes(ctx, match.Match); len(said) < 4 || !slices.Equal(got, said) {
		t.Errorf("the log has %v, not %v", got, said)
	}
	verdict := must(match.Log().Verify(ctx))
	events := <-watched
	if !verdict.Valid || !verdict.Complete || int(verdict.Events) != len(events) {
		t.Errorf("%d events were seen; verdict: %v", len(events), verdict)
	}
	for i, event := range events {
		if int(event.Seq) != i+1 {
			t.Fatalf("event %d has the number %d", i+1, event.Seq)
		}
	}
	if sum := sha256.Sum256(result.Seed); !bytes.Equal(sum[:], match.Tickets.Commitment) {
		t.Error("the result does not have the seed")
	}
}

func TestAMoveThatTheClockBeatsDoesNotStopPlay(t *testing.T) {
	ctx := begin(t)
	request := oneHole(Reserved("a"), Bot("greedy"))
	request.Clock = &pb.Clock{DecisionMs: 20, MaxTimeouts: new(uint32(2))}
	match := must(dial(t, Config{Server: serve(t).url}).CreateMatch(ctx, request))
	result := must(must(match.Join(ctx, 0)).Play(ctx, func(timed context.Context, d *Decision) (*pb.Move, error) {
		must(match.Result(ctx))
		return hurry(timed, d)
	}))
	if result.Reason != pb.EndReason_END_REASON_WALKOVER {
		t.Errorf("result = %v", result)
	}
}

func TestALogIsExportedImportedReplayedReviewedAndForked(t *testing.T) {
	ctx := begin(t)
	client := dial(t, Config{Server: serve(t).url})
	match := must(client.CreateMatch(ctx, oneHole(Bot("greedy"), Bot("greedy"))))
	result := must(match.Result(ctx))
	file := must(match.Log().Export(ctx))
	log := client.Log(file)

	if copied := must(must(client.ImportLog(ctx, file, false)).Result(ctx)); !slices.Equal(copied.Totals, result.Totals) {
		t.Errorf("the import ends %v, not %v", copied, result)
	}
	frames := collect(log.Frames(ctx, &pb.GetFramesRequest{FromSeq: 3}))
	if lines := bytes.Count(file, []byte("\n")); len(frames) != lines-3 || frames[0].Event.Seq != 3 {
		t.Errorf("%d frames from %d lines", len(frames), lines)
	}
	if review := must(log.Review(ctx, nil)); len(review.Seats) != 2 || len(review.Decisions) == 0 {
		t.Errorf("review = %v", review)
	}
	started := frames[slices.IndexFunc(frames, func(frame *pb.Frame) bool {
		return frame.Event.GetStarted() != nil
	})].Event
	fork := must(log.Fork(ctx, &pb.ForkMatchRequest{Seq: started.Seq, Players: []*pb.Player{Reserved("a"), Reserved("b")}}))
	if hint := must(must(fork.Join(ctx, int(started.GetStarted().GetSeat()))).Hint(ctx)); len(hint.Moves) != 9 {
		t.Errorf("hint = %v", hint)
	}
}

func TestFramesGoOnPastOneAnswerAndStopAtTheirCount(t *testing.T) {
	ctx := begin(t)
	request := oneHole(slices.Repeat([]*pb.Player{Bot("greedy")}, 6)...)
	request.Holes = new(uint32(12))
	match := must(dial(t, Config{Server: serve(t).url}).CreateMatch(ctx, request))
	must(match.Result(ctx))
	frames := collect(match.Log().Frames(ctx, &pb.GetFramesRequest{FromSeq: 3, Count: 1001}))
	if last := frames[len(frames)-1].Event.Seq; len(frames) != 1001 || last != 1003 {
		t.Errorf("%d frames end at event %d", len(frames), last)
	}
}

func TestMatchesAreListedResignedAbortedAndDeleted(t *testing.T) {
	ctx := begin(t)
	client := dial(t, Config{Server: serve(t).url})
	request := oneHole(Reserved("a"), Reserved("b"))
	request.Listed = true
	resigned, aborted := must(client.CreateMatch(ctx, request)), must(client.CreateMatch(ctx, request))
	if listed := collect(client.ListMatches(ctx, &pb.ListMatchesRequest{PageSize: 1})); len(listed) != 2 {
		t.Errorf("listed = %v", listed)
	}
	if err := errors.Join(must(resigned.Join(ctx, 0)).Resign(ctx), aborted.Abort(ctx)); err != nil {
		t.Fatal(err)
	}
	if result := must(resigned.Result(ctx)); !slices.Equal(result.Winners, []uint32{1}) {
		t.Errorf("after resigning: %v", result)
	}
	updates := collect(aborted.Watch(ctx, 0))
	if last := updates[len(updates)-1]; !last.Ended || last.View.GetPhase() != pb.Phase_PHASE_ENDED {
		t.Errorf("after aborting: %v", last)
	}
	if err := aborted.Delete(ctx); err != nil {
		t.Error(err)
	}
	if err := aborted.Delete(ctx); !errors.Is(err, ErrMatchNotFound) {
		t.Errorf("deleting what is not there gave %v", err)
	}
	if listed := collect(client.ListMatches(ctx, nil)); len(listed) != 1 || listed[0].MatchId != resigned.MatchID {
		t.Errorf("listed = %v", listed)
	}
}
