package backnine;

import static backnine.Players.bot;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.Clock;
import backnine.v1.EndReason;
import backnine.v1.ErrorReason;
import backnine.v1.SeenEvent;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BotTest extends WithServer {
  /** Runs a bot until the test ends, and gives what stopped it. */
  private CompletableFuture<Void> connect(RemoteBot bot) throws Exception {
    var connected = new CompletableFuture<Void>();
    CompletableFuture<Void> stopped =
        meanwhile(
            () -> {
              bot.onReady(() -> connected.complete(null)).run(client);
              return null;
            });
    CompletableFuture.anyOf(connected, stopped).get();
    return stopped;
  }

  private Throwable faultOf(RemoteBot bot) throws Exception {
    var stopped = connect(bot);
    client.createMatch(oneHole(bot(bot.hello.getName()), bot("greedy")));
    return assertThrows(ExecutionException.class, stopped::get).getCause();
  }

  @Test
  void aBotAcceptsInvitationsAndHearsRulesRefusalsAndOutcomes() throws Exception {
    var heard = new LinkedBlockingQueue<String>();
    var asked = new AtomicInteger();
    Strategy strategy =
        decision -> {
          decision.note(decision.rules().getName());
          return asked.incrementAndGet() == 1 ? Moves.drawStock() : hurry(decision);
        };
    connect(
        new RemoteBot("tester", strategy)
            .onRefusal(refusal -> heard.add(refusal.getReason().name()))
            .onOutcome(outcome -> heard.add(outcome.getKindCase().name())));
    var match = client.createMatch(oneHole(bot("tester"), bot("greedy")).setAwaitNonces(true));
    match.result();

    assertEquals(
        List.of("ERROR_REASON_ILLEGAL_MOVE", "HOLE_SCORED", "MATCH_ENDED"),
        List.of(heard.take(), heard.take(), heard.take()));
    assertEquals(32, nonceLengths(match).get(0));
    assertEquals(List.of("play-nine"), notes(match).stream().distinct().toList());
  }

  @Test
  void aBotFinishesItsMatchesAfterTheServerIsKilled() throws Exception {
    var asked = new AtomicInteger();
    Strategy strategy =
        decision -> {
          if (asked.incrementAndGet() == 20) {
            server.kill();
            server.start();
          }
          assertNotNull(decision.rules());
          return hurry(decision);
        };
    connect(new RemoteBot("tester", strategy).workers(4));
    var matches =
        Stream.generate(() -> client.createMatch(oneHole(bot("tester"), bot("tester"))))
            .limit(5)
            .toList();
    for (var match : matches) {
      assertEquals(EndReason.END_REASON_COMPLETED, match.result().getReason());
    }
    assertTrue(asked.get() > 20);
  }

  @Test
  void aSlowBotIsSparedDecisionsThatTheClockHasMadeButNotTheirEvents() throws Exception {
    var asked = new LinkedBlockingQueue<OpenDecision>();
    var proceed = new CompletableFuture<Void>();
    Strategy strategy =
        decision -> {
          asked.add(decision);
          proceed.join();
          return hurry(decision);
        };
    connect(new RemoteBot("tester", strategy));
    var clock = Clock.newBuilder().setDecisionMs(50).setMaxTimeouts(1000);
    client.createMatch(oneHole(bot("tester"), bot("greedy")).setHoles(99).setClock(clock));
    var first = asked.take();
    Thread.sleep(1000);
    proceed.complete(null);
    var next = asked.take();
    assertTrue(next.events().stream().filter(SeenEvent::getTimedOut).count() > 1);
    assertEquals(next.view().getSeq() - first.view().getSeq(), next.events().size());
  }

  @Test
  void whateverABotThrowsStopsItAndReachesItsCaller() throws Exception {
    var likeAnOutage = Status.UNAVAILABLE.asRuntimeException();
    assertSame(
        likeAnOutage,
        faultOf(
            new RemoteBot(
                "thrower",
                decision -> {
                  throw likeAnOutage;
                })));
    var error = new AssertionError("oops");
    assertSame(
        error,
        faultOf(
            new RemoteBot("listener", WithServer::hurry)
                .onOutcome(
                    outcome -> {
                      throw error;
                    })));
    assertTrue(
        faultOf(new RemoteBot("nothing", decision -> null)).getMessage().contains("no move"));
  }

  @Test
  void onlyItsOwnKeyReplacesABot() throws Exception {
    var first = connect(new RemoteBot("tester", WithServer::hurry));
    try (var other = server.client().key("another key of sixteen characters").connect()) {
      var failure =
          assertThrows(
              BacknineException.Denied.class,
              () -> new RemoteBot("tester", WithServer::hurry).run(other));
      assertEquals(ErrorReason.ERROR_REASON_BOT_NAME_TAKEN, failure.reason());
    }
    var second = connect(new RemoteBot("tester", WithServer::hurry));
    assertInstanceOf(
        BacknineException.StreamReplaced.class,
        assertThrows(ExecutionException.class, first::get).getCause());
    client.close();
    assertNull(second.get());
  }
}
