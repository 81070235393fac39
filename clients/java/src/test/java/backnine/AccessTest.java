package backnine;

import static org.junit.jupiter.api.Assertions.*;

import backnine.v1.ForkMatchRequest;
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
    var request = WithServer.oneHole(Players.reserved("a"), Players.bot("greedy"));

    try (var server =
            new Server(
                folder,
                "--tls-cert",
                certificate.toString(),
                "--tls-key",
                folder.resolve("key.pem").toString());
        var wary = server.client().key(key).retryFor(Duration.ofHours(1)).connect();
        var owner = server.client().caFile(certificate).key(key).connect();
        var garbled = server.client().caFile(certificate).key("two\nlines").connect();
        var guest = server.client().caFile(certificate).connect()) {
      var distrust = assertThrows(BacknineException.class, () -> wary.createMatch(request));
      assertTrue(distrust.getMessage().contains("certifica"), distrust.getMessage());
      assertThrows(BacknineException.Denied.class, () -> guest.createMatch(request));
      assertThrows(BacknineException.Denied.class, () -> garbled.createMatch(request));
      var match = owner.createMatch(request);
      guest.join(match.matchId(), match.tickets().getSeatTokens(0)).play(WithServer::hurry);
      var stub = MatchServiceGrpc.newBlockingStub(owner.channel());
      assertEquals(1, stub.listMatches(ListMatchesRequest.getDefaultInstance()).getMatchesCount());
      var log = owner.match(match.matchId(), match.tickets().getSpectatorToken()).log();
      var fork = ForkMatchRequest.newBuilder().setSeq(12).addAllPlayers(request.getPlayersList());
      assertTrue(log.fork(fork).view().getMatch().getPractice());
    }
  }
}
