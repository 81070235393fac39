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
  private final Connection connection;
  private final Channel channel;
  private final WatchMatchRequest.Builder request;
  private final Consumer<View> onView;
  private final Backoff backoff;
  private Call<WatchMatchRequest, WatchMatchResponse> call;
  private volatile boolean over;

  Watch(
      Connection connection,
      Channel channel,
      WatchMatchRequest.Builder request,
      Consumer<View> onView) {
    this.connection = connection;
    this.channel = channel;
    this.request = request;
    this.onView = onView;
    this.backoff = new Backoff(connection);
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
      WatchMatchResponse update = stream.readMore();
      backoff.resetTimer();
      request.setAfterSeq(Math.max(request.getAfterSeq(), update.getSeq()));
      onView.accept(update.hasView() ? update.getView() : update.getDecision().getView());
      if (update.getEnded()) {
        close();
      }
      return update;
    } catch (RuntimeException failure) {
      stream.close();
      if (over) {
        return null;
      }
      throw failure;
    }
  }

  private synchronized Call<WatchMatchRequest, WatchMatchResponse> open() {
    if (over) {
      return null;
    }
    if (call == null || call.isClosed()) {
      call =
          new Call<>(
              channel,
              MatchServiceGrpc.getWatchMatchMethod(),
              request.build(),
              connection.deadAfter);
    }
    return call;
  }

  synchronized void close() {
    over = true;
    if (call != null) {
      call.close();
    }
  }
}
