// Moves a view on by one event. The server sends the table only after a whole batch of events,
// and people need to see each step. This knows no rules, and keeps only what the board draws;
// a grid whose cards change loses its score.

import { type Card, Phase, type Rules, type SeenEvent, type Slot, type View } from "backnine";
import { seatOf } from "../board/words.js";

/** Gives undefined for a kind of event that is newer than this page, since it may move cards. */
export function fold(rules: Rules, before: View, event: SeenEvent): View | undefined {
  const { seq, kind } = event;
  const view: View = { ...structuredClone(before), seq };
  const seat = seatOf(event) ?? 0;
  const grid = view.grids[seat];
  const card = (name: string): Card => ({
    $typeName: "backnine.v1.Card",
    name,
    value: rules.cards.find((known) => known.name === name)?.value,
  });
  const lay = (slot: number | undefined, name: string | undefined, faceUp: boolean): void => {
    const laid = {
      ...FACE_DOWN,
      knownToOwner: !faceUp,
      card: name === undefined ? undefined : card(name),
      faceUp,
    };
    if (!grid || slot === undefined) return;
    grid.slots[slot] = laid;
    grid.score = undefined;
  };
  const slotAt = (owner = 0, slot = 0): Partial<Slot> => view.grids[owner]?.slots[slot] ?? {};
  const show = (owner: number | undefined, slot: number | undefined, name: string): void => {
    slotAt(owner, slot).card = card(name);
    Object.assign(view.grids[owner ?? 0] ?? {}, { score: undefined });
  };
  const unchoose = (): void => {
    for (const slot of view.grids.flatMap(({ slots }) => slots)) slot.chosen = false;
  };
  const endTurn = (): void => {
    if (grid) grid.turns++;
    unchoose();
    Object.assign(view, { phase: Phase.TURN, turn: seat, held: undefined });
  };

  switch (kind.case) {
    case "dealt": {
      const { hole, dealer, playoff, stockSize, pileCard, seats } = kind.value;
      const length = (rules.grid?.rows ?? 0) * (rules.grid?.columns ?? 0);
      for (const [index, dealt] of view.grids.entries()) {
        dealt.slots = seats.includes(index) ? Array.from({ length }, () => ({ ...FACE_DOWN })) : [];
        dealt.turns = 0;
        dealt.score = seats.includes(index) ? 0 : undefined;
      }
      const table = { hole, dealer, playoff, stockSize, pile: [card(pileCard)] };
      return { ...view, ...table, phase: Phase.TEE_OFF, turn: undefined, wentOut: undefined };
    }
    case "looked":
      lay(kind.value.slot, kind.value.card, false);
      break;
    case "flipped":
      lay(kind.value.slot, kind.value.card, true);
      if (view.phase !== Phase.TEE_OFF) endTurn();
      break;
    case "started":
      return { ...view, phase: Phase.TURN, turn: seat };
    case "reshuffled":
      return { ...view, pile: view.pile.slice(-1), stockSize: kind.value.stockSize };
    case "drew": {
      const held = kind.value.card === undefined ? undefined : card(kind.value.card);
      return { ...view, phase: Phase.HOLDING, turn: seat, held, stockSize: view.stockSize - 1 };
    }
    case "took":
    case "swapped":
      if (kind.case === "took") view.pile.pop();
      lay(kind.value.slot, kind.value.card, !kind.value.faceDown);
      view.pile.push(card(kind.value.replaced));
      endTurn();
      break;
    case "discarded":
      view.pile.push(card(kind.value.card));
      lay(kind.value.flippedSlot, kind.value.flippedCard, true);
      endTurn();
      break;
    case "knocked":
      endTurn();
      return { ...view, wentOut: seat };
    case "passed":
      unchoose();
      break;
    case "chose":
      slotAt(kind.value.owner, kind.value.slot).chosen = true;
      break;
    case "peeked":
      if (kind.value.card !== undefined) show(kind.value.owner, kind.value.slot, kind.value.card);
      break;
    case "exchanged": {
      const { firstOwner = 0, firstSlot = 0, secondOwner = 0, secondSlot = 0 } = kind.value;
      const [first, second] = [view.grids[firstOwner], view.grids[secondOwner]];
      const [one, other] = [first?.slots[firstSlot], second?.slots[secondSlot]];
      if (!first || !second || !one || !other) break;
      [first.slots[firstSlot], second.slots[secondSlot]] = [other, one];
      first.score = second.score = undefined;
      unchoose();
      break;
    }
    case "swapFailed":
      if (kind.value.drawn) view.pile.push(card(kind.value.card));
      endTurn();
      break;
    case "showed":
      show(seat, kind.value.slot, kind.value.card);
      break;
    case "wentOut":
      return { ...view, wentOut: seat };
    case "cleared":
      for (const slot of kind.value.slots) {
        lay(slot, undefined, false);
        if (grid) grid.slots[slot] = { ...FACE_DOWN, gone: true };
        view.pile.push(card(kind.value.card));
      }
      break;
    case "revealed":
      lay(kind.value.slot, kind.value.card, true);
      // Some rules also turn a card up in mid-turn.
      return rules.turn?.faceUpIf ? view : { ...view, phase: Phase.SCORING };
    case "holeScored":
      for (const { seat: scored = 0, total } of kind.value.scores) {
        Object.assign(view.grids[scored] ?? {}, { total });
      }
      for (const { seat: dropped = 0, droppedOut } of kind.value.adjustments) {
        if (droppedOut) Object.assign(view.grids[dropped] ?? {}, { left: true });
      }
      return { ...view, phase: Phase.SCORING };
    case "left":
      if (grid) grid.left = true;
      if (view.turn === seat) unchoose();
      if (kind.value.discarded === undefined) break;
      view.pile.push(card(kind.value.discarded));
      return { ...view, phase: Phase.TURN, held: undefined };
    case "matchEnded":
      return { ...view, phase: Phase.ENDED };
    case "seatsDropped": {
      const { seats } = kind.value;
      const own = view.seat;
      const seat = own === undefined ? own : own - seats.filter((gone) => gone < own).length;
      return { ...view, seat, grids: view.grids.filter((_, at) => !seats.includes(at)) };
    }
    case "joined":
    case "seatChanged":
    case "clockChanged":
    case "picked":
      break;
    default:
      // A kind that the protocol gains fails to compile here.
      return kind.case satisfies undefined;
  }
  return view;
}

const FACE_DOWN: Slot = {
  $typeName: "backnine.v1.Slot",
  faceUp: false,
  gone: false,
  pool: 0,
  knownToOwner: false,
  knownTo: [],
  chosen: false,
};
