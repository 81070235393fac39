package backnine;

import io.grpc.Context;
import io.grpc.StatusRuntimeException;
import java.lang.System.Logger.Level;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;

/** A run of failures with no word from the server in between: which pass, and how long to wait. */
final class Outage {
  private static final long FIRST_PAUSE_MS = 50;
  private static final long LONGEST_PAUSE_MS = 2000;

  private final Connection connection;
  private boolean running;
  private long beganNanos;
  private long lastPausedNanos = System.nanoTime();
  private long pauseMs;

  Outage(Connection connection) {
    this.connection = connection;
  }

  /** Gives a stream that works again its whole time for retries back. */
  void end() {
    running = false;
  }

  /** Pauses before another attempt, or throws if there should be none. */
  void waitOut(StatusRuntimeException cause) {
    if (Thread.currentThread().isInterrupted()) {
      throw Connection.interrupted();
    }
    if (connection.isClosed()) {
      throw new CancellationException("the client was closed");
    }
    var failure = BacknineException.from(cause);
    if (!passes(failure) || Context.current().isCancelled()) {
      throw failure;
    }
    if (!running) {
      running = true;
      beganNanos = System.nanoTime();
      if (connection.retryFor.toMillis() > 0) {
        Connection.LOG.log(
            Level.WARNING,
            "retrying "
                + connection.address
                + " for up to "
                + allowance()
                + ": "
                + failure.getMessage());
      }
    }
    long leftMs = connection.retryFor.toMillis() - millisSince(beganNanos);
    if (leftMs <= 0) {
      throw failure instanceof BacknineException.LimitReached
          ? failure
          : BacknineException.unavailable(
              "gave up on the server at "
                  + connection.address
                  + " after "
                  + allowance()
                  + ": "
                  + failure.getMessage(),
              cause);
    }
    pause(leftMs);
  }

  private void pause(long leftMs) {
    // A stream that dies as soon as it opens keeps backing off.
    boolean lasted = millisSince(lastPausedNanos) > LONGEST_PAUSE_MS;
    pauseMs =
        lasted ? FIRST_PAUSE_MS : Math.min(Math.max(2 * pauseMs, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    // Calls fail at once while gRPC connects again, so it does that during the pause.
    connection.reconnectNow();
    try {
      Thread.sleep(Math.min(leftMs, ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs)));
    } catch (InterruptedException cause) {
      throw Connection.interrupted();
    }
    lastPausedNanos = System.nanoTime();
  }

  /** With no reason, a failure is grpc-java's own, and a cut connection has any of four codes. */
  private static boolean passes(BacknineException failure) {
    return switch (failure.reason()) {
      case ERROR_REASON_UNAVAILABLE, ERROR_REASON_RATE_LIMITED -> true;
      case ERROR_REASON_UNSPECIFIED ->
          switch (failure.code()) {
            case UNAVAILABLE, UNKNOWN, INTERNAL, CANCELLED -> !isTlsMismatch(failure);
            default -> false;
          };
      default -> false;
    };
  }

  private static boolean isTlsMismatch(Throwable failure) {
    return failure != null
        && (failure instanceof CertificateException
            || failure.getClass().getSimpleName().equals("NotSslRecordException")
            || isTlsMismatch(failure.getCause()));
  }

  private String allowance() {
    return connection.retryFor.toMillis() / 1000.0 + " s";
  }

  private static long millisSince(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos).toMillis();
  }
}
