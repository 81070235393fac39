// A player's half-made move, its hint, and sending the move.

import { hasReason, type Move, Phase, type View } from "backnine";
import type { RatedMove } from "backnine/proto/move";
import { useState } from "preact/hooks";
import { type Offer, offerOf } from "./offer.js";
import type { Playback } from "./playback.js";
import type { Sitting } from "./TablePage.js";

export interface Turn {
  offer?: Offer;
  /** The table with the half-made move on it: a card that is being discarded lies on the pile. */
  view: View;
  /** Best first. */
  hint?: RatedMove[];
  error?: unknown;
  play: (move: Move) => void;
  askForHint: () => void;
  disarm: () => void;
}

export function useTurn(join: Sitting["join"], playback: Playback): Turn {
  const { decision, view } = playback.scene;
  // Each is tied to its moment, so nothing carries over to the next.
  const [armedAt, setArmedAt] = useState<number>();
  const [hint, setHint] = useState<{ decisionId: number; moves: RatedMove[] }>();
  const [error, setError] = useState<unknown>();

  const play = (move: Move): void => {
    // A double click comes before the page is drawn again.
    if (!decision || playback.scene.decision?.decisionId !== decision.decisionId) return;
    setError(undefined);
    playback.answer(decision);
    const sent = join().then((seat) => seat.move(decision, move));
    sent.catch((refusal) => {
      // The clock or another tab moved first, and the watch is about to show it.
      if (hasReason(refusal, "STALE_DECISION", "MATCH_OVER")) return;
      setError(refusal);
      playback.answer();
    });
  };
  const arm = (armed: boolean): void => setArmedAt(armed ? view.seq : undefined);
  const pileArmed = armedAt === view.seq;
  return {
    offer: decision && offerOf(decision, pileArmed, { play, arm }),
    view:
      pileArmed && view.held
        ? { ...view, phase: Phase.TURN, pile: [...view.pile, view.held] }
        : view,
    hint: hint?.decisionId === decision?.decisionId ? hint?.moves : undefined,
    error,
    play,
    askForHint: () =>
      decision &&
      join()
        .then((seat) => seat.hint())
        .then(setHint, setError),
    disarm: () => arm(false),
  };
}
