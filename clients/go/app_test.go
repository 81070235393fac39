// What an app needs beyond one match: users, the feed, the lobby, seats, clocks and text.

package backnine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

func app(t *testing.T) (context.Context, *Client) {
	ctx := begin(t)
	server := must(StartServer(ctx, ServerConfig{Args: []string{"--test-clock"}}))
	t.Cleanup(server.Close)
	return ctx, dial(t, Config{Server: server.Address, Key: botKey})
}

func firstOf[T any](items iter.Seq2[T, error]) T {
	for item, err := range items {
		return must(item, err)
	}
	panic("nothing came")
}

func succeeds(errs ...error) { must(0, errors.Join(errs...)) }

func TestListsFindAMatchByUserAndLabel(t *testing.T) {
	ctx, client := app(t)
	request := oneHole(ReservedFor("Ann", "ann"), Bot("greedy"))
	request.Labels = map[string]string{"room": "1"}
	match := must(client.CreateMatch(ctx, request))
	must(client.CreateMatch(ctx, oneHole(ReservedFor("Bob", "bob"), Bot("greedy"))))
	for _, filter := range []*pb.ListMatchesRequest{{UserId: "ann", ToMove: true}, {Labels: request.Labels}} {
		if rows := collect(client.ListMatches(ctx, filter)); len(rows) != 1 || rows[0].MatchId != match.MatchID {
			t.Errorf("%v found %v", filter, rows)
		}
	}
}

func TestTheFeedGoesOnFromItsCursor(t *testing.T) {
	ctx, client := app(t)
	match := must(client.CreateMatch(ctx, oneHole(Reserved(""), Reserved(""))))
	succeeds(match.Abort(ctx))
	pages := collect(client.Changes(ctx, "", false))
	cursor := pages[len(pages)-1].Cursor
	if again := collect(client.Changes(ctx, cursor, false)); again != nil {
		t.Errorf("the cursor gave %v", again)
	}
	time.AfterFunc(50*time.Millisecond, func() { match.Delete(ctx) })
	if page := firstOf(client.Changes(ctx, cursor, true)); !slices.Equal(page.DeletedIds, []string{match.MatchID}) {
		t.Errorf("the next page is %v", page)
	}
}

func TestASeatFollowsItsNumberAndPlaysInText(t *testing.T) {
	ctx, client := app(t)
	match := must(client.CreateMatch(ctx, oneHole(OpenSeat(), Reserved(""), Reserved(""))))
	seat := must(match.Join(ctx, 1))
	succeeds(match.Start(ctx, ""))
	if other := must(match.Join(ctx, 2)); other.Number != 1 {
		t.Errorf("the seat that was created as 2 is %d", other.Number)
	}
	seat.IncludeText = true
	replies := []string{"pass", "F 0"}
	var made *pb.SubmitMoveResponse
	for decision, err := range seat.Decisions(ctx) {
		if !strings.Contains(must(decision, err).Text, "You have seat 0.") || seat.Number != 0 {
			t.Errorf("seat %d reads %q", seat.Number, decision.Text)
		}
		made, err = seat.Submit(ctx, &pb.SubmitMoveRequest{DecisionId: decision.DecisionId, MoveText: replies[0]})
		if replies = replies[1:]; !errors.Is(err, ErrInvalidMove) {
			break
		}
	}
	if len(replies) > 0 || made.Events[0].Text == "" || !slices.Contains(made.Decision.LegalTexts, "flip 1") {
		t.Errorf("the move gave %v", made)
	}
	frames := collect(match.Log().Frames(ctx, &pb.GetFramesRequest{IncludeText: true}))
	if last := frames[len(frames)-1]; last.Event.Seq != made.Seq || last.View.Text == "" {
		t.Errorf("the running match's last frame is %v", last)
	}
}

func TestABotStandsInAndATokenIsReplaced(t *testing.T) {
	ctx, client := app(t)
	match := must(client.CreateMatch(ctx, oneHole(Reserved(""), Reserved(""))))
	seat := must(match.Join(ctx, 1))
	must(match.SetSeat(ctx, &pb.SetSeatRequest{Seat: index(1), Player: Bot("greedy")}))
	if player := must(match.View(ctx)).Match.Players[1]; !player.StandIn {
		t.Errorf("the seat has %v", player)
	}
	must(seat.SetSeat(ctx, &pb.SetSeatRequest{GiveBack: true}))
	token := must(seat.SetSeat(ctx, &pb.SetSeatRequest{Player: Reserved("")}))
	if _, err := seat.View(ctx); !errors.Is(err, ErrBadCredentials) || must(client.Join(ctx, match.MatchID, token, nil)).Number != 1 {
		t.Errorf("the old token gave %v", err)
	}
}

func TestPlayOutlastsAStandInAndComingBackClaimsNoNonce(t *testing.T) {
	ctx, client := app(t)
	match := must(client.CreateMatch(ctx, oneHole(Reserved(""), Bot("greedy"))))
	result := must(must(match.Join(ctx, 0)).Play(ctx, func(ctx context.Context, d *Decision) (*pb.Move, error) {
		_, err := match.SetSeat(ctx, &pb.SetSeatRequest{Seat: index(0), Player: Bot("greedy")})
		return d.LegalMoves[0], err
	}))
	if nonce := must(match.Join(ctx, 0)).Nonce; result.Reason != pb.EndReason_END_REASON_COMPLETED || nonce != nil {
		t.Errorf("the result is %v, and the nonce %x", result, nonce)
	}
}

func TestPlayReturnsAStrategysErrorWhateverItsReason(t *testing.T) {
	ctx, client := app(t)
	seat := must(must(client.CreateMatch(ctx, oneHole(Reserved(""), Bot("greedy")))).Join(ctx, 0))
	_, err := seat.Play(ctx, func(context.Context, *Decision) (*pb.Move, error) { return nil, ErrMatchOver })
	if !errors.Is(err, ErrMatchOver) {
		t.Errorf("Play gave %v", err)
	}
}

func TestADecisionThatAStandInLeftComesAgain(t *testing.T) {
	ctx, client := app(t)
	connected, leave := context.WithCancel(ctx)
	RemoteBot{Name: "absent", Choose: hurry, OnReady: leave}.run(connected, client)
	seat := must(must(client.CreateMatch(ctx, oneHole(Reserved(""), Reserved("")))).Join(ctx, 0))
	var asked []uint32
	for decision, err := range seat.Decisions(ctx) {
		if asked = append(asked, must(decision, err).DecisionId); len(asked) == 2 {
			break
		}
		must(seat.SetSeat(ctx, &pb.SetSeatRequest{Player: Bot("absent")}))
		if err := seat.Move(ctx, decision, Flip(0)); !errors.Is(err, ErrNotAllowed) {
			t.Errorf("the move gave %v", err)
		}
		must(seat.SetSeat(ctx, &pb.SetSeatRequest{GiveBack: true}))
	}
	if asked[1] != asked[0] {
		t.Errorf("the decisions were %v", asked)
	}
}

func TestStrangersMeetLeaveBeforeTheDealAndPlayAgain(t *testing.T) {
	ctx, client := app(t)
	pool := &pb.JoinOrCreateRequest{Template: oneHole(OpenSeat(), OpenSeat())}
	succeeds(must(client.JoinOrCreate(ctx, pool)).Resign(ctx))
	ann, bob := must(client.JoinOrCreate(ctx, pool)), must(client.JoinOrCreate(ctx, pool))
	succeeds(ann.Resign(ctx))
	next := must(ann.Rematch(ctx))
	if must(bob.Rematch(ctx)).MatchID != next.MatchID || must(next.View(ctx)).Match.RematchOf != bob.MatchID {
		t.Error("they did not meet again")
	}
}

func TestASeedFixesTheDealHoweverTheSeatsAreFilled(t *testing.T) {
	ctx, client := app(t)
	turnedUp := func(player *pb.Player) *pb.View {
		request := oneHole(player, Reserved(""))
		request.Practice = &pb.Practice{Seed: new(uint64(7))}
		seat := must(must(client.CreateMatch(ctx, request)).Join(ctx, 0))
		view := must(seat.Submit(ctx, &pb.SubmitMoveRequest{DecisionId: firstOf(seat.Decisions(ctx)).DecisionId, Move: Flip(0)})).Decision.View
		return &pb.View{Grids: view.Grids, Pile: view.Pile}
	}
	if open, reserved := turnedUp(OpenSeat()), turnedUp(Reserved("")); !proto.Equal(open, reserved) {
		t.Errorf("%v is not %v", open, reserved)
	}
	if score := must(client.ScoreHand(ctx, Game("play-nine"), "7 ? ? ? / ? ? ? 3")).Score; score.GetStrokes() != 10 {
		t.Errorf("score = %v", score)
	}
}

func TestOnlyARunningClockRunsOut(t *testing.T) {
	ctx, client := app(t)
	request := oneHole(Reserved(""), Reserved(""))
	request.Clock = &pb.Clock{DecisionMs: 60_000, MaxTimeouts: new(uint32(0))}
	match := must(client.CreateMatch(ctx, request))
	succeeds(match.Pause(ctx), match.AddTime(ctx, &pb.AddedTime{Ms: 60_000}), client.AdvanceClock(ctx, time.Hour), match.Resume(ctx))
	for _, want := range []pb.MatchState{pb.MatchState_MATCH_STATE_PLAYING, pb.MatchState_MATCH_STATE_ENDED} {
		succeeds(client.AdvanceClock(ctx, 90*time.Second))
		if state := must(match.View(ctx)).Match.State; state != want {
			t.Errorf("state = %v, want %v", state, want)
		}
	}
	if err := client.AdvanceClock(ctx, 50*24*time.Hour); !errors.Is(err, ErrInvalidRequest) {
		t.Errorf("50 days gave %v", err)
	}
}

func TestAPrivateServerThatCannotStartSaysWhy(t *testing.T) {
	ctx := begin(t)
	for want, config := range map[string]ServerConfig{
		"--no-such-flag": {Args: []string{"--no-such-flag"}},
		"BACKNINE_BIN":   {Binary: "./no-such-program"},
	} {
		if _, err := StartServer(ctx, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", config, err)
		}
	}
}
