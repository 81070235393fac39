package backnine;

import static backnine.Players.bot;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.*;
import io.grpc.Status;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BotTest extends WithServer {
  private final CompletableFuture<Void> waiting = new CompletableFuture<>();
  private final CompletableFuture<Void> gate = new CompletableFuture<>();

  /** A strategy that completes {@code waiting}, and then waits for {@code gate}. */
  private Move gated(OpenDecision decision) {
    waiting.complete(null);
    gate.join();
    return hurry(decision);
  }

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

  @Test
  void aBotDeclinesSeatsKeepsToItsLimitAndDrainsThroughARestart() throws Exception {
    var drain = new CompletableFuture<Void>();
    var stopped =
        connect(
            new RemoteBot("choosy", this::gated)
                .workers(2)
                .maxMatches(1)
                .accept(seating -> !seating.getRules().getName().equals("skyjo"))
                .drainWhen(drain));
    var request = oneHole(bot("choosy"), bot("greedy"));
    var declined = client.createMatch(request.clone().setRules(Backnine.game("skyjo")));
    assertEquals(EndReason.END_REASON_WALKOVER, declined.result().getReason());
    var match = client.createMatch(request);
    waiting.get();
    assertThrows(BacknineException.LimitReached.class, () -> client.createMatch(request));
    drain.complete(null);
    server.kill();
    server.start();
    gate.complete(null);
    stopped.get();
    assertEquals(EndReason.END_REASON_COMPLETED, match.view().getMatch().getEndReason());
  }

  @Test
  void aBotHearsOfAMatchThatEndedWhileItWasAway() throws Exception {
    var heard = new CompletableFuture<Outcome>();
    connect(new RemoteBot("away", this::gated).onOutcome(heard::complete));
    var match = client.createMatch(oneHole(bot("away"), bot("greedy")));
    waiting.get();
    server.kill();
    gate.complete(null);
    // The same store, at an address that the bot does not know.
    try (var elsewhere = PrivateServer.start(server.flags.toArray(String[]::new));
        var host = Backnine.builder().server(elsewhere.address()).connect()) {
      host.match(match.matchId(), match.tickets().getHostToken()).abort();
    }
    server.start();
    assertEquals(EndReason.END_REASON_ABORTED, heard.get().getMatchEnded().getReason());
  }

  @Test
  void timeLeftCountsFromWhenADecisionCame() throws Exception {
    var left = new CompletableFuture<Duration>();
    Strategy strategy =
        decision -> {
          decision.timeLeft().ifPresent(left::complete);
          return gated(decision);
        };
    connect(new RemoteBot("queued", strategy));
    var request = oneHole(bot("queued"), bot("greedy"));
    client.createMatch(request);
    waiting.get();
    client.createMatch(request.setClock(Clock.newBuilder().setDecisionMs(100_000)));
    Thread.sleep(1000);
    gate.complete(null);
    long ms = left.get().toMillis();
    assertTrue(50_000 < ms && ms < 99_500, ms + " ms left");
  }

  /** The bot that {@link #ctrlCFinishesABotsMatchesAndASecondQuits} interrupts. */
  public static void main(String[] args) {
    var stdin = new Scanner(System.in);
    Strategy strategy =
        decision -> {
          System.err.println("asked");
          return stdin.hasNext() ? null : hurry(decision);
        };
    new RemoteBot("polite", strategy).run();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ctrlCFinishesABotsMatchesAndASecondQuits(boolean twice) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    // A background job ignores SIGINT, and its children inherit that.
    String heedSignal = "$SIG{INT} = 'DEFAULT'; exec @ARGV";
    var command = new ProcessBuilder("perl", "-e", heedSignal, java, "-XX:TieredStopAtLevel=1");
    command.command().add(BotTest.class.getName());
    command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    command.environment().put("BACKNINE_SERVER", server.url);
    command.environment().put("BACKNINE_KEY", client.key);
    Process process = command.start();
    try (var said = new Scanner(process.getErrorStream())) {
      var ctrlC = new ProcessBuilder("sh", "-c", "kill -INT " + process.pid());
      assertNotNull(said.findWithinHorizon("connected", 0));
      var match = client.createMatch(oneHole(bot("polite"), bot("greedy")));
      assertNotNull(said.findWithinHorizon("asked", 0));
      ctrlC.start();
      assertNotNull(said.findWithinHorizon("Ctrl-C again quits", 0));
      if (twice) {
        ctrlC.start();
      } else {
        process.getOutputStream().close();
      }
      assertEquals(twice ? 130 : 0, process.waitFor());
      var reason = match.view().getMatch().getEndReason();
      assertEquals(!twice, reason == EndReason.END_REASON_COMPLETED);
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void aBotThatReadsOnlyTextPlaysAnArena() throws Exception {
    Strategy lastListed = d -> d.parse(d.text().replaceAll("(?s).*[:,]", ""));
    connect(new RemoteBot("reader", lastListed).includeText());
    var arena =
        RunArenaRequest.newBuilder()
            .setRules(Backnine.game("golf-4"))
            .addAllBots(List.of("reader", "greedy"))
            .setMatches(2)
            .setHoles(1)
            .setLogs(true);
    var logs = new AtomicInteger();
    var report = client.runArena(arena, update -> logs.addAndGet(update.getLogsCount()));
    assertEquals(List.of(2, 2), List.of(report.getMatches(), logs.get()));
    assertEquals(0, report.getBots(0).getIllegalMoves());
    assertThrows(BacknineException.NotFound.class, () -> client.runArena(arena.setBots(0, "no")));
  }
}
