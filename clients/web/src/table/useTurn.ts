// A player's half-made move, its hint, and sending the move.

import { hasReason, type Move, Phase, type View } from "backnine";
import type { RatedMove } from "backnine/proto/move";
import { useState } from "preact/hooks";
import { type Offer, offerOf } from "./offer.js";
import type { Sitting } from "./sitting.js";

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

export function useTurn({ access, playback, seat }: Sitting): Turn {
  const { decision, view } = playback.scene;
  // Each is tied to its moment, so nothing carries over to the next.
  const [armedAt, setArmedAt] = useState<number>();
  const [hint, setHint] = useState<{ decisionId: number; moves: RatedMove[] }>();
  const [failure, setFailure] = useState<{ seq: number; error: unknown }>();
  const setError = (error: unknown): void => setFailure({ seq: view.seq, error });

  const play = (move: Move): void => {
    // A double click comes before the page is drawn again.
    if (!decision || playback.scene.decision?.decisionId !== decision.decisionId) return;
    setError(undefined);
    playback.answer(decision);
    const sent = seat().then((own) => own.move(decision, move));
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
    offer: decision && offerOf(access.rules, decision, pileArmed, { play, arm }),
    view:
      pileArmed && view.held
        ? { ...view, phase: Phase.TURN, pile: [...view.pile, view.held] }
        : view,
    hint: hint?.decisionId === decision?.decisionId ? hint?.moves : undefined,
    error: failure?.seq === view.seq ? failure.error : undefined,
    play,
    askForHint: () =>
      decision &&
      seat()
        .then((own) => own.hint())
        .then(setHint, setError),
    disarm: () => arm(false),
  };
}
