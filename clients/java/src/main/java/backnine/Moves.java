package backnine;

import backnine.v1.*;
import java.util.List;

/** The moves, without their protobuf wrapping. Slots count from 0, row by row. */
public final class Moves {
  private Moves() {}

  /** Turns up a face-down card. */
  public static Move flip(int slot) {
    return Move.newBuilder().setFlip(Flip.newBuilder().setSlot(slot)).build();
  }

  /** Draws the stock's top card. Another decision follows. */
  public static Move drawStock() {
    return Move.newBuilder().setDrawStock(DrawStock.getDefaultInstance()).build();
  }

  /** Swaps the pile's top card into a slot. */
  public static Move takeDiscard(int slot) {
    return Move.newBuilder().setTakeDiscard(TakeDiscard.newBuilder().setSlot(slot)).build();
  }

  /** Swaps the drawn card into a slot. */
  public static Move swap(int slot) {
    return Move.newBuilder().setSwap(Swap.newBuilder().setSlot(slot)).build();
  }

  /** Puts the drawn card on the pile, and turns up a face-down card. */
  public static Move discardAndFlip(int slot) {
    return Move.newBuilder().setDiscardAndFlip(DiscardAndFlip.newBuilder().setSlot(slot)).build();
  }

  /** Puts the drawn card on the pile, and does no more. */
  public static Move discard() {
    return Move.newBuilder().setDiscard(Discard.getDefaultInstance()).build();
  }

  /** Goes out, instead of drawing or after a turn. */
  public static Move knock() {
    return Move.newBuilder().setKnock(Knock.getDefaultInstance()).build();
  }

  /** Does no more with a power, or ends the turn without a knock. */
  public static Move passUp() {
    return Move.newBuilder().setPassUp(Pass.getDefaultInstance()).build();
  }

  /** Chooses a card of some seat for a power, or one of your own to go with your next swap. */
  public static Move choose(int seat, int slot) {
    return Move.newBuilder().setChoose(Choose.newBuilder().setSeat(seat).setSlot(slot)).build();
  }

  /** The move in words, such as "swap 3". */
  public static String text(Move move) {
    return switch (move.getKindCase()) {
      case FLIP -> "flip " + move.getFlip().getSlot();
      case DRAW_STOCK -> "draw";
      case TAKE_DISCARD -> "take " + move.getTakeDiscard().getSlot();
      case SWAP -> "swap " + move.getSwap().getSlot();
      case DISCARD_AND_FLIP -> "discard and flip " + move.getDiscardAndFlip().getSlot();
      case DISCARD -> "discard";
      case KNOCK -> "knock";
      case PASS_UP -> "pass";
      case CHOOSE -> "choose " + move.getChoose().getSeat() + "." + move.getChoose().getSlot();
      case KIND_NOT_SET -> "";
    };
  }

  /**
   * The legal move that a reply names, as a whole or else in its last line. Case and stray words do
   * not matter, and "s 3" will do.
   *
   * @throws IllegalArgumentException if it names none or several; the message lists the legal moves
   */
  public static Move parse(String reply, List<Move> legal) {
    var texts = legal.stream().map(Moves::text).toList();
    var moves = texts.stream().map(Phrase::read).toList();
    String whole = reply.strip();
    for (String part : List.of(whole, whole.substring(whole.lastIndexOf('\n') + 1))) {
      var found = Phrase.read(part).names(moves);
      if (found.size() == 1) {
        return legal.get(moves.indexOf(found.get(0)));
      }
    }
    String shown = whole.substring(Math.max(whole.length() - 80, 0));
    throw new IllegalArgumentException(
        "\"%s\" is not one legal move; answer with one of: %s"
            .formatted(shown, String.join(", ", texts)));
  }
}
