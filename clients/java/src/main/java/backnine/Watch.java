package backnine;

import backnine.v1.MatchServiceGrpc;
import backnine.v1.View;
import backnine.v1.WatchMatchRequest;
import backnine.v1.WatchMatchResponse;
import io.grpc.Channel;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Follows a match across dropped connections, by its cursor. */
final class Watch {
  /** One stream of updates. One thread reads it, and any may close it. */
  interface Attempt {
    WatchMatchResponse next();

    void close();
  }

  private final Connection connection;
  private final Function<WatchMatchRequest, Attempt> opener;
  private final WatchMatchRequest.Builder request;
  private final Consumer<View> onView;
  private final Backoff backoff;
  private Attempt attempt;
  private volatile boolean over;

  Watch(
      Connection connection,
      Function<WatchMatchRequest, Attempt> opener,
      WatchMatchRequest.Builder request,
      Consumer<View> onView) {
    this.connection = connection;
    this.opener = opener;
    this.request = request;
    this.onView = onView;
    this.backoff = new Backoff(connection);
  }

  /** An attempt that is a WatchMatch call. */
  static Attempt byCall(Connection connection, Channel channel, WatchMatchRequest request) {
    var call =
        new Call<>(channel, MatchServiceGrpc.getWatchMatchMethod(), request, connection.deadAfter);
    return new Attempt() {
      @Override
      public WatchMatchResponse next() {
        return call.readMore();
      }

      @Override
      public void close() {
        call.close();
      }
    };
  }

  /** Makes items of every update, heartbeats too. */
  <T> Feed<T> feed(Function<WatchMatchResponse, List<T>> items) {
    return new Feed<>(
        () -> {
          WatchMatchResponse update = next();
          return update == null ? null : items.apply(update);
        },
        this::close);
  }

  /** The next update, or null at the end. */
  WatchMatchResponse next() {
    return over ? null : connection.retry(backoff, this::read);
  }

  private WatchMatchResponse read() {
    var stream = open();
    if (stream == null) {
      return null;
    }
    try {
      WatchMatchResponse update = stream.next();
      backoff.resetTimer();
      request.setAfterSeq(Math.max(request.getAfterSeq(), update.getSeq()));
      onView.accept(update.hasView() ? update.getView() : update.getDecision().getView());
      if (update.getEnded()) {
        close();
      }
      return update;
    } catch (RuntimeException failure) {
      closeAttempt();
      if (over) {
        return null;
      }
      throw failure;
    }
  }

  private synchronized Attempt open() {
    if (attempt == null && !over) {
      attempt = opener.apply(request.build());
    }
    return attempt;
  }

  private synchronized void closeAttempt() {
    if (attempt != null) {
      attempt.close();
      attempt = null;
    }
  }

  synchronized void close() {
    over = true;
    closeAttempt();
  }
}
