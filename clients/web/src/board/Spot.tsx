// A place where a card lies: a picture for a watcher, and a button for whoever plays.

import { type Move, moves } from "backnine";
import type { ComponentChildren, JSX } from "preact";

/** What a player can do with a spot now. */
export interface Target {
  /** What a click does, for a screen reader and a tooltip. */
  does: string;
  act: () => void;
  /** It is the first half of a move that is being made. */
  chosen?: boolean;
}

/** By spot: "stock", "held", "pile", or what `slotSpot` gives. */
export type Targets = Map<string, Target>;

export function slotSpot(seat = 0, slot = 0): string {
  return `${seat}:${slot}`;
}

/** The spots to click for a move. */
export function spotsOf(move: Move, seat: number | undefined): string[] {
  const slot = moves.slot(move);
  const spots = slot === undefined ? [] : [slotSpot(seat, slot)];
  switch (move.kind.case) {
    case "drawStock":
      return ["stock"];
    case "choose":
      return [slotSpot(move.kind.value.seat, slot)];
    case "takeDiscard":
    case "discardAndFlip":
      return ["pile", ...spots];
    default:
      return spots;
  }
}

export interface Marks {
  /** Present for a player, even while there is nothing to do, so that focus stays put. */
  targets?: Targets;
  hinted?: string[];
  /** The slots that the last move changed. */
  touched?: string[];
}

interface Props extends Marks {
  name: string;
  label: string;
  /** A slot's number, for the pages that show it. */
  slot?: number;
  tabIndex?: number;
  onFocus?: () => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  children?: ComponentChildren;
}

export function Spot(props: Props): JSX.Element {
  const { name, label, slot, targets, hinted, touched, children, ...keyboard } = props;
  const target = targets?.get(name);
  const classes = [
    "spot",
    target && (target.chosen ? "chosen" : "legal"),
    hinted?.includes(name) && "hinted",
    touched?.includes(name) && "touched",
  ];
  const shared = {
    class: classes.filter(Boolean).join(" "),
    "data-spot": name,
    "data-slot": slot,
    title: slot === undefined ? undefined : `slot ${slot}`,
  };
  if (!targets) {
    return (
      <span {...shared} role="img" aria-label={label}>
        {children}
      </span>
    );
  }
  return (
    <button
      {...shared}
      {...keyboard}
      type="button"
      aria-label={target ? `${label}. ${target.does}` : label}
      aria-disabled={!target}
      onClick={target?.act}
    >
      {children}
    </button>
  );
}
