package backnine;

import backnine.v1.*;
import io.grpc.Channel;
import java.io.ByteArrayOutputStream;

/** The record of a match, on the server or in a file. */
public final class Log {
  private final Client client;
  private final String bearer;
  private final Channel channel;
  private final ReplayServiceGrpc.ReplayServiceBlockingStub service;
  private final LogSource source;

  Log(Client client, String bearer, LogSource source) {
    this.client = client;
    this.bearer = bearer;
    this.channel = client.connection.as(bearer, source.getMatchId());
    this.service = ReplayServiceGrpc.newBlockingStub(channel);
    this.source = source;
  }

  /** Gets the log file. */
  public byte[] export() {
    if (source.hasFile()) {
      return source.getFile().toByteArray();
    }
    var method = ReplayServiceGrpc.getExportLogMethod();
    var request = ExportLogRequest.newBuilder().setMatchId(source.getMatchId()).build();
    return client.connection.retry(
        () -> {
          var file = new ByteArrayOutputStream();
          try (var call = new Call<>(channel, method, request, client.connection.deadAfter)) {
            for (var piece = call.read(); piece != null; piece = call.read()) {
              file.writeBytes(piece.getData().toByteArray());
            }
          }
          return file.toByteArray();
        });
  }

  /** Checks every move, event and shuffle. A log that fails throws nothing: see the answer. */
  public VerifyLogResponse verify() {
    return client.connection.retry(
        () -> service.verifyLog(VerifyLogRequest.newBuilder().setLog(source).build()));
  }

  /** Says what each decision cost. */
  public ReviewMatchResponse review() {
    return review(ReviewMatchRequest.newBuilder());
  }

  /** Says what each of one seat's decisions cost. */
  public ReviewMatchResponse review(int seat) {
    return review(ReviewMatchRequest.newBuilder().setSeat(seat));
  }

  private ReviewMatchResponse review(ReviewMatchRequest.Builder request) {
    return client.connection.retry(() -> service.reviewMatch(request.setLog(source).build()));
  }

  /** Each event with the table after it, as a spectator saw them. */
  public Feed<Frame> frames() {
    return frames(GetFramesRequest.newBuilder());
  }

  /** Frames, with the first event, the viewer and the count that the options say; 0 means all. */
  public Feed<Frame> frames(GetFramesRequest.Builder options) {
    // The server sends as many as it will in one answer, however many are asked for.
    var request =
        GetFramesRequest.newBuilder()
            .setFromSeq(1)
            .setCount(Integer.MAX_VALUE)
            .mergeFrom(options.build())
            .setLog(source);
    return new Feed<>(
        () -> {
          if (request.getCount() == 0) {
            return null;
          }
          var page = client.connection.retry(() -> service.getFrames(request.build()));
          int count = page.getFramesCount();
          request.setFromSeq(request.getFromSeq() + count);
          boolean last = count == 0 || request.getFromSeq() > page.getLastSeq();
          request.setCount(last ? 0 : request.getCount() - count);
          return page.getFramesList();
        },
        () -> {});
  }

  /** Starts a practice match from an event. The request needs the event's number and players. */
  public HostedMatch fork(ForkMatchRequest.Builder fork) {
    var request =
        ForkMatchRequest.newBuilder()
            .setRequestId(Secrets.fresh())
            .mergeFrom(fork.build())
            .setLog(source)
            .build();
    try {
      return new HostedMatch(
          client, client.connection.retry(() -> service.forkMatch(request)).getTickets());
    } catch (BacknineException.Denied denied) {
      if (bearer.equals(client.key)) {
        throw denied;
      }
      // A call has one bearer. Where only a key may create, the token fetches the log first.
      return client.log(export()).fork(fork);
    }
  }
}
