package backnine;

import backnine.v1.*;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.Status;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** A match on the server, as one token or key may see it. */
public sealed class RemoteMatch permits HostedMatch, Seat {
  final Backnine client;
  final String bearer;
  private final String id;
  private final Channel channel;

  RemoteMatch(Backnine client, String id, String bearer) {
    this.client = client;
    this.id = id;
    this.bearer = bearer;
    this.channel = client.connection.as(bearer);
  }

  /** The match's id. */
  public String id() {
    return id;
  }

  /** Gets the match, its table and its scorecard. */
  public GetViewResponse view() {
    return call(service -> service.getView(GetViewRequest.newBuilder().setMatchId(id).build()));
  }

  /** Takes the first open seat, and adds a random nonce to the deal. */
  public Seat join(String name) {
    return join(JoinMatchRequest.newBuilder().setName(name));
  }

  /** Takes a chosen open seat, and adds a random nonce to the deal. */
  public Seat join(String name, int seat) {
    return join(JoinMatchRequest.newBuilder().setName(name).setSeat(seat));
  }

  private Seat join(JoinMatchRequest.Builder request) {
    ByteString commitment = null;
    try {
      commitment = view().getMatch().getCommitment();
    } catch (BacknineException.Denied hidden) {
      // A caller may be allowed to join a match that it may not yet see.
    }
    return Seat.take(client.match(id, checkIn(request)), commitment);
  }

  /** Every event of the match, from its first to its last. */
  public Feed<SeenEvent> events() {
    return updates(0, false).feed(WatchMatchResponse::getEventsList);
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
    try (var events = updates(afterSeq, false).feed(WatchMatchResponse::getEventsList)) {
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

  /** Removes a match that is over. It is for the host. A match that is already gone is no error. */
  public void delete() {
    try {
      call(service -> service.deleteMatch(DeleteMatchRequest.newBuilder().setMatchId(id).build()));
    } catch (BacknineException.NotFound gone) {
      // A retry cannot tell who removed it.
    }
  }

  /**
   * Refers to the match's log. The server yields it once the match is over, or at any time to the
   * host of a practice match.
   */
  public MatchLog log() {
    return new MatchLog(client, channel, LogSource.newBuilder().setMatchId(id).build());
  }

  /** Gets the match's log file. */
  public byte[] export() {
    var request = ExportLogRequest.newBuilder().setMatchId(id).build();
    return client.connection.retry(
        () -> {
          var file = new ByteArrayOutputStream();
          try (var call =
              new Call<>(
                  channel,
                  ReplayServiceGrpc.getExportLogMethod(),
                  request,
                  client.connection.deadAfter)) {
            for (var piece = call.read(); piece != null; piece = call.read()) {
              file.writeBytes(piece.getData().toByteArray());
            }
          }
          return file.toByteArray();
        });
  }

  /** The channel for generated stubs. Its calls carry this match's token, and are not retried. */
  public Channel channel() {
    return channel;
  }

  /** Joins, and gives the seat's token. */
  String checkIn(JoinMatchRequest.Builder join) {
    var request =
        join.setMatchId(id).setRequestId(Secrets.fresh()).setNonce(Secrets.nonce()).build();
    return call(service -> service.joinMatch(request)).getSeatToken();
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
