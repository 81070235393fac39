package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** One run of a bot. The caller's thread reads and reconnects, and a pool runs the bot's code. */
final class BotStream {
  private record SeatId(String match, int seat) {}

  private final RemoteBot bot;
  private final Connection connection;
  private final Channel channel;
  private final ExecutorService pool;
  private final Backoff backoff;
  // Kept apart from the stream's failures, so that a fault in the bot is never taken for an outage.
  private final AtomicReference<Throwable> fault = new AtomicReference<>();
  private volatile Call<PlayRequest, PlayResponse> current;

  BotStream(RemoteBot bot, Connection connection, Channel channel) {
    this.bot = bot;
    this.connection = connection;
    this.channel = channel;
    this.backoff = new Backoff(connection);
    this.pool =
        Executors.newFixedThreadPool(
            bot.workers,
            task -> {
              var thread = new Thread(task, "backnine-bot");
              thread.setDaemon(true);
              return thread;
            });
  }

  void run() {
    try {
      connection.retry(backoff, this::play);
    } catch (CancellationException stopped) {
      if (!connection.isClosed()) {
        throw stopped;
      }
    } finally {
      finishTasks();
    }
    if (fault.get() instanceof RuntimeException thrown) {
      throw thrown;
    } else if (fault.get() instanceof Error thrown) {
      throw thrown;
    } else if (fault.get() != null) {
      throw new IllegalStateException("the bot failed", fault.get());
    }
  }

  /** Serves one stream. It returns only after a fault in the bot. */
  private Void play() {
    var hello = PlayRequest.newBuilder().setHello(bot.hello).build();
    try (var call =
        new Call<>(channel, BotServiceGrpc.getPlayMethod(), hello, connection.deadAfter)) {
      current = call;
      var answers = new AnswerBatcher(call);
      var rules = new HashMap<SeatId, Rules>();
      // At most one decision a seat, so that a slow bot spends no time on those that are over.
      var backlog = new ConcurrentHashMap<SeatId, OpenDecision>();
      while (fault.get() == null) {
        PlayResponse message = call.readMore();
        backoff.resetTimer();
        read(message, call, answers, rules, backlog);
      }
    } catch (RuntimeException failure) {
      if (fault.get() == null) {
        throw failure;
      }
    }
    return null;
  }

  private void read(
      PlayResponse message,
      Call<PlayRequest, PlayResponse> call,
      AnswerBatcher answers,
      Map<SeatId, Rules> rules,
      Map<SeatId, OpenDecision> backlog) {
    if (message.getWelcome()) {
      Connection.LOG.log(
          Level.INFO, "bot " + bot.hello.getName() + " connected to " + connection.address);
      submit(bot.onReady);
    }
    for (Seating seating : message.getSeatingsList()) {
      rules.put(new SeatId(seating.getMatchId(), seating.getSeat()), seating.getRules());
      if (seating.getAwaited()) {
        var acceptance =
            Acceptance.newBuilder()
                .setMatchId(seating.getMatchId())
                .setSeat(seating.getSeat())
                .setNonce(Secrets.nonce());
        call.send(PlayRequest.newBuilder().addAcceptances(acceptance).build());
      }
    }
    for (Refusal refusal : message.getRefusalsList()) {
      submit(() -> bot.onRefusal.accept(refusal));
    }
    answers.expect(message.getDecisionsCount());
    for (BotDecision asked : message.getDecisionsList()) {
      var seat = new SeatId(asked.getMatchId(), asked.getDecision().getSeat());
      OpenDecision earlier = backlog.remove(seat);
      backlog.put(seat, new OpenDecision(withEventsOf(earlier, asked), rules.get(seat)));
      submit(
          () -> {
            // The latest, so that a seat keeps its position in the queue and no seat starves.
            // If this stream is gone, the next one asks again.
            OpenDecision decision = call.isClosed() ? null : backlog.remove(seat);
            if (decision != null) {
              answers.add(decision, decision.ask(bot.strategy));
            } else {
              answers.skip();
            }
          });
    }
    for (Outcome outcome : message.getOutcomesList()) {
      if (outcome.hasMatchEnded()) {
        var seat = new SeatId(outcome.getMatchId(), outcome.getSeat());
        rules.remove(seat);
        backlog.remove(seat);
      }
      submit(() -> bot.onOutcome.accept(outcome));
    }
  }

  /** If an earlier decision still waited, it has timed out, and only its events are kept. */
  private static BotDecision withEventsOf(OpenDecision earlier, BotDecision asked) {
    return earlier == null
        ? asked
        : BotDecision.newBuilder().addAllEvents(earlier.events()).mergeFrom(asked).build();
  }

  private void submit(Runnable task) {
    pool.execute(
        () -> {
          try {
            if (fault.get() == null) {
              task.run();
            }
          } catch (Throwable thrown) {
            fault.compareAndSet(null, thrown);
            current.close();
          }
        });
  }

  /** Runs the queued listeners, so that none of the bot's code runs after the bot ends. */
  private void finishTasks() {
    pool.shutdown();
    try {
      pool.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    } catch (InterruptedException cause) {
      pool.shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
