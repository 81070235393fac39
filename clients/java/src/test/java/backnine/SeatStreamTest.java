package backnine;

import static backnine.Players.bot;
import static backnine.Players.reserved;
import static backnine.WithServer.hurry;
import static backnine.WithServer.notes;
import static backnine.WithServer.oneHole;
import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.*;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.grpc.Status;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A seat's stream, and the calls that take its place. */
@Timeout(120)
class SeatStreamTest {
  private static Server server;
  private static Client host;

  @BeforeAll
  static void serve(@TempDir Path folder) {
    server = new Server(folder);
    host = patient(server.client());
  }

  @AfterAll
  static void stop() {
    host.close();
    server.close();
  }

  /** Keeps a busy machine from passing for a proxy that buffers. */
  private static Client patient(Backnine.Builder settings) {
    var client = settings.connect();
    client.connection.firstUpdateWait = Duration.ofSeconds(30);
    return client;
  }

  private static Seat sit(Client client) {
    return client.createMatch(oneHole(reserved("a"), bot("greedy"))).join(0);
  }

  @Test
  void aSeatPlaysOnOneStreamWithNoCallForAMove(@TempDir Path folder) throws IOException {
    try (var own = new Server(folder);
        var client = patient(own.client())) {
      sit(client).play(WithServer::hurry);
      try (var page = URI.create(own.url + "/metrics").toURL().openStream()) {
        var metrics = new String(page.readAllBytes(), StandardCharsets.UTF_8);
        var once = "total{method=\"backnine.v1.MatchService/PlayMatches\",status=\"OK\"} 1\n";
        assertTrue(metrics.contains(once) && !metrics.contains("SubmitMove"), metrics);
      }
    }
  }

  static Stream<JsonObject> sharedCases() throws IOException {
    var cases = JsonParser.parseString(Files.readString(Path.of("../stream-cases.json")));
    return cases.getAsJsonObject().getAsJsonArray("cases").asList().stream()
        .map(JsonElement::getAsJsonObject);
  }

  @ParameterizedTest
  @MethodSource("sharedCases")
  void noMoveIsLostOrDoubledInTheSharedCases(JsonObject row) throws IOException {
    var direct = sit(host);
    try (var proxy = new FaultyProxy(direct)) {
      proxy.refuse = row.has("refuse") ? row.get("refuse").getAsString() : "";
      proxy.fault = row.has("fault") ? row.get("fault").getAsString() : "";
      var settings = Backnine.builder().server(proxy.address());
      if (proxy.fault.equals("drop")) {
        settings.deadAfter = Duration.ofSeconds(2);
      }
      var sent = new ArrayList<String>();
      var seqs = new ArrayList<Integer>();
      try (var client = patient(settings)) {
        if (proxy.fault.equals("buffer")) {
          client.connection.firstUpdateWait = Duration.ofMillis(500);
        }
        var seat = client.join(direct.matchId(), direct.token());
        for (int loop = 0; loop < 2; loop++) {
          seat.play(
              decision -> {
                decision.events().forEach(event -> seqs.add(event.getSeq()));
                decision.note("move " + sent.size());
                sent.add(decision.note());
                return hurry(decision);
              });
        }
      }
      assertTrue(sent.size() > 3);
      assertEquals(sent, notes(direct));
      assertEquals(IntStream.rangeClosed(1, seqs.size()).boxed().toList(), seqs);
      int streams = row.get("streams").getAsInt() + (row.has("remembered") ? 0 : 1);
      assertEquals(Collections.nCopies(streams, direct.matchId()), proxy.streams);
      var calls = row.get("calls");
      assertEquals(calls.isJsonNull() ? sent.size() : calls.getAsInt(), proxy.calls.size());
      var moves = Stream.concat(proxy.moves.stream(), proxy.calls.stream());
      assertTrue(moves.allMatch(SubmitMoveRequest::getBrief));
    }
  }

  @ParameterizedTest
  @MethodSource("backnine.RetryTest#sharedFailures")
  void aMovesFailureOnTheStreamIsRetriedAsACalls(JsonObject row) throws IOException {
    var code = Status.Code.valueOf(row.get("code").getAsString());
    String reason = row.get("reason").getAsString();
    var known = ErrorReason.getDescriptor().findValueByName("ERROR_REASON_" + reason);
    int number = known != null ? known.getNumber() : reason.isEmpty() ? 0 : 999;
    var direct = sit(host);
    try (var proxy = new FaultyProxy(direct)) {
      proxy.failure = CallFailure.newBuilder().setCode(code.value()).setReasonValue(number).build();
      var givesUpWith = row.get("gives_up_with");
      var retryFor = givesUpWith.isJsonNull() ? Duration.ofMinutes(1) : Duration.ZERO;
      var thrown = assertThrows(BacknineException.class, () -> firstMove(proxy, direct, retryFor));
      assertEquals(1, proxy.moves.size());
      if (givesUpWith.isJsonNull()) {
        assertEquals(code, thrown.code());
      } else {
        assertEquals("ERROR_REASON_" + givesUpWith.getAsString(), thrown.reason().name());
        proxy.moves.clear();
        firstMove(proxy, direct, Duration.ofMinutes(1));
        assertEquals(Collections.nCopies(2, proxy.moves.get(0)), proxy.moves);
      }
      assertEquals(List.of(), proxy.calls);
    }
  }

  private static void firstMove(FaultyProxy proxy, Seat direct, Duration retryFor) {
    try (var client = patient(Backnine.builder().server(proxy.address()).retryFor(retryFor))) {
      var seat = client.join(direct.matchId(), direct.token());
      try (var decisions = seat.decisions()) {
        seat.move(decisions.iterator().next(), Moves.flip(0));
      }
    }
  }

  @Test
  void aMoveTooLargeForTheStreamGetsItsOwnErrorAndTheLoopGoesOn() {
    var seat = sit(host);
    try (var decisions = seat.decisions()) {
      var first = decisions.iterator().next();
      var large = SubmitMoveRequest.newBuilder().setRequestId("x".repeat(20_000));
      large.setDecisionId(first.decisionId()).setMove(Moves.flip(0));
      assertThrows(BacknineException.Invalid.class, () -> seat.submit(large));
      seat.move(first, Moves.flip(0));
      assertTrue(decisions.iterator().next().slots().get(0).getFaceUp());
    }
  }
}
