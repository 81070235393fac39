// Events, moves, slots and players, in words. The same sentences are shown and read aloud.

import {
  EndReason,
  LeaveReason,
  type MatchEnded,
  type Move,
  moves,
  type Player,
  SeatChange,
  type SeenEvent,
} from "backnine";

/** A move that costs less than this is told as costing nothing. */
export const NO_COST = 0.05;

/** What sentences need to know of a table. */
export interface Cast {
  names: string[];
  columns: number;
  /** The seat that is "You". */
  me?: number;
}

/** A name for each seat that no other seat has. */
export function namesOf(players: Pick<Player, "name">[]): string[] {
  const given = players.map(({ name }, seat) => name.trim() || `Player ${seat + 1}`);
  return given.map((name, seat) =>
    given.indexOf(name) === given.lastIndexOf(name) ? name : `${name} #${seat + 1}`,
  );
}

/** A player in a sentence. The marks keep a right-to-left name from reordering the rest. */
export function who({ names, me }: Cast, seat = 0): string {
  return seat === me ? "You" : `\u2068${names[seat]}\u2069`;
}

export function place(slot: number, columns: number): string {
  return `row ${Math.floor(slot / columns) + 1}, column ${(slot % columns) + 1}`;
}

/** A number, or a card's name, with a true minus sign. */
export function figure(value: number | string | undefined): string {
  return String(value ?? "").replace(/^-(?=\d)/, "−");
}

export function signed(value: number, digits = 0): string {
  const rounded = Number(value.toFixed(digits));
  return `${rounded > 0 ? "+" : rounded < 0 ? "−" : ""}${Math.abs(rounded).toFixed(digits)}`;
}

export function tellMove(move: Move | undefined, columns: number): string {
  const at = place((move && moves.slot(move)) ?? 0, columns);
  switch (move?.kind.case) {
    case "flip":
      return `Turn up ${at}`;
    case "drawStock":
      return "Draw from the stock";
    case "takeDiscard":
      return `Take the pile's card into ${at}`;
    case "swap":
      return `Swap into ${at}`;
    case "discardAndFlip":
      return `Discard, and turn up ${at}`;
    case "discard":
      return "Discard, and turn up nothing";
    case "knock":
      return "Knock";
    case undefined:
      return "No move";
  }
}

export function tellEvent(event: SeenEvent, cast: Cast): string {
  return `${happening(event, cast)}${event.timedOut ? " (out of time)" : ""}.`;
}

/** The one seat that an event is about, if there is one. */
export function seatOf({ kind }: SeenEvent): number | undefined {
  return kind.value && "seat" in kind.value ? kind.value.seat : undefined;
}

function happening(event: SeenEvent, cast: Cast): string {
  const { kind } = event;
  const the = (card?: string): string => (card === undefined ? "a card" : `the ${figure(card)}`);
  const at = (slot = 0): string => place(slot, cast.columns);
  const named = (name: string): string =>
    name ? who({ ...cast, names: [name], me: -1 }) : "A player";
  const player = who(cast, seatOf(event));
  switch (kind.case) {
    case "joined":
      // Dropping seats renumbers the rest, so a seat may no longer be at the table.
      return `${named(kind.value.name)} sat down`;
    case "seatChanged": {
      const { seat = 0, name, change } = kind.value;
      if (change === SeatChange.FREED) return `Seat ${seat + 1} is open again`;
      return `${named(name)} now plays seat ${seat + 1}`;
    }
    case "seatsDropped":
      return "The match started without its empty seats";
    case "clockChanged":
      if (kind.value.change.case === "added") return "The host added time";
      return `The host ${kind.value.change.case} the clocks`;
    case "picked": {
      const { seats, cards } = kind.value;
      const picks = seats.map((seat, index) => `${who(cast, seat)} ${figure(cards[index])}`);
      return `Pick for dealer: ${picks.join(", ")}`;
    }
    case "dealt": {
      const { dealer, playoff, hole, pileCard } = kind.value;
      const name = `${playoff ? "playoff " : ""}hole ${hole}`;
      return `${who(cast, dealer)} dealt ${name}; ${the(pileCard)} starts the pile`;
    }
    case "looked":
      return `${player} looked at ${the(kind.value.card)} in ${at(kind.value.slot)}`;
    case "flipped":
      return `${player} turned up ${the(kind.value.card)} in ${at(kind.value.slot)}`;
    case "revealed":
      return `${player} had ${the(kind.value.card)} in ${at(kind.value.slot)}`;
    case "started":
      return `${player} will play first`;
    case "reshuffled":
      return "The pile was shuffled into a new stock";
    case "drew":
      return `${player} drew ${the(kind.value.card)}`;
    case "took":
    case "swapped": {
      const { card, slot, replaced } = kind.value;
      const did = kind.case === "took" ? `took ${the(card)} into` : `put ${the(card)} in`;
      return `${player} ${did} ${at(slot)}, replacing ${the(replaced)}`;
    }
    case "discarded": {
      const { card, flippedCard, flippedSlot } = kind.value;
      const flip = `, and turned up ${the(flippedCard)} in ${at(flippedSlot)}`;
      return `${player} discarded ${the(card)}${flippedSlot === undefined ? "" : flip}`;
    }
    case "knocked":
      return `${player} knocked`;
    case "cleared":
      return `${player} cleared ${kind.value.slots.length} cards of ${figure(kind.value.card)}`;
    case "wentOut":
      return `${player} went out`;
    case "holeScored": {
      const scores = kind.value.scores.map((s) => `${who(cast, s.seat)} ${figure(s.strokes)}`);
      return `Hole ${kind.value.hole}: ${scores.join(", ")}`;
    }
    case "left":
      if (kind.value.reason === LeaveReason.REMOVED) return `The host removed ${player}`;
      return `${player} ${kind.value.reason === LeaveReason.FORFEITED ? "forfeited" : "resigned"}`;
    case "matchEnded":
      return tellEnding(kind.value, cast);
    case undefined:
      return "Something happened that this page does not know";
  }
}

export function tellEnding({ reason, winners }: MatchEnded, cast: Cast): string {
  if (reason === EndReason.ABORTED) return "The host stopped the match";
  if (reason === EndReason.EXPIRED) return "The match expired";
  const names = new Intl.ListFormat("en").format(winners.map((seat) => who(cast, seat)));
  if (winners.length > 1) return `${names} shared the win`;
  return `${names || "Nobody"} won${reason === EndReason.WALKOVER ? " by walkover" : ""}`;
}
