package backnine;

import backnine.v1.Move;

/** Picks moves, for a seat or a bot. Whatever it throws stops the play, and reaches its caller. */
@FunctionalInterface
public interface Strategy {
  /** Returns one of the decision's legal moves. */
  Move choose(OpenDecision decision);
}
