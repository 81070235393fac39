package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A seat's watch and moves on one PlayMatches stream: see docs/protocol.md#one-stream. It is one
 * attempt at the watch. Whoever waits for an answer holds the lock and reads, and a move keeps the
 * updates that it meets for the watch.
 */
final class SeatStream implements Watch.Attempt {
  private static final int WATCH_ID = 0;
  // How long no seat opens a stream, after one was silent at first.
  private static final Duration CALLS_ONLY = Duration.ofMinutes(5);

  private final Connection connection;
  private final Channel channel;
  private final WatchMatchRequest request;
  private final Call<PlayMatchesRequest, PlayMatchesResponse> stream;
  private final Lock lock = new ReentrantLock();
  private final Queue<PlayMatchesResponse> backlog = new ArrayDeque<>();
  private int lastId = WATCH_ID;
  private StatusRuntimeException broken;
  private volatile boolean answered;
  // Takes the stream's place if that gives no first update.
  private volatile Watch.Attempt fallback;
  private boolean closed;

  SeatStream(Connection connection, Channel channel, WatchMatchRequest request) {
    this.connection = connection;
    this.channel = channel;
    this.request = request;
    var watch = PlayMatchesRequest.newBuilder().setCallId(WATCH_ID).setWatch(request).build();
    stream =
        new Call<>(channel, MatchServiceGrpc.getPlayMatchesMethod(), watch, connection.deadAfter);
  }

  /** Whether a seat should try a stream now. */
  static boolean isWorthTrying(Connection connection) {
    return System.nanoTime() - connection.callsUntilNanos >= 0;
  }

  @Override
  public WatchMatchResponse next() {
    if (!answered && fallback == null) {
      WatchMatchResponse first = firstUpdate();
      if (first != null) {
        finishIfLast(first);
        answered = true;
        return first;
      }
      fallBack();
    }
    if (fallback != null) {
      return fallback.next();
    }
    lock.lock();
    try {
      while (backlog.isEmpty()) {
        if (read() == null) {
          throw broken;
        }
      }
      return finishIfLast(checked(backlog.remove()).getUpdate());
    } finally {
      lock.unlock();
    }
  }

  /** Null if the stream is busy or gives no answer. The move must then go as a call. */
  SubmitMoveResponse move(SubmitMoveRequest move) {
    if (!answered || stream.isClosed() || !lock.tryLock()) {
      return null;
    }
    try {
      stream.send(PlayMatchesRequest.newBuilder().setCallId(++lastId).setMove(move).build());
      long start = System.nanoTime();
      for (var answer = read(); answer != null; answer = read()) {
        if (answer.getCallId() == lastId) {
          return checked(answer).getMoved();
        }
        if (System.nanoTime() - start > connection.deadAfter.toNanos()) {
          breakOff(Status.UNAVAILABLE.withDescription("a move got no answer"));
        }
      }
      return null;
    } finally {
      lock.unlock();
    }
  }

  private WatchMatchResponse firstUpdate() {
    long start = System.nanoTime();
    var first = readBriefly();
    long now = System.nanoTime();
    if (first != null && first.hasUpdate()) {
      connection.callsUntilNanos = now;
      return first.getUpdate();
    }
    // A refusal is quick, so only silence is worth remembering.
    if (now - start >= connection.firstUpdateWait.toNanos()) {
      connection.callsUntilNanos = now + CALLS_ONLY.toNanos();
    }
    return null;
  }

  private synchronized void fallBack() {
    stream.close();
    if (closed) {
      throw Status.CANCELLED.withDescription("the client closed the stream").asRuntimeException();
    }
    fallback = Watch.byCall(connection, channel, request);
  }

  /** The next answer, which is also kept if it is the watch's. Null once the stream is broken. */
  private PlayMatchesResponse read() {
    if (broken != null) {
      return null;
    }
    try {
      var answer = stream.readMore();
      if (answer.getCallId() == WATCH_ID) {
        backlog.add(answer);
      }
      return answer;
    } catch (StatusRuntimeException failure) {
      // Whatever ends a whole stream is retried: it says nothing about the calls on it.
      breakOff(Status.UNAVAILABLE.withDescription(failure.getMessage()));
      return null;
    }
  }

  private PlayMatchesResponse readBriefly() {
    try {
      return stream.read(connection.firstUpdateWait);
    } catch (StatusRuntimeException failure) {
      return null;
    }
  }

  private void breakOff(Status cause) {
    broken = cause.asRuntimeException();
    stream.close();
  }

  /** Lets the server end the stream, which it would otherwise count as cancelled. */
  private WatchMatchResponse finishIfLast(WatchMatchResponse update) {
    if (update.getEnded() && broken == null) {
      stream.halfClose();
      readBriefly();
      breakOff(Status.UNAVAILABLE.withDescription("the match is over"));
    }
    return update;
  }

  private static PlayMatchesResponse checked(PlayMatchesResponse answer) {
    if (answer.hasFailure()) {
      throw BacknineException.statusOf(answer.getFailure());
    }
    return answer;
  }

  @Override
  public synchronized void close() {
    closed = true;
    stream.close();
    if (fallback != null) {
      fallback.close();
    }
  }
}
