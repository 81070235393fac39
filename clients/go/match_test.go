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
	if !slices.ContainsFunc(collect(client.Games(ctx)), func(game *pb.Rules) bool { return game.Name == "skyjo" }) {
		t.Error("skyjo is not listed")
	}
	if !slices.ContainsFunc(collect(client.Bots(ctx)), func(bot *pb.Bot) bool { return bot.Name == "greedy" }) {
		t.Error("greedy is not listed")
	}
	if got := must(client.Score(ctx, Game("play-nine"), "7 7 3 12 / 7 7 3 0")).Score.GetStrokes(); got != 2 {
		t.Errorf("strokes = %d", got)
	}
	house := must(client.Rules(ctx, HouseRules("extends = 'play-nine'\nname = 'ours'")))
	if house.Rules.Name != "ours" || house.Rules.Grid.Columns != 4 {
		t.Errorf("rules = %v", house.Rules)
	}
}

func TestARefusalHasItsReasonCodeAndMessage(t *testing.T) {
	ctx := begin(t)
	_, err := dial(t, Config{Server: serve(t).url}).Rules(ctx, Game("chess"))
	if !errors.Is(err, ErrGameNotFound) || errors.Is(err, ErrMatchNotFound) || status.Code(err) != codes.NotFound || !strings.Contains(err.Error(), "chess") {
		t.Errorf("err = %v", err)
	}
}

func TestAnIllegalMoveLeavesTheDecisionOpen(t *testing.T) {
	ctx := begin(t)
	match := must(dial(t, Config{Server: serve(t).url}).Create(ctx, oneHole(Reserved("a"), BotPlayer("greedy"))))
	seat := must(match.Seat(ctx, 0))
	for decision, err := range seat.Decisions(ctx) {
		if err := seat.Move(ctx, must(decision, err), DrawStock()); !errors.Is(err, ErrIllegalMove) {
			t.Errorf("a draw at tee-off gave %v", err)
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
	request := oneHole(Reserved("a"), Open(), Open())
	request.AwaitNonces = true
	match := must(client.Create(ctx, request))
	third := must(client.Match(match.ID, "").JoinSeat(ctx, "c", 2))
	second := must(client.Match(match.ID, "").Join(ctx, "b"))
	first := must(client.Seat(ctx, match.ID, match.Tickets.SeatTokens[0]+"\n"))
	for number, seat := range []*Seat{first, second, third} {
		if seat.Number != number || !bytes.Equal(seat.Commitment, match.Tickets.Commitment) {
			t.Errorf("seat %d is %+v", number, seat)
		}
	}
	if got := fmt.Sprint(nonces(ctx, match.Match)); got != "map[0:32 1:32 2:32]" {
		t.Errorf("nonce lengths = %s", got)
	}
	if again := must(client.Seat(ctx, match.ID, second.Token)); again.Number != 1 {
		t.Errorf("the token gave seat %d", again.Number)
	}
	if _, err := client.Seat(ctx, match.ID, match.Tickets.SpectatorToken); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("a spectator's token gave %v", err)
	}
	if _, err := match.Seat(ctx, 1); !errors.Is(err, ErrInvalidRequest) {
		t.Errorf("an open seat's ticket gave %v", err)
	}
}

func TestAMatchOutlivesAKilledServer(t *testing.T) {
	ctx := begin(t)
	server := serve(t)
	client := dial(t, Config{Server: server.url})
	match := must(client.Create(ctx, oneHole(Reserved("a"), BotPlayer("greedy"))))
	watched := make(chan []*pb.SeenEvent, 1)
	go func() { watched <- collect(client.Match(match.ID, match.Tickets.SpectatorToken).Events(ctx)) }()

	var said []string
	result := must(must(match.Seat(ctx, 0)).Play(ctx, func(ctx context.Context, d *Decision) (*pb.Move, error) {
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
	request := oneHole(Reserved("a"), BotPlayer("greedy"))
	request.Clock = &pb.Clock{DecisionMs: 20, MaxTimeouts: new(uint32(2))}
	match := must(dial(t, Config{Server: serve(t).url}).Create(ctx, request))
	result := must(must(match.Seat(ctx, 0)).Play(ctx, func(timed context.Context, d *Decision) (*pb.Move, error) {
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
	match := must(client.Create(ctx, oneHole(BotPlayer("greedy"), BotPlayer("greedy"))))
	result := must(match.Result(ctx))
	file := must(match.Export(ctx))
	log := client.Log(file)

	if copied := must(must(client.Import(ctx, file, false)).Result(ctx)); !slices.Equal(copied.Totals, result.Totals) {
		t.Errorf("the import ends %v, not %v", copied, result)
	}
	frames := collect(log.Frames(ctx, &pb.GetFramesRequest{FromSeq: 3, Count: 7}))
	if lines := bytes.Count(file, []byte("\n")); len(frames) != lines-3 || frames[0].Event.Seq != 3 {
		t.Errorf("%d frames from %d lines", len(frames), lines)
	}
	if review := must(log.Review(ctx)); len(review.Seats) != 2 || len(review.Decisions) == 0 {
		t.Errorf("review = %v", review)
	}
	started := frames[slices.IndexFunc(frames, func(frame *pb.Frame) bool {
		return frame.Event.GetStarted() != nil
	})].Event
	fork := must(log.Fork(ctx, &pb.ForkMatchRequest{Seq: started.Seq, Players: []*pb.Player{Reserved("a"), Reserved("b")}}))
	if hint := must(must(fork.Seat(ctx, int(started.GetStarted().GetSeat()))).Hint(ctx)); len(hint) != 9 {
		t.Errorf("hint = %v", hint)
	}
}

func TestMatchesAreListedResignedAbortedAndDeleted(t *testing.T) {
	ctx := begin(t)
	client := dial(t, Config{Server: serve(t).url})
	request := oneHole(Reserved("a"), Reserved("b"))
	request.Listed = true
	resigned, aborted := must(client.Create(ctx, request)), must(client.Create(ctx, request))
	if listed := collect(client.Matches(ctx, &pb.ListMatchesRequest{PageSize: 1})); len(listed) != 2 {
		t.Errorf("listed = %v", listed)
	}
	if err := errors.Join(must(resigned.Seat(ctx, 0)).Resign(ctx), aborted.Abort(ctx)); err != nil {
		t.Fatal(err)
	}
	if result := must(resigned.Result(ctx)); !slices.Equal(result.Winners, []uint32{1}) {
		t.Errorf("after resigning: %v", result)
	}
	updates := collect(aborted.Watch(ctx, 0))
	if last := updates[len(updates)-1]; !last.Ended || last.View.GetPhase() != pb.Phase_PHASE_ENDED {
		t.Errorf("after aborting: %v", last)
	}
	if err := errors.Join(aborted.Delete(ctx), aborted.Delete(ctx)); err != nil {
		t.Error(err)
	}
	if listed := collect(client.Matches(ctx, nil)); len(listed) != 1 || listed[0].MatchId != resigned.ID {
		t.Errorf("listed = %v", listed)
	}
}
