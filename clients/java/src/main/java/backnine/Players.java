package backnine;

import backnine.v1.Player;
import backnine.v1.PlayerKind;

/** The ways to fill a seat. */
public final class Players {
  private Players() {}

  /** A player who gets the seat's token from the host. */
  public static Player reserved(String name) {
    return Player.newBuilder().setKind(PlayerKind.PLAYER_KIND_RESERVED).setName(name).build();
  }

  /** The same, with your own id for the player, which lists can filter by. */
  public static Player reserved(String name, String userId) {
    return reserved(name).toBuilder().setUserId(userId).build();
  }

  /** Whoever joins first. */
  public static Player open() {
    return Player.newBuilder().setKind(PlayerKind.PLAYER_KIND_OPEN).build();
  }

  /** A built-in bot, such as "greedy", or a remote one. */
  public static Player bot(String name) {
    return Player.newBuilder().setKind(PlayerKind.PLAYER_KIND_BOT).setName(name).build();
  }
}
