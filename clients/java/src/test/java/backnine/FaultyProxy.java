package backnine;

import backnine.v1.*;
import io.grpc.Context;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Passes on what one seat needs, with the fault of a shared case, or with one failure. */
final class FaultyProxy extends MatchServiceGrpc.MatchServiceImplBase
    implements ServerInterceptor, AutoCloseable {
  // The match header of each PlayMatches, the moves on them, and the moves that came as calls.
  final List<String> streams = new CopyOnWriteArrayList<>();
  final List<SubmitMoveRequest> moves = new CopyOnWriteArrayList<>();
  final List<SubmitMoveRequest> calls = new CopyOnWriteArrayList<>();
  volatile String refuse = "";
  volatile String fault = "";
  volatile CallFailure failure;

  private final MatchServiceGrpc.MatchServiceStub upstream;
  private final io.grpc.Server listener;

  FaultyProxy(RemoteMatch seat) throws IOException {
    upstream = MatchServiceGrpc.newStub(seat.channel());
    var address = new InetSocketAddress("127.0.0.1", 0);
    listener =
        NettyServerBuilder.forAddress(address, InsecureServerCredentials.create())
            .addService(this)
            .intercept(this)
            .build()
            .start();
  }

  String address() {
    return "127.0.0.1:" + listener.getPort();
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (call.getMethodDescriptor().getFullMethodName().endsWith("/PlayMatches")) {
      streams.add(headers.get(Metadata.Key.of("backnine-match", Metadata.ASCII_STRING_MARSHALLER)));
      if (!refuse.isEmpty()) {
        call.close(Status.Code.valueOf(refuse).toStatus(), new Metadata());
        return new ServerCall.Listener<>() {};
      }
    }
    return next.startCall(call, headers);
  }

  @Override
  public void getView(GetViewRequest request, StreamObserver<GetViewResponse> reply) {
    upstream.getView(request, reply);
  }

  @Override
  public void watchMatch(WatchMatchRequest request, StreamObserver<WatchMatchResponse> reply) {
    upstream.watchMatch(request, reply);
  }

  @Override
  public void submitMove(SubmitMoveRequest request, StreamObserver<SubmitMoveResponse> reply) {
    calls.add(request);
    upstream.submitMove(request, reply);
  }

  @Override
  public StreamObserver<PlayMatchesRequest> playMatches(StreamObserver<PlayMatchesResponse> near) {
    var struck = new AtomicBoolean();
    Runnable cut = () -> near.onError(Status.UNAVAILABLE.asException());
    Consumer<PlayMatchesResponse> down =
        answer -> {
          if (!struck.get() && !Context.current().isCancelled()) {
            near.onNext(answer);
          } else if (answer.hasMoved() && struck.get()) {
            cut.run();
          }
        };
    var far = upstream.playMatches(observer(down, near::onCompleted));
    return observer(
        request -> {
          if (request.hasMove()) {
            moves.add(request.getMove());
          }
          int number = request.hasMove() ? moves.size() : 0;
          struck.set(!fault.isEmpty() && number == 3);
          if (failure != null && number == 1) {
            var failed = PlayMatchesResponse.newBuilder().setCallId(request.getCallId());
            near.onNext(failed.setFailure(failure).build());
          } else if (struck.get() && fault.equals("cut_before")) {
            cut.run();
          } else if (!fault.equals("buffer") && !(struck.get() && fault.equals("drop"))) {
            far.onNext(request);
          }
        },
        far::onCompleted);
  }

  /** A failure needs no handling, as gRPC cancels each side of a stream with the other. */
  private static <T> StreamObserver<T> observer(Consumer<T> onNext, Runnable onCompleted) {
    return new StreamObserver<>() {
      @Override
      public void onNext(T message) {
        onNext.accept(message);
      }

      @Override
      public void onError(Throwable cause) {}

      @Override
      public void onCompleted() {
        onCompleted.run();
      }
    };
  }

  @Override
  public void close() {
    listener.shutdownNow();
  }
}
