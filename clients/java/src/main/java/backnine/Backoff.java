package backnine;

import backnine.v1.ErrorReason;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.Context;
import io.grpc.StatusRuntimeException;
import java.lang.System.Logger.Level;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;

/** Which failures are retried, and after what pause: see docs/protocol.md#retries. */
final class Backoff {
  private static final long FIRST_PAUSE_MS = 50;
  private static final long LONGEST_PAUSE_MS = 2000;

  private final Connection connection;
  private boolean failing;
  private long beganNanos;
  private long attemptStartNanos = System.nanoTime();
  private long ceilingMs;

  Backoff(Connection connection) {
    this.connection = connection;
  }

  /** Gives a stream that works again the whole time for retries at its next failure. */
  void resetTimer() {
    failing = false;
  }

  /** Pauses before another attempt, or throws if there should be none. */
  void pauseOrThrow(StatusRuntimeException cause) {
    if (Thread.currentThread().isInterrupted()) {
      throw Connection.interrupted();
    }
    if (connection.isClosed()) {
      throw new CancellationException("the client was closed");
    }
    var failure = BacknineException.from(cause);
    if (!isRetryable(failure) || Context.current().isCancelled()) {
      throw failure;
    }
    if (!failing) {
      failing = true;
      beganNanos = System.nanoTime();
      if (connection.retryFor.toMillis() > 0) {
        Connection.LOG.log(
            Level.WARNING,
            "retrying "
                + connection.address
                + " for up to "
                + retryTime()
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
                  + retryTime()
                  + ": "
                  + failure.getMessage(),
              cause);
    }
    pause(leftMs);
  }

  /** The longest that the next pause may be. The ceiling is 0 at first. */
  static long nextCeilingMs(long ceilingMs, long attemptMs) {
    return attemptMs > LONGEST_PAUSE_MS
        ? FIRST_PAUSE_MS
        : Math.min(Math.max(2 * ceilingMs, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
  }

  private void pause(long leftMs) {
    ceilingMs = nextCeilingMs(ceilingMs, millisSince(attemptStartNanos));
    // Calls fail at once while gRPC connects again, so it does that during the pause.
    connection.reconnectNow();
    try {
      Thread.sleep(
          Math.min(leftMs, ThreadLocalRandom.current().nextLong(ceilingMs / 2, ceilingMs)));
    } catch (InterruptedException cause) {
      throw Connection.interrupted();
    }
    attemptStartNanos = System.nanoTime();
  }

  private static boolean isRetryable(BacknineException failure) {
    return switch (failure.code()) {
      case UNAVAILABLE -> !isPermanent(failure);
      case UNKNOWN, INTERNAL, CANCELLED -> !failure.hasReason && !isPermanent(failure);
      default -> failure.reason() == ErrorReason.ERROR_REASON_RATE_LIMITED;
    };
  }

  /** grpc-java gives these failures the codes of a dropped connection. */
  private static boolean isPermanent(Throwable failure) {
    return failure != null
        && (failure instanceof CertificateException
            || failure instanceof InvalidProtocolBufferException
            || failure.getClass().getSimpleName().equals("NotSslRecordException")
            || isPermanent(failure.getCause()));
  }

  private String retryTime() {
    return connection.retryFor.toMillis() / 1000.0 + " s";
  }

  private static long millisSince(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos).toMillis();
  }
}
