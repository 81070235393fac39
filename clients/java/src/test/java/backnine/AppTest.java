package backnine;

import static backnine.Players.*;
import static backnine.WithServer.meanwhile;
import static backnine.WithServer.oneHole;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.*;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What an app needs beyond one match: users, the feed, the lobby, seats, clocks and text. */
@Timeout(120)
class AppTest {
  private final PrivateServer server = PrivateServer.start("--test-clock");
  private final Client client =
      Backnine.builder().server(server.address()).key("a key of sixteen characters").connect();

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  private static <T> T first(Feed<T> feed) {
    try (feed) {
      return feed.iterator().next();
    }
  }

  private static <T> T last(Feed<T> feed) {
    return feed.stream().reduce((earlier, later) -> later).orElseThrow();
  }

  @Test
  void listsFindAMatchByUserAndLabel() {
    var match =
        client.createMatch(oneHole(reserved("Ann", "ann"), bot("greedy")).putLabels("room", "1"));
    client.createMatch(oneHole(reserved("Bob", "bob"), bot("greedy")));
    for (var filter :
        List.of(
            ListMatchesRequest.newBuilder().setUserId("ann").setToMove(true),
            ListMatchesRequest.newBuilder().putLabels("room", "1"))) {
      var ids = client.listMatches(filter).stream().map(Match::getMatchId).toList();
      assertEquals(List.of(match.matchId()), ids);
    }
  }

  @Test
  void theFeedGoesOnFromItsCursorUntilItIsClosed() throws Exception {
    var match = client.createMatch(oneHole(reserved(""), reserved("")));
    match.abort();
    String cursor = last(client.changes("", false)).getCursor();
    assertEquals(0, client.changes(cursor, false).stream().count());
    var feed = client.changes(cursor, true);
    var next = meanwhile(feed.iterator()::next);
    match.delete();
    assertEquals(List.of(match.matchId()), next.get().getDeletedIdsList());
    var more = meanwhile(feed.iterator()::hasNext);
    Thread.sleep(100);
    feed.close();
    assertFalse(more.get(20, TimeUnit.SECONDS));
  }

  @Test
  void aSeatFollowsItsNumberAndPlaysInText() {
    var match = client.createMatch(oneHole(open(), reserved(""), reserved("")));
    Seat seat = match.join(1);
    match.start();
    assertEquals(1, match.join(2).number());
    seat.includeText(true);
    try (var decisions = seat.decisions()) {
      var decision = decisions.iterator().next();
      assertEquals(0, seat.number());
      assertTrue(decision.text().contains("You have seat 0."), decision.text());
      assertThrows(BacknineException.IllegalMove.class, () -> seat.submit(decision, "pass"));
      var made = seat.submit(decisions.iterator().next(), "F 0");
      assertNotEquals("", made.getEvents(0).getText());
      assertTrue(made.getDecision().getLegalTextsList().contains("flip 1"));
      var frame = last(match.log().frames(GetFramesRequest.newBuilder().setIncludeText(true)));
      assertEquals(made.getSeq(), frame.getEvent().getSeq());
      assertNotEquals("", frame.getView().getText());
    }
  }

  @Test
  void aBotStandsInAndATokenIsReplaced() {
    var match = client.createMatch(oneHole(reserved(""), reserved("")));
    Seat seat = match.join(1);
    match.setSeat(SetSeatRequest.newBuilder().setSeat(1).setPlayer(bot("greedy")));
    assertTrue(match.view().getMatch().getPlayers(1).getStandIn());
    seat.setSeat(SetSeatRequest.newBuilder().setGiveBack(true));
    String token = seat.setSeat(SetSeatRequest.newBuilder().setPlayer(reserved("")));
    assertEquals(1, client.join(match.matchId(), token).number());
    assertThrows(BacknineException.Denied.class, seat::view);
  }

  @Test
  void playOutlastsAStandInAndComingBackClaimsNoNonce() {
    var match = client.createMatch(oneHole(reserved(""), bot("greedy")));
    Strategy tooSlow =
        decision -> {
          match.setSeat(SetSeatRequest.newBuilder().setSeat(0).setPlayer(bot("greedy")));
          return decision.legalMoves().get(0);
        };
    assertEquals(EndReason.END_REASON_COMPLETED, match.join(0).play(tooSlow).getReason());
    assertTrue(match.join(0).nonce().isEmpty());
  }

  @Test
  void aDecisionThatAStandInLeftComesAgain() {
    var ready = new CompletableFuture<Void>();
    var absent = new RemoteBot("absent", decision -> decision.legalMoves().get(0));
    absent.onReady(() -> ready.complete(null)).drainWhen(ready).run(client);
    Seat seat = client.createMatch(oneHole(reserved(""), reserved(""))).join(0);
    try (var decisions = seat.decisions()) {
      var decision = decisions.iterator().next();
      seat.setSeat(SetSeatRequest.newBuilder().setPlayer(bot("absent")));
      assertThrows(BacknineException.Denied.class, () -> seat.move(decision, Moves.flip(0)));
      seat.setSeat(SetSeatRequest.newBuilder().setGiveBack(true));
      assertEquals(decision.decisionId(), decisions.iterator().next().decisionId());
    }
  }

  @Test
  void strangersMeetLeaveBeforeTheDealAndPlayAgain() {
    var pool = JoinOrCreateRequest.newBuilder().setTemplate(oneHole(open(), open()));
    client.joinOrCreate(pool).resign();
    Seat ann = client.joinOrCreate(pool);
    Seat bob = client.joinOrCreate(pool);
    ann.resign();
    Seat next = ann.rematch();
    assertEquals(next.matchId(), bob.rematch().matchId());
    assertEquals(bob.matchId(), next.view().getMatch().getRematchOf());
  }

  private List<Object> turnedUp(Player player) {
    var match = oneHole(player, reserved("")).setPractice(Practice.newBuilder().setSeed(7));
    Seat seat = client.createMatch(match).join(0);
    View view = seat.submit(first(seat.decisions()), Moves.flip(0)).getDecision().getView();
    return List.of(view.getGridsList(), view.getPileList());
  }

  @Test
  void aSeedFixesTheDealHoweverTheSeatsAreFilled() {
    assertEquals(turnedUp(reserved("")), turnedUp(open()));
    var scored = client.scoreHand(Backnine.game("play-nine"), "7 ? ? ? / ? ? ? 3");
    assertEquals(10, scored.getScore().getStrokes());
  }

  @Test
  void onlyARunningClockRunsOut() {
    var clock = Clock.newBuilder().setDecisionMs(60_000).setMaxTimeouts(0);
    var match = client.createMatch(oneHole(reserved(""), reserved("")).setClock(clock));
    match.pause();
    match.addTime(Duration.ofMinutes(1));
    match.addTime(1, Duration.ofHours(1));
    client.advanceClock(Duration.ofDays(1));
    match.resume();
    client.advanceClock(Duration.ofSeconds(90));
    assertEquals(MatchState.MATCH_STATE_PLAYING, match.view().getMatch().getState());
    client.advanceClock(Duration.ofSeconds(90));
    assertEquals(List.of(1), match.view().getMatch().getWinnersList());
    assertThrows(IllegalArgumentException.class, () -> client.advanceClock(Duration.ofDays(50)));
  }

  @Test
  void aPrivateServerThatCannotStartSaysWhy() {
    var badFlag = assertThrows(UncheckedIOException.class, () -> PrivateServer.start("--no-such"));
    assertTrue(badFlag.getMessage().contains("--no-such"));
    var missing = assertThrows(UncheckedIOException.class, () -> PrivateServer.start(Path.of("?")));
    assertTrue(missing.getMessage().contains("BACKNINE_BIN"));
  }
}
