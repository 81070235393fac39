package backnine;

import backnine.v1.*;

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

  /** Goes out instead of drawing. */
  public static Move knock() {
    return Move.newBuilder().setKnock(Knock.getDefaultInstance()).build();
  }
}
