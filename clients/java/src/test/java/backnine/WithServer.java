package backnine;

import backnine.v1.*;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A server and a client for each test, and the steps that tests share. */
@Timeout(120)
abstract class WithServer {
  Server server;
  Client client;

  @BeforeEach
  void serve(@TempDir Path folder) {
    server = new Server(folder);
    client = server.client().key("a key of sixteen characters or more").connect();
  }

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  static CreateMatchRequest.Builder oneHole(Player... players) {
    return Backnine.newMatch(Backnine.game("play-nine"), players).setHoles(1);
  }

  /** Turns up a card on every turn, so a hole is short. */
  static Move hurry(OpenDecision decision) {
    return decision.legalMoves().stream()
        .filter(move -> move.hasDiscardAndFlip() || move.hasDrawStock())
        .findFirst()
        .orElse(decision.legalMoves().get(0));
  }

  static List<String> notes(RemoteMatch match) {
    return match.log().frames().stream()
        .map(frame -> frame.getEvent().getRemarks().getNote())
        .filter(note -> !note.isEmpty())
        .toList();
  }

  static Map<Integer, Integer> nonceLengths(RemoteMatch match) {
    try (var events = match.events()) {
      return events.stream()
          .takeWhile(event -> !event.hasDealt())
          .filter(SeenEvent::hasJoined)
          .map(SeenEvent::getJoined)
          .collect(Collectors.toMap(Joined::getSeat, joined -> joined.getNonce().size()));
    }
  }

  static <T> CompletableFuture<T> meanwhile(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, run -> new Thread(run).start());
  }
}
