package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** A match on the server, as one token or key may see it. */
public sealed class RemoteMatch permits HostedMatch, Seat {
  final Client client;
  final String bearer;
  private final String id;
  private final Channel channel;

  RemoteMatch(Client client, String id, String bearer) {
    this.client = client;
    this.id = id;
    this.bearer = bearer;
    this.channel = client.connection.as(bearer, id);
  }

  /** The match's id. */
  public String matchId() {
    return id;
  }

  /** Gets the match, its table and its scorecard. */
  public GetViewResponse view() {
    return call(service -> service.getView(GetViewRequest.newBuilder().setMatchId(id).build()));
  }

  /** Every event of the match, from its first to its last. */
  public Feed<SeenEvent> events() {
    return events(0);
  }

  /** The events after a number, until the match ends. */
  public Feed<SeenEvent> events(int afterSeq) {
    return updates(afterSeq, false).feed(WatchMatchResponse::getEventsList);
  }

  /**
   * The events after a number (0 for all) in updates, until the match ends. No event is missed or
   * repeated. An update has the table too, unless more events are waiting.
   */
  public Feed<WatchMatchResponse> watch(int afterSeq) {
    var first = new AtomicBoolean(true);
    return updates(afterSeq, true)
        .feed(
            update ->
                first.getAndSet(false) || update.getEventsCount() > 0 || update.getEnded()
                    ? List.of(update)
                    : List.of());
  }

  /** Waits for the match to end, and says how it did. */
  public MatchEnded result() {
    // One event back, as the last one may be the end.
    int afterSeq = Math.max(view().getView().getSeq() - 1, 0);
    try (var events = events(afterSeq)) {
      for (SeenEvent event : events) {
        if (event.hasMatchEnded()) {
          return event.getMatchEnded();
        }
      }
    }
    throw BacknineException.of(
        Status.INTERNAL.withDescription("match " + id + " ended with no result"),
        ErrorReason.ERROR_REASON_INTERNAL);
  }

  /** Ends the match with no winner. It is for the host. */
  public void abort() {
    call(service -> service.abortMatch(AbortMatchRequest.newBuilder().setMatchId(id).build()));
  }

  /** Removes a match that is over. It is for the host. */
  public void delete() {
    var request = DeleteMatchRequest.newBuilder().setMatchId(id).build();
    var attempts = new AtomicInteger();
    try {
      call(
          service -> {
            attempts.incrementAndGet();
            return service.deleteMatch(request);
          });
    } catch (BacknineException.NotFound gone) {
      // The attempt whose answer was lost may be the one that removed it.
      if (attempts.get() == 1) {
        throw gone;
      }
    }
  }

  /**
   * Refers to the match's log. The server yields it once the match is over, or at any time to the
   * host of a practice match.
   */
  public Log log() {
    return new Log(client, bearer, LogSource.newBuilder().setMatchId(id).build());
  }

  /** The channel for generated stubs. Its calls carry this match's token, and are not retried. */
  public Channel channel() {
    return channel;
  }

  Watch updates(int afterSeq, boolean includeView) {
    var request =
        WatchMatchRequest.newBuilder()
            .setMatchId(id)
            .setAfterSeq(afterSeq)
            .setIncludeView(includeView);
    return new Watch(client.connection, channel, request);
  }

  <T> T call(Function<MatchServiceGrpc.MatchServiceBlockingStub, T> method) {
    return client.connection.retry(() -> method.apply(MatchServiceGrpc.newBlockingStub(channel)));
  }
}
