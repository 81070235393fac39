// Turns a decision's legal moves into things to click. A move that involves the pile and a slot
// takes two clicks: the pile first, which is then "armed".

import { type Move, moves, Phase } from "backnine";
import type { Decision } from "backnine/proto/view";
import { slotSpot, type Targets } from "../board/Spot.js";
import { figure } from "../board/words.js";

export interface Offer {
  prompt: string;
  targets: Targets;
  /** The moves that no card stands for. */
  buttons: { label: string; move: Move }[];
}

interface Hands {
  play: (move: Move) => void;
  arm: (armed: boolean) => void;
}

export function offerOf(decision: Decision, pileArmed: boolean, { play, arm }: Hands): Offer {
  const { legalMoves, view, seat } = decision;
  const all = (kind: Move["kind"]["case"]): Move[] =>
    legalMoves.filter((m) => m.kind.case === kind);
  const targets: Targets = new Map();
  const buttons: Offer["buttons"] = [];
  const onSlots = (legal: Move[], does: string): void => {
    for (const move of legal)
      targets.set(slotSpot(seat, moves.slot(move)), { does, act: () => play(move) });
  };
  const toggle = (does: string): void => {
    const act = (): void => arm(!pileArmed);
    targets.set("pile", { does: pileArmed ? "Undo" : does, act, chosen: pileArmed });
  };
  const offer = (prompt: string): Offer => ({ prompt, targets, buttons });

  if (view?.phase === Phase.TEE_OFF) {
    onSlots(all("flip"), "Tee off with it");
    return offer("Tee off: pick one of your cards.");
  }

  if (view?.phase === Phase.HOLDING) {
    const held = figure(view.held?.name);
    const flips = all("discardAndFlip");
    const [discard] = all("discard");
    if (flips.length > 0) toggle(`Discard the ${held}`);
    else if (discard)
      targets.set("pile", { does: `Discard the ${held}`, act: () => play(discard) });
    if (discard)
      buttons.push({ label: flips.length > 0 ? "Discard and skip" : "Discard", move: discard });
    if (pileArmed) {
      onSlots(flips, "Turn it up");
      return offer(`Discarding the ${held}: pick a card to turn up.`);
    }
    onSlots(all("swap"), `Swap in the ${held}`);
    return offer(`Swap the ${held} for a card, or put it on the pile.`);
  }

  const top = figure(view?.pile.at(-1)?.name);
  const [takes, flips, [draw], [knock]] = [
    all("takeDiscard"),
    all("flip"),
    all("drawStock"),
    all("knock"),
  ];
  if (draw) targets.set("stock", { does: "Draw", act: () => play(draw) });
  if (takes.length > 0) toggle("Take it");
  if (pileArmed) {
    onSlots(takes, `Swap in the ${top}`);
    return offer(`Taking the ${top}: pick the card that it replaces.`);
  }
  onSlots(flips, "Turn it up");
  if (knock) buttons.push({ label: "Knock", move: knock });
  const ways = [draw && "draw", takes[0] && `take the ${top}`, flips[0] && "turn up a card"];
  const list = new Intl.ListFormat("en", { type: "disjunction" });
  const turn = view?.wentOut === undefined ? "Your turn" : "Your last turn";
  return offer(`${turn}: ${list.format(ways.filter((way) => way !== undefined))}.`);
}
