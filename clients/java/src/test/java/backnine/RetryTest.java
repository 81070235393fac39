package backnine;

import static backnine.WithServer.oneHole;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.*;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Faults that a real server does not make on demand, from a scripted one. */
@Timeout(120)
class RetryTest extends MatchServiceGrpc.MatchServiceImplBase {
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Queue<String> requestIds = new ConcurrentLinkedQueue<>();
  private io.grpc.Server server;

  @Override
  public void createMatch(CreateMatchRequest request, StreamObserver<CreateMatchResponse> reply) {
    requestIds.add(request.getRequestId());
    Throwable failure = failures.poll();
    if (failure != null) {
      reply.onError(failure);
      return;
    }
    var pastTheDefaultLimit = Tickets.newBuilder().setMatchId("m".repeat(5 << 20));
    reply.onNext(CreateMatchResponse.newBuilder().setTickets(pastTheDefaultLimit).build());
    reply.onCompleted();
  }

  @Override
  public void deleteMatch(DeleteMatchRequest request, StreamObserver<DeleteMatchResponse> reply) {
    reply.onError(failures.remove());
  }

  @Override
  public void watchMatch(WatchMatchRequest request, StreamObserver<WatchMatchResponse> stream) {
    int seq = request.getAfterSeq() + 1;
    stream.onNext(
        WatchMatchResponse.newBuilder()
            .addEvents(SeenEvent.newBuilder().setSeq(seq))
            .setSeq(seq)
            .setEnded(seq == 4)
            .build());
    stream.onNext(WatchMatchResponse.newBuilder().setSeq(seq).build());
    if (seq == 3) {
      stream.onError(refusal(Status.UNAVAILABLE, "UNAVAILABLE"));
    } else if (seq != 1) {
      stream.onCompleted();
    }
  }

  private static Throwable refusal(Status status, String reason) {
    var trailers = new Metadata();
    trailers.put(Metadata.Key.of("backnine-reason", Metadata.ASCII_STRING_MARSHALLER), reason);
    return status.asException(trailers);
  }

  @BeforeEach
  void serve() throws IOException {
    var address = new InetSocketAddress("127.0.0.1", 0);
    server =
        NettyServerBuilder.forAddress(address, InsecureServerCredentials.create())
            .addService(this)
            .build()
            .start();
  }

  @AfterEach
  void stop() {
    server.shutdownNow();
  }

  private Backnine.Builder client() {
    return Backnine.builder().server("127.0.0.1:" + server.getPort());
  }

  /** Gson comes with gRPC. */
  private static Stream<JsonObject> sharedCases(String kind) throws IOException {
    var cases = JsonParser.parseString(Files.readString(Path.of("../retry-cases.json")));
    return cases.getAsJsonObject().getAsJsonArray(kind).asList().stream()
        .map(JsonElement::getAsJsonObject);
  }

  static Stream<JsonObject> sharedFailures() throws IOException {
    return sharedCases("failures");
  }

  @ParameterizedTest
  @MethodSource("sharedFailures")
  void aFailureIsRetriedAsTheSharedCasesSay(JsonObject row) {
    var status = Status.Code.valueOf(row.get("code").getAsString()).toStatus();
    String reason = row.get("reason").getAsString();
    Supplier<Throwable> failure =
        () -> reason.isEmpty() ? status.asException() : refusal(status, reason);
    failures.add(failure.get());
    try (var client = client().connect()) {
      if (row.get("gives_up_with").isJsonNull()) {
        var thrown = assertThrows(BacknineException.class, () -> client.createMatch(oneHole()));
        assertEquals(status.getCode(), thrown.code());
        assertEquals(1, requestIds.size());
        return;
      }
      client.createMatch(oneHole());
    }
    assertEquals(2, requestIds.size());
    assertEquals(1, requestIds.stream().distinct().count());

    failures.add(failure.get());
    try (var client = client().retryFor(Duration.ZERO).connect()) {
      var thrown = assertThrows(BacknineException.class, () -> client.createMatch(oneHole()));
      String expected = "ERROR_REASON_" + row.get("gives_up_with").getAsString();
      assertEquals(expected, thrown.reason().name());
    }
  }

  @Test
  void pausesGrowAsTheSharedCasesSay() throws IOException {
    long ceilingMs = 0;
    for (var step : sharedCases("pauses").toList()) {
      ceilingMs = Backoff.nextCeilingMs(ceilingMs, step.get("attempt_ms").getAsLong());
      assertEquals(step.get("ceiling_ms").getAsLong(), ceilingMs);
    }
  }

  @Test
  void aDeleteWhoseAnswerWasLostSucceeds() {
    failures.add(refusal(Status.UNAVAILABLE, "UNAVAILABLE"));
    failures.add(refusal(Status.NOT_FOUND, "MATCH_NOT_FOUND"));
    try (var client = client().connect()) {
      assertDoesNotThrow(client.match("m")::delete);
    }
  }

  @Test
  void aFailuresCodePicksItsClass() {
    failures.add(refusal(Status.RESOURCE_EXHAUSTED, "LIMIT_REACHED"));
    failures.add(refusal(Status.INTERNAL, "INTERNAL"));
    failures.add(refusal(Status.FAILED_PRECONDITION, "FROM_A_LATER_RELEASE"));
    try (var client = client().connect()) {
      assertThrows(BacknineException.LimitReached.class, () -> client.createMatch(oneHole()));
      assertThrowsExactly(BacknineException.class, () -> client.createMatch(oneHole()));
      assertThrows(BacknineException.NotNow.class, () -> client.createMatch(oneHole()));
    }
    assertEquals(3, requestIds.size());
  }

  @Test
  void retriesEndWithTheirTimeAnInterruptOrTheClient() {
    for (int i = 0; i < 1000; i++) {
      failures.add(refusal(Status.UNAVAILABLE, "UNAVAILABLE"));
    }
    try (var client = client().retryFor(Duration.ofMillis(200)).connect()) {
      var failure =
          assertThrows(BacknineException.Unavailable.class, () -> client.createMatch(oneHole()));
      assertTrue(failure.getMessage().contains(":" + server.getPort()), failure.getMessage());
    }
    var client = client().retryFor(Duration.ofHours(1)).connect();
    var soon = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS);
    soon.execute(Thread.currentThread()::interrupt);
    assertThrows(CancellationException.class, () -> client.createMatch(oneHole()));
    assertTrue(Thread.interrupted());
    soon.execute(client::close);
    assertThrows(CancellationException.class, () -> client.createMatch(oneHole()));
  }

  @Test
  void aWatchResumesAfterSilenceAnEarlyEndOrAFailure() {
    var settings = client();
    settings.deadAfter = Duration.ofSeconds(1);
    try (var client = settings.connect()) {
      assertEquals(
          List.of(1, 2, 3, 4),
          client.match("m").watch(0).stream().map(WatchMatchResponse::getSeq).toList());
    }
  }

  @Test
  void aServerThatNeverSpeaksDoesNotHoldACall() throws IOException {
    try (var mute = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"))) {
      var settings =
          Backnine.builder().server("127.0.0.1:" + mute.getLocalPort()).retryFor(Duration.ZERO);
      settings.deadAfter = Duration.ofMillis(200);
      try (var client = settings.connect()) {
        assertThrows(BacknineException.Unavailable.class, () -> client.createMatch(oneHole()));
      }
    }
  }
}
