package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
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

  /** A seat whose match the bot has not seen end. */
  private final class HeldSeat {
    final Seating seating;
    // The last hole whose outcome the bot has had.
    int hole;
    private Boolean accepted;

    HeldSeat(Seating seating) {
      this.seating = seating;
    }

    synchronized boolean accepted() {
      if (accepted == null) {
        accepted = bot.accept == null || bot.accept.test(seating);
      }
      return accepted;
    }
  }

  private static final int MAX_KNOWN_SEATS = 1024;
  private static final PlayRequest DRAIN = PlayRequest.newBuilder().setDrain(true).build();

  private final RemoteBot bot;
  private final Connection connection;
  private final Channel channel;
  private final ExecutorService pool;
  private final Backoff backoff;
  // Kept apart from the stream's failures, so that a fault in the bot is never taken for an outage.
  private final AtomicReference<Throwable> fault = new AtomicReference<>();
  private volatile Call<PlayRequest, PlayResponse> current;
  private volatile boolean draining;
  // Outlasts each stream. Only the reader uses it.
  private final Map<SeatId, HeldSeat> held = new LinkedHashMap<>();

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
    Runnable drain = this::drain;
    if (bot.drainWhen == null) {
      CtrlC.add(drain);
    } else {
      bot.drainWhen.whenComplete((result, failure) -> drain());
    }
    try {
      connection.retry(backoff, this::play);
    } catch (CancellationException stopped) {
      if (!connection.isClosed()) {
        throw stopped;
      }
    } finally {
      CtrlC.remove(drain);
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

  private void drain() {
    draining = true;
    var call = current;
    if (call != null) {
      call.send(DRAIN);
    }
  }

  private PlayRequest hello() {
    var hello = bot.hello.clone();
    held.entrySet().stream()
        .skip(Math.max(held.size() - MAX_KNOWN_SEATS, 0))
        .forEach(
            known ->
                hello
                    .addKnownSeatsBuilder()
                    .setMatchId(known.getKey().match())
                    .setSeat(known.getKey().seat())
                    .setHole(known.getValue().hole));
    return PlayRequest.newBuilder().setHello(hello).build();
  }

  /** Serves one stream. It returns only after a fault in the bot, or once it has drained. */
  private Void play() {
    if (isDone()) {
      return null;
    }
    try (var call =
        new Call<>(channel, BotServiceGrpc.getPlayMethod(), hello(), connection.deadAfter)) {
      current = call;
      if (draining) {
        drain();
      }
      var answers = new AnswerBatcher(call);
      // At most one decision a seat, so that a slow bot spends no time on those that are over.
      var backlog = new ConcurrentHashMap<SeatId, OpenDecision>();
      while (fault.get() == null) {
        PlayResponse message = call.read();
        if (message == null && draining) {
          break;
        } else if (message == null) {
          throw Call.endedEarly();
        }
        backoff.resetTimer();
        read(message, call, answers, backlog);
      }
    } catch (RuntimeException failure) {
      if (fault.get() == null && !isDone() && !(draining && isReplaced(failure))) {
        throw failure;
      }
    }
    return null;
  }

  /** A bot that drains connects again only for the seats that it still has. */
  private boolean isDone() {
    return draining && held.isEmpty();
  }

  private static boolean isReplaced(RuntimeException failure) {
    return BacknineException.from(failure) instanceof BacknineException.StreamReplaced;
  }

  private void read(
      PlayResponse message,
      Call<PlayRequest, PlayResponse> call,
      AnswerBatcher answers,
      Map<SeatId, OpenDecision> backlog) {
    if (message.getWelcome()) {
      Connection.LOG.log(
          Level.INFO, "bot " + bot.hello.getName() + " connected to " + connection.address);
      submit(bot.onReady);
    }
    for (Seating seating : message.getSeatingsList()) {
      var id = new SeatId(seating.getMatchId(), seating.getSeat());
      HeldSeat seat = held.computeIfAbsent(id, unused -> new HeldSeat(seating));
      Runnable respond = () -> respond(call, seating, seat.accepted());
      // Only the bot's own code has to wait for a worker.
      if (bot.accept == null) {
        respond.run();
      } else {
        submit(respond);
      }
    }
    for (Refusal refusal : message.getRefusalsList()) {
      submit(() -> bot.onRefusal.accept(refusal));
    }
    answers.expect(message.getDecisionsCount());
    for (BotDecision asked : message.getDecisionsList()) {
      var seat = new SeatId(asked.getMatchId(), asked.getDecision().getSeat());
      HeldSeat own = held.get(seat);
      OpenDecision earlier = backlog.remove(seat);
      backlog.put(seat, new OpenDecision(withEventsOf(earlier, asked), own.seating.getRules()));
      submit(
          () -> {
            // The latest, so that a seat keeps its position in the queue and no seat starves.
            // If this stream is gone, the next one asks again.
            OpenDecision decision = call.isClosed() ? null : backlog.remove(seat);
            if (decision != null && own.accepted()) {
              answers.add(decision, decision.ask(bot.strategy));
            } else {
              answers.skip();
            }
          });
    }
    for (Outcome outcome : message.getOutcomesList()) {
      var seat = new SeatId(outcome.getMatchId(), outcome.getSeat());
      if (!outcome.hasHoleScored()) {
        held.remove(seat);
        backlog.remove(seat);
      } else if (held.containsKey(seat)) {
        held.get(seat).hole = outcome.getHoleScored().getHole();
      }
      submit(() -> bot.onOutcome.accept(outcome));
    }
  }

  private static void respond(
      Call<PlayRequest, PlayResponse> call, Seating seating, boolean accepted) {
    var reply = PlayRequest.newBuilder();
    if (!accepted) {
      reply.addDeclinesBuilder().setMatchId(seating.getMatchId()).setSeat(seating.getSeat());
    } else if (seating.getAwaited()) {
      reply
          .addAcceptancesBuilder()
          .setMatchId(seating.getMatchId())
          .setSeat(seating.getSeat())
          .setNonce(Secrets.nonce());
    } else {
      return;
    }
    call.send(reply.build());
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
