package backnine;

import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.ListMatchesRequest;
import backnine.v1.MatchServiceGrpc;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class AccessTest {
  @TempDir Path folder;

  private String run(String program, String words) throws Exception {
    var command =
        new ProcessBuilder(program)
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    command.command().addAll(List.of(words.split(" ")));
    var process = command.start();
    String line = process.inputReader().readLine();
    assertEquals(0, process.waitFor(), program);
    return line;
  }

  @Test
  void aGuardedServerNeedsItsCertificateAndAKeyOrToken() throws Exception {
    run(
        "openssl",
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
            + " -out cert.pem -keyout key.pem");
    String key = run(Server.BINARY, "keys create test --store store.db");
    Path certificate = folder.resolve("cert.pem");
    var request = Table.oneHole(Players.reserved("a"), Players.bot("greedy"));

    try (var server =
            new Server(
                folder,
                "--tls-cert",
                certificate.toString(),
                "--tls-key",
                folder.resolve("key.pem").toString());
        var wary = server.client().key(key).retryFor(Duration.ofHours(1)).connect();
        var owner = server.client().trust(certificate).key(key).connect();
        var garbled = server.client().trust(certificate).key("two\nlines").connect();
        var guest = server.client().trust(certificate).connect()) {
      var distrust = assertThrows(BacknineException.class, () -> wary.create(request));
      assertTrue(distrust.getMessage().contains("certifica"), distrust.getMessage());
      assertThrows(BacknineException.Denied.class, () -> guest.create(request));
      assertThrows(BacknineException.Denied.class, () -> garbled.create(request));
      var match = owner.create(request);
      guest.seat(match.id(), match.tickets().getSeatTokens(0)).play(Table::hurry);
      var stub = MatchServiceGrpc.newBlockingStub(owner.channel());
      assertEquals(1, stub.listMatches(ListMatchesRequest.getDefaultInstance()).getMatchesCount());
    }
  }
}
