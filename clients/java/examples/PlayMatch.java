import static backnine.Backnine.game;
import static backnine.Backnine.newMatch;
import static backnine.Players.bot;
import static backnine.Players.reserved;

import backnine.Backnine;
import backnine.Client;
import backnine.Seat;
import java.util.Random;

/**
 * Plays three holes against a built-in bot, with random moves. Given BACKNINE_MATCH and
 * BACKNINE_TOKEN, it plays that seat of that match instead.
 */
public class PlayMatch {
  public static void main(String[] args) {
    var random = new Random();
    try (var client = Backnine.connect()) {
      Seat seat = sit(client);
      var result = seat.play(d -> d.legalMoves().get(random.nextInt(d.legalMoves().size())));
      System.out.printf(
          "seat %d of match %s: totals %s, winners %s%n",
          seat.number(), seat.matchId(), result.getTotalsList(), result.getWinnersList());
    }
  }

  static Seat sit(Client client) {
    String id = System.getenv().getOrDefault("BACKNINE_MATCH", "");
    if (!id.isEmpty()) {
      return client.join(id, System.getenv().getOrDefault("BACKNINE_TOKEN", ""));
    }
    var match = newMatch(game("play-nine"), reserved("java"), bot("greedy")).setHoles(3);
    return client.createMatch(match).join(0);
  }
}
