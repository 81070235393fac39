// Turns a decision's legal moves into things to click. A move that involves the pile and a slot
// takes two clicks: the pile first, which is then "armed".

import { type Move, moves, Phase, type Rules } from "backnine";
import { PowerStep, TeeOffChoice } from "backnine/proto/rules";
import type { Decision, Grid } from "backnine/proto/view";
import { slotSpot, spotsOf, type Targets } from "../board/Spot.js";
import { counted, figure, isolated } from "../board/words.js";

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

const POWER_TASKS: Partial<Record<PowerStep, string>> = {
  [PowerStep.LOOK_OWN]: "one of your cards to look at",
  [PowerStep.LOOK_OTHER]: "a card of another player to look at",
  [PowerStep.LOOK_ANY]: "any card to look at",
  [PowerStep.EXCHANGE]: "one of your cards to exchange",
  [PowerStep.EXCHANGE_ANY]: "the first of two cards to exchange",
};

export function offerOf(
  rules: Rules,
  decision: Decision,
  pileArmed: boolean,
  { play, arm }: Hands,
): Offer {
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
    const looks = rules.teeOff?.private;
    onSlots(all("flip"), looks ? "Look at it" : "Turn it up");
    const cards = teeOffCards(rules, view.grids[seat ?? 0]);
    return offer(`Tee off: pick ${cards} to ${looks ? "look at" : "turn up"}.`);
  }

  const hasChosen = view?.grids.some(({ slots }) => slots.some(({ chosen }) => chosen));
  const [pass] = all("passUp");
  if (view?.power && pass) {
    for (const move of all("choose"))
      for (const spot of spotsOf(move, seat))
        targets.set(spot, { does: "Choose it", act: () => play(move) });
    buttons.push({ label: "Pass", move: pass });
    const task = hasChosen ? "the card to exchange it with" : POWER_TASKS[view.power.step];
    return offer(`Power ${isolated(view.power.name)}: pick ${task ?? "a card"}, or pass.`);
  }
  if (pass) {
    buttons.push(...all("knock").map((move) => ({ label: "Knock", move })));
    buttons.push({ label: "End turn", move: pass });
    return offer(buttons.length > 1 ? "Knock now, or end your turn." : "You cannot knock yet.");
  }
  // The slots that may go with a swap are those that it could name, so they are buttons. They are
  // offered once there is a card to swap in.
  if (pileArmed || view?.held || hasChosen) {
    for (const move of all("choose"))
      buttons.push({ label: `Also slot ${moves.slot(move)}`, move });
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
    if (hasChosen) return offer(`Pick the last of the equal cards that the ${held} replaces.`);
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
  if (takes.length > 0 && !hasChosen) toggle("Take it");
  if (pileArmed || hasChosen) {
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

/** How many cards a seat has yet to open at its tee-off. */
export function teeOffLeft({ teeOff, grid: shape }: Rules, grid: Grid | undefined): number {
  const wanted = { [TeeOffChoice.ANY]: teeOff?.cards, [TeeOffChoice.COLUMN]: shape?.rows };
  if (!grid || grid.left || grid.slots.length === 0) return 0;
  const opened = grid.slots.filter((slot) => slot.faceUp || slot.knownToOwner || slot.gone).length;
  return Math.max(0, (wanted[teeOff?.choose as keyof typeof wanted] ?? 0) - opened);
}

function teeOffCards(rules: Rules, grid: Grid | undefined): string {
  const left = teeOffLeft(rules, grid);
  const hasBegun = grid?.slots.some((slot) => slot.faceUp || slot.knownToOwner);
  const where = rules.teeOff?.choose === TeeOffChoice.COLUMN ? " of one column" : "";
  return hasBegun ? counted(left, "more card") : `${counted(left, "card")}${where}`;
}
