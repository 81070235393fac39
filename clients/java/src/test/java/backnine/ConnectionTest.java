package backnine;

import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.MatchServiceGrpc;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** The cases of addresses and headers that all clients share. */
@Timeout(120)
class ConnectionTest implements ServerInterceptor {
  private static List<JsonObject> sharedCases(String kind) throws IOException {
    var cases = JsonParser.parseString(Files.readString(Path.of("../connection-cases.json")));
    var all = cases.getAsJsonObject().getAsJsonArray(kind).asList();
    return all.stream().map(JsonElement::getAsJsonObject).toList();
  }

  @Test
  void anAddressIsReadAsTheSharedCasesSay() throws IOException {
    for (var each : sharedCases("addresses")) {
      String server = each.get("server").getAsString();
      boolean ca = each.get("ca").getAsBoolean();
      if (each.get("url").isJsonNull()) {
        assertThrows(IllegalArgumentException.class, () -> Address.parse(server, ca), server);
        continue;
      }
      var address = Address.parse(server, ca);
      assertEquals(
          each.get("url").getAsString(), (address.secure() ? "https://" : "http://") + address);
      // gRPC reads the address again as it makes a channel, which connects to nothing yet.
      Backnine.builder().server(server).connect().close();
    }
  }

  @Test
  void certificatesAreNeverIgnored() {
    assertThrows(IllegalArgumentException.class, () -> Address.parse("http://golf.test:1", true));
  }

  /** Fails every call, with its header as the message. */
  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    var named = headers.get(Metadata.Key.of("backnine-match", Metadata.ASCII_STRING_MARSHALLER));
    call.close(Status.NOT_FOUND.withDescription("<" + named + ">"), new Metadata());
    return new ServerCall.Listener<>() {};
  }

  @Test
  void callsAndStreamsNameTheirMatchAsTheSharedCasesSay() throws IOException {
    var loopback = new InetSocketAddress("127.0.0.1", 0);
    var server =
        NettyServerBuilder.forAddress(loopback, InsecureServerCredentials.create())
            .addService(new MatchServiceGrpc.MatchServiceImplBase() {})
            .intercept(this)
            .build()
            .start();
    try (var client = Backnine.builder().server("127.0.0.1:" + server.getPort()).connect()) {
      for (var each : sharedCases("matches")) {
        var match = client.match(each.get("id").getAsString());
        var header = each.get("header").isJsonNull() ? null : each.get("header").getAsString();
        for (var call : List.<Executable>of(match::view, () -> match.events().iterator().next())) {
          String said = assertThrows(BacknineException.class, call).getMessage();
          assertTrue(said.contains("<" + header + ">"), said);
        }
      }
    } finally {
      server.shutdownNow();
    }
  }
}
