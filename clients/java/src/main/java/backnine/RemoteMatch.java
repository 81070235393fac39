package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import io.grpc.Status;
import java.time.Duration;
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
  volatile boolean includeText;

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

  /** Says whether views, events and decisions come with text from now on. */
  public void includeText(boolean include) {
    includeText = include;
  }

  /** Gets the match, its table and its scorecard. */
  public GetViewResponse view() {
    var request = GetViewRequest.newBuilder().setMatchId(id).setIncludeText(includeText).build();
    var now = call(service -> service.getView(request));
    saw(now.getView());
    return now;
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

  /** Deals now, and drops the seats that are still awaited. It is for the host. */
  public void start() {
    start("");
  }

  /** Deals now, with a bot in each seat that is still awaited. It is for the host. */
  public void start(String fillWith) {
    var request = StartMatchRequest.newBuilder().setMatchId(id).setFillWith(fillWith).build();
    call(service -> service.startMatch(request));
  }

  /**
   * Changes who plays a seat, by default the token's own. A bot stands in until it is given back.
   *
   * @return for a reserved player, a new token for {@link Client#join}; the old one stops working
   */
  public String setSeat(SetSeatRequest.Builder change) {
    var request =
        SetSeatRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(change.build())
            .setMatchId(id)
            .build();
    return call(service -> service.setSeat(request)).getSeatToken();
  }

  /** Stops the clocks. It is for the host. */
  public void pause() {
    setClock(SetClockRequest.newBuilder().setPause(true));
  }

  /** Starts the clocks again. It is for the host. */
  public void resume() {
    setClock(SetClockRequest.newBuilder().setResume(true));
  }

  /** Adds to every seat's bank. It is for the host. */
  public void addTime(Duration time) {
    addTime(AddedTime.newBuilder(), time);
  }

  /** Adds to one seat's bank. It is for the host. */
  public void addTime(int seat, Duration time) {
    addTime(AddedTime.newBuilder().setSeat(seat), time);
  }

  private void addTime(AddedTime.Builder added, Duration time) {
    setClock(SetClockRequest.newBuilder().setAdd(added.setMs(Client.millis(time))));
  }

  private void setClock(SetClockRequest.Builder change) {
    var request = change.setMatchId(id).setRequestId(Secrets.fresh()).build();
    call(service -> service.setClock(request));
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
   * host of a practice match. Any host may read a spectator's frames while the match runs.
   */
  public Log log() {
    return new Log(client, bearer, LogSource.newBuilder().setMatchId(id).build());
  }

  /** The channel for generated stubs. Its calls carry this match's token, and are not retried. */
  public Channel channel() {
    return channel;
  }

  private Watch updates(int afterSeq, boolean includeView) {
    return updates(afterSeq, includeView, this::watchByCall);
  }

  Watch.Attempt watchByCall(WatchMatchRequest request) {
    return Watch.byCall(client.connection, channel, request);
  }

  Watch updates(
      int afterSeq, boolean includeView, Function<WatchMatchRequest, Watch.Attempt> opener) {
    var request =
        WatchMatchRequest.newBuilder()
            .setMatchId(id)
            .setAfterSeq(afterSeq)
            .setIncludeView(includeView)
            .setIncludeText(includeText);
    return new Watch(client.connection, opener, request, this::saw);
  }

  /** Lets a seat follow its number. */
  void saw(View view) {}

  <T> T call(Function<MatchServiceGrpc.MatchServiceBlockingStub, T> method) {
    return client.connection.retry(() -> method.apply(MatchServiceGrpc.newBlockingStub(channel)));
  }
}
