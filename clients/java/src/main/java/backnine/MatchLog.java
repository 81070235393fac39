package backnine;

import backnine.v1.*;
import io.grpc.Channel;

/** The record of a match, on the server or in a file. */
public final class MatchLog {
  private final Backnine client;
  private final ReplayServiceGrpc.ReplayServiceBlockingStub service;
  private final LogSource source;

  MatchLog(Backnine client, Channel channel, LogSource source) {
    this.client = client;
    this.service = ReplayServiceGrpc.newBlockingStub(channel);
    this.source = source;
  }

  /** Checks every move, event and shuffle. A log that fails throws nothing: see the answer. */
  public VerifyLogResponse verify() {
    return client.connection.retry(
        () -> service.verifyLog(VerifyLogRequest.newBuilder().setLog(source).build()));
  }

  /** Says what each decision cost. */
  public ReviewMatchResponse review() {
    return client.connection.retry(
        () -> service.reviewMatch(ReviewMatchRequest.newBuilder().setLog(source).build()));
  }

  /** Each event with the table after it, through a spectator's eyes. */
  public Feed<Frame> frames() {
    return frames(GetFramesRequest.newBuilder());
  }

  /** Frames, with the first event, the eyes or the count to fetch at a time as the options say. */
  public Feed<Frame> frames(GetFramesRequest.Builder options) {
    var request =
        GetFramesRequest.newBuilder()
            .setFromSeq(1)
            .setCount(500)
            .mergeFrom(options.build())
            .setLog(source);
    return Feed.paged(
        token -> {
          if (!token.isEmpty()) {
            request.setFromSeq(Integer.parseInt(token));
          }
          var page = client.connection.retry(() -> service.getFrames(request.build()));
          int next = request.getFromSeq() + page.getFramesCount();
          boolean last = page.getFramesCount() == 0 || next > page.getLastSeq();
          return new Feed.Page<>(page.getFramesList(), last ? "" : Integer.toString(next));
        });
  }

  /** Starts a practice match from an event. The request needs the event's number and players. */
  public HostedMatch fork(ForkMatchRequest.Builder fork) {
    var request =
        ForkMatchRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(fork.build())
            .setLog(source)
            .build();
    return new HostedMatch(
        client, client.connection.retry(() -> service.forkMatch(request)).getTickets());
  }
}
