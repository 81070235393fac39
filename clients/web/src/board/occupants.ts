// Who sits where, and how events change that.

import { type LeaveReason, type Player, PlayerKind, SeatChange, type SeenEvent } from "backnine";

export interface Occupant {
  name: string;
  isBot: boolean;
  /** The match is waiting for this seat. */
  awaited: boolean;
  /** Anyone may take it. */
  isFree: boolean;
  /** The name of the player for whom this bot stands in; empty if that is not known. */
  absent?: string;
  left?: LeaveReason;
}

export const NOBODY: Occupant = { name: "", isBot: false, awaited: false, isFree: false };

export function occupantOf({ name, kind, awaited, standIn }: Player): Occupant {
  const isFree = awaited && kind === PlayerKind.OPEN;
  return {
    name,
    isBot: kind === PlayerKind.BOT,
    awaited,
    isFree,
    absent: standIn ? "" : undefined,
  };
}

export function occupantsAfter(seats: Occupant[], { kind }: SeenEvent): Occupant[] {
  const change = (seat: number | undefined, to: (old: Occupant) => Occupant): Occupant[] =>
    seats.map((old, at) => (at === seat ? to(old) : old));
  switch (kind.case) {
    case "joined": {
      const { seat, name } = kind.value;
      return change(seat, (old) => ({ ...old, name, awaited: false, isFree: false }));
    }
    case "seatChanged": {
      const { seat, name, change: how } = kind.value;
      const [isFree, standsIn] = [how === SeatChange.FREED, how === SeatChange.STAND_IN];
      return change(seat, (old) => ({
        name,
        isFree,
        isBot: standsIn || how === SeatChange.BOT,
        awaited: isFree || (how === SeatChange.NEW_TOKEN && old.awaited),
        absent: standsIn ? (old.absent ?? old.name) : undefined,
      }));
    }
    case "left":
      return change(kind.value.seat, (old) => ({ ...old, left: kind.value.reason }));
    case "seatsDropped":
      return seats.filter((_, at) => !kind.value.seats.includes(at));
    case "dealt":
      return seats.map((old) => ({ ...old, awaited: false, isFree: false }));
    default:
      return seats;
  }
}
