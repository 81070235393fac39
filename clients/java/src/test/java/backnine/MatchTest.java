package backnine;

import static backnine.Backnine.game;
import static backnine.Players.*;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.*;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MatchTest extends WithServer {
  @Test
  void gamesAreListedExplainedAndScored() {
    assertTrue(client.listGames().stream().anyMatch(game -> game.getName().equals("skyjo")));
    assertTrue(client.listBots().stream().anyMatch(bot -> bot.getName().equals("greedy")));
    var score = client.scoreHand(game("play-nine"), "7 7 3 12 / 7 7 3 0").getScore();
    assertEquals(2, score.getStrokes());
    var house =
        client.getRules(Backnine.houseRules("extends = 'play-nine'\nname = 'ours'")).getRules();
    assertEquals("ours 4", house.getName() + " " + house.getGrid().getColumns());
  }

  @Test
  void aRefusalHasItsClassReasonAndMessage() {
    var failure =
        assertThrows(BacknineException.NotFound.class, () -> client.getRules(game("chess")));
    assertEquals(ErrorReason.ERROR_REASON_GAME_NOT_FOUND, failure.reason());
    assertTrue(failure.getMessage().contains("chess"), failure.getMessage());
  }

  @Test
  void aDecisionComesAgainAfterAnIllegalMoveAndALongNoteIsCut() {
    var seat = client.createMatch(oneHole(reserved("a"), bot("greedy"))).join(0);
    try (var decisions = seat.decisions()) {
      var decision = decisions.iterator().next();
      assertThrows(
          BacknineException.IllegalMove.class, () -> seat.move(decision, Moves.drawStock()));
      assertSame(decision, decisions.iterator().next());
      decision.note("x" + "é".repeat(600));
      assertEquals("x" + "é".repeat(511), decision.note());
      seat.move(decision, Moves.flip(0));
      assertThrows(BacknineException.StaleDecision.class, () -> seat.move(decision, Moves.flip(1)));
    }
  }

  @Test
  void openAndAwaitedSeatsAddNonces() {
    var match = client.createMatch(oneHole(reserved("a"), open(), open()).setAwaitNonces(true));
    try (var guest = server.client().connect()) {
      var third = match.join(2);
      var second = guest.join(match.matchId(), "", JoinMatchRequest.newBuilder().setName("b"));
      var first = guest.join(match.matchId(), match.tickets().getSeatTokens(0) + "\n");
      assertEquals(List.of(0, 1, 2), List.of(first.number(), second.number(), third.number()));
      assertEquals(match.tickets().getCommitment(), second.commitment());
      assertEquals(32, second.nonce().size());
      assertEquals(Map.of(0, 32, 1, 32, 2, 32), nonceLengths(match));
      assertEquals(1, guest.join(match.matchId(), second.token()).number());
      assertThrows(
          BacknineException.NotNow.class,
          () -> guest.join(match.matchId(), match.tickets().getSpectatorToken()));
      assertThrows(IllegalArgumentException.class, () -> match.join(3));
    }
  }

  @Test
  void aMatchOutlivesAKilledServer() throws Exception {
    var match = client.createMatch(oneHole(reserved("a"), bot("greedy")));
    var watched = meanwhile(() -> match.events().stream().map(SeenEvent::getSeq).toList());
    var said = new ArrayList<String>();
    var result =
        match
            .join(0)
            .play(
                decision -> {
                  if (said.size() == 3) {
                    server.kill();
                    CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS)
                        .execute(server::start);
                  }
                  said.add("move " + said.size());
                  decision.note(said.get(said.size() - 1));
                  return hurry(decision);
                });

    assertEquals(EndReason.END_REASON_COMPLETED, result.getReason());
    assertEquals(said, notes(match));
    var verdict = match.log().verify();
    assertTrue(verdict.getValid() && verdict.getComplete(), verdict.getSummary());
    assertEquals(IntStream.rangeClosed(1, verdict.getEvents()).boxed().toList(), watched.get());
  }

  @Test
  void aMoveThatTheClockBeatsDoesNotStopPlay() {
    var clock = Clock.newBuilder().setDecisionMs(20).setMaxTimeouts(2);
    var match =
        client.createMatch(
            oneHole(reserved("a"), bot("greedy")).setClock(clock).setAwaitNonces(true));
    var result =
        match
            .join(0)
            .play(
                decision -> {
                  assertTrue(decision.timeLeft().isPresent());
                  match.result();
                  return hurry(decision);
                });
    assertEquals(EndReason.END_REASON_WALKOVER, result.getReason());
  }

  @Test
  void aLogIsExportedImportedReplayedReviewedAndForked() {
    var match = client.createMatch(oneHole(bot("greedy"), bot("greedy")));
    var result = match.result();
    byte[] file = match.log().export();
    var log = client.log(file);

    assertEquals(result, client.importLog(file, false).result());
    var events =
        log.frames(GetFramesRequest.newBuilder().setFromSeq(3)).stream()
            .map(Frame::getEvent)
            .toList();
    int lines = (int) new String(file, StandardCharsets.UTF_8).lines().count();
    assertEquals(
        IntStream.range(3, lines).boxed().toList(),
        events.stream().map(SeenEvent::getSeq).toList());
    assertEquals(2, log.review().getSeatsCount());
    var started = events.stream().filter(SeenEvent::hasStarted).findFirst().orElseThrow();
    var fork =
        log.fork(
            ForkMatchRequest.newBuilder()
                .setSeq(started.getSeq())
                .addPlayers(reserved("a"))
                .addPlayers(reserved("b")));
    assertEquals(9, fork.join(started.getStarted().getSeat()).hint().getMovesCount());
  }

  @Test
  void framesGoOnPastOneAnswerAndStopAtTheirCount() {
    var bots = Collections.nCopies(6, bot("greedy"));
    var match = client.createMatch(oneHole().addAllPlayers(bots).setHoles(12));
    match.result();
    var frames = match.log().frames(GetFramesRequest.newBuilder().setFromSeq(3).setCount(1001));
    assertEquals(
        IntStream.rangeClosed(3, 1003).boxed().toList(),
        frames.stream().map(frame -> frame.getEvent().getSeq()).toList());
  }

  @Test
  void matchesAreListedResignedAbortedAndDeleted() {
    var request = oneHole(reserved("a"), reserved("b")).setListed(true);
    var resigned = client.createMatch(request);
    var aborted = client.createMatch(request);
    assertEquals(
        2, client.listMatches(ListMatchesRequest.newBuilder().setPageSize(1)).stream().count());
    resigned.join(0).resign();
    assertEquals(List.of(1), resigned.result().getWinnersList());
    aborted.abort();
    var last = aborted.watch(0).stream().reduce((before, after) -> after).orElseThrow();
    assertEquals(Phase.PHASE_ENDED, last.getView().getPhase());
    aborted.delete();
    assertThrows(BacknineException.NotFound.class, aborted::delete);
    assertEquals(
        List.of(resigned.matchId()), client.listMatches().stream().map(Match::getMatchId).toList());
  }

  @Test
  void closingAFeedEndsAnotherThreadsLoop() throws Exception {
    var updates = client.createMatch(oneHole(open(), open())).watch(0);
    updates.iterator().next();
    var rest = meanwhile(() -> updates.stream().count());
    Thread.sleep(100);
    updates.close();
    assertEquals(0, rest.get());
  }
}
