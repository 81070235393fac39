// Events, moves and players, in words. The same sentences are shown and read aloud. Seats and slots
// have the numbers that the terminal, the rules sheet and the protocol give them, from 0.

import {
  EndReason,
  LeaveReason,
  type MatchEnded,
  type Move,
  moves,
  type Rules,
  SeatChange,
  type SeenEvent,
} from "backnine";
import { SeatChangeCause, type SeatChanged } from "backnine/proto/event";
import type { Occupant } from "./occupants.js";

/** A move that costs less than this is told as costing nothing. */
export const NO_COST = 0.05;

/** What sentences need to know of a table. */
export interface Cast {
  names: string[];
  /** The seat that is "You". */
  me?: number;
}

export function titleOf(rules: Pick<Rules, "name" | "title"> | undefined): string {
  return rules?.title || rules?.name || "Match";
}

/** A name for each seat that no other seat has. A shared one gets its seat's number: "ann#2". */
export function namesOf(occupants: Pick<Occupant, "name" | "absent">[]): string[] {
  const given = occupants.map(({ name, absent }, seat) => {
    const own = (absent ?? name).trim() || `Seat ${seat}`;
    return absent === undefined ? own : `${own} (bot)`;
  });
  return given.map((name, seat) =>
    given.indexOf(name) === given.lastIndexOf(name) ? name : `${name}#${seat}`,
  );
}

/** For the moves that a fork inherits, which other players made. */
export function namelessCast(seats: number): Cast {
  return { names: namesOf(Array.from({ length: seats }, () => ({ name: "" }))) };
}

/** The marks keep a right-to-left name from reordering the rest of a sentence. */
export function isolated(name: string | undefined): string {
  return `\u2068${name}\u2069`;
}

/** A player in a sentence. */
export function who({ names, me }: Cast, seat = 0): string {
  return seat === me ? "You" : isolated(names[seat]);
}

export function listed(items: string[]): string {
  return new Intl.ListFormat("en").format(items);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A time, in the largest unit that keeps it to three digits. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  if (seconds < 1000) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** A number, or a card's name, with a true minus sign. */
export function figure(value: number | string | undefined): string {
  return String(value ?? "").replace(/^-(?=\d)/, "−");
}

export function signed(value: number, digits = 0): string {
  const rounded = Number(value.toFixed(digits));
  return `${rounded > 0 ? "+" : rounded < 0 ? "−" : ""}${Math.abs(rounded).toFixed(digits)}`;
}

export function tellMove(move: Move | undefined): string {
  const at = `slot ${(move && moves.slot(move)) ?? 0}`;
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
    case "passUp":
      return "Pass";
    case "choose":
      return `Choose ${at} of seat ${move.kind.value.seat}`;
    case undefined:
      return "No move";
  }
}

export function tellEvent(event: SeenEvent, cast: Cast): string {
  const byClock = event.timedOut && isMove(event);
  return `${happening(event, cast)}${byClock ? " (out of time: the server moved)" : ""}.`;
}

/** The one seat that an event is about, if there is one. */
export function seatOf({ kind }: SeenEvent): number | undefined {
  return kind.value && "seat" in kind.value ? kind.value.seat : undefined;
}

const MOVES = ["looked", "flipped", "drew", "took", "swapped", "discarded", "knocked"];
MOVES.push("passed", "chose", "peeked", "exchanged", "swapFailed");

export function isMove({ kind }: SeenEvent): boolean {
  return MOVES.includes(kind.case ?? "");
}

function happening(event: SeenEvent, cast: Cast): string {
  const { kind } = event;
  const the = (card?: string): string => (card === undefined ? "a card" : `the ${figure(card)}`);
  const at = (slot = 0): string => `slot ${slot}`;
  const player = who(cast, seatOf(event));
  const of = (owner = 0, slot = 0): string => {
    if (owner === seatOf(event)) return at(slot);
    return owner === cast.me ? `your ${at(slot)}` : `${at(slot)} of ${who(cast, owner)}`;
  };
  switch (kind.case) {
    case "joined":
      // Dropping seats renumbers the rest, so a seat may no longer be at the table.
      return `${isolated(kind.value.name || "A player")} sat down`;
    case "seatChanged":
      return tellSeatChange(kind.value, cast);
    case "seatsDropped":
      return "The match started without its empty seats";
    case "clockChanged": {
      const { change } = kind.value;
      if (change.case !== "added") return `The clocks were ${change.case}`;
      const { seat, ms } = change.value;
      return `${seat === undefined ? "Everyone" : who(cast, seat)} got ${duration(ms)} more`;
    }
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
    case "passed":
      return `${player} passed`;
    case "chose":
      return `${player} chose ${of(kind.value.owner, kind.value.slot)}`;
    case "peeked":
      return `${player} looked at ${the(kind.value.card)} in ${of(kind.value.owner, kind.value.slot)}`;
    case "exchanged": {
      const { firstOwner, firstSlot, secondOwner, secondSlot } = kind.value;
      return `${player} exchanged ${of(firstOwner, firstSlot)} with ${of(secondOwner, secondSlot)}`;
    }
    case "swapFailed":
      return `${player} tried to swap unequal cards, and lost ${the(kind.value.card)}`;
    case "showed":
      return `${player} showed ${the(kind.value.card)} in ${at(kind.value.slot)}`;
    case "cleared":
      return `${player} cleared ${counted(kind.value.slots.length, "card")} of ${figure(kind.value.card)}`;
    case "wentOut":
      return `${player} went out`;
    case "holeScored": {
      const scores = kind.value.scores.map((s) => `${who(cast, s.seat)} ${figure(s.strokes)}`);
      return `Hole ${kind.value.hole}: ${scores.join(", ")}`;
    }
    case "left":
      return `${player} ${tellLeaving(kind.value.reason, seatOf(event) === cast.me)}`;
    case "matchEnded":
      return tellEnding(kind.value, cast);
    case undefined:
      return "Something happened that this page does not know";
  }
}

/** The cast is the one before the change. */
function tellSeatChange({ seat = 0, name, change, cause }: SeatChanged, cast: Cast): string {
  const [before, after] = [who(cast, seat), isolated(name || "A player")];
  switch (change) {
    case SeatChange.FREED:
      return `${before} left the table`;
    case SeatChange.STAND_IN:
      if (cause === SeatChangeCause.TIMEOUT)
        return `${before} ran out of time too often, so the bot ${after} took over`;
      return `The bot ${after} took over for ${seat === cast.me ? "you" : before}`;
    case SeatChange.GIVEN_BACK:
      return `${after} came back`;
    default:
      return `${change === SeatChange.BOT ? "The bot " : ""}${after} took seat ${seat}`;
  }
}

export function tellLeaving(reason: LeaveReason, isYou: boolean): string {
  if (reason === LeaveReason.REMOVED) return `${isYou ? "were" : "was"} removed by the host`;
  return reason === LeaveReason.FORFEITED ? "ran out of time too often, and forfeited" : "resigned";
}

export function tellEnding(
  { reason, winners }: Pick<MatchEnded, "reason" | "winners">,
  cast: Cast,
): string {
  if (reason === EndReason.ABORTED) return "The host stopped the match";
  if (reason === EndReason.EXPIRED) return "The match expired";
  const names = listed(winners.map((seat) => who(cast, seat)));
  if (winners.length > 1) return `${names} shared the win`;
  return `${names || "Nobody"} won${reason === EndReason.WALKOVER ? " by walkover" : ""}`;
}
