// Shows an event as movement. The board is already drawn as it is afterwards, so a copy of each
// card that moved flies in from where it was.

import { Phase, type SeenEvent, type View } from "backnine";
import { slotSpot } from "./Spot.js";

const FLIGHT_MS = 380;

export function touchedBy({ kind }: SeenEvent): string[] {
  switch (kind.case) {
    case "took":
    case "swapped":
    case "flipped":
    case "looked":
    case "showed":
      return [slotSpot(kind.value.seat, kind.value.slot)];
    case "peeked":
      return [slotSpot(kind.value.owner, kind.value.slot)];
    case "exchanged": {
      const { firstOwner, firstSlot, secondOwner, secondSlot } = kind.value;
      return [slotSpot(firstOwner, firstSlot), slotSpot(secondOwner, secondSlot)];
    }
    case "discarded": {
      const { seat, flippedSlot } = kind.value;
      return flippedSlot === undefined ? [] : [slotSpot(seat, flippedSlot)];
    }
    default:
      return [];
  }
}

function flightsOf(event: SeenEvent, before: View): [from: string, to: string][] {
  const { kind } = event;
  switch (kind.case) {
    case "drew":
      return [["stock", "held"]];
    case "took":
    case "swapped": {
      const slot = slotSpot(kind.value.seat, kind.value.slot);
      return [
        [kind.case === "took" ? "pile" : "held", slot],
        [slot, "pile"],
      ];
    }
    case "discarded":
      return before.phase === Phase.HOLDING ? [["held", "pile"]] : [];
    case "cleared":
      return kind.value.slots.map((slot) => [slotSpot(kind.value.seat, slot), "pile"]);
    case "exchanged": {
      const [one = "", other = ""] = touchedBy(event);
      return [
        [one, other],
        [other, one],
      ];
    }
    case "swapFailed":
      return kind.value.drawn ? [["held", "pile"]] : [];
    case "reshuffled":
      return [["pile", "stock"]];
    default:
      return [];
  }
}

export function animate(
  board: Element,
  event: SeenEvent,
  before: View | undefined,
  after: View,
): void {
  const spot = (name: string): Element | null => board.querySelector(`[data-spot="${name}"]`);
  if (document.hidden || matchMedia("(prefers-reduced-motion: reduce)").matches) return;

  if (before?.hole !== after.hole) {
    if (after.grids.every(({ turns }) => turns === 0)) deal(board);
    return;
  }
  const flights = event.seq === before.seq + 1 ? flightsOf(event, before) : [];
  for (const [from, to] of flights) fly(spot(from), spot(to)?.lastElementChild);
  for (const [seat, { slots }] of after.grids.entries()) {
    for (const [slot, { faceUp }] of slots.entries()) {
      const name = slotSpot(seat, slot);
      const turned = faceUp && !before.grids[seat]?.slots[slot]?.faceUp;
      if (!turned || flights.some(([, to]) => to === name)) continue;
      spot(name)?.firstElementChild?.animate({ rotate: ["y 90deg", "y 0deg"] }, 260);
    }
  }
}

function deal(board: Element): void {
  for (const grid of board.querySelectorAll(".grid")) {
    for (const [index, card] of [...grid.querySelectorAll(".card")].entries()) {
      card.animate(
        { opacity: [0, 1], scale: [0.6, 1] },
        { duration: 220, delay: index * 25, fill: "backwards", easing: "ease-out" },
      );
    }
  }
}

function fly(from: Element | null, card: Element | null | undefined): void {
  if (!from || !card) return;
  const start = from.getBoundingClientRect();
  const end = card.getBoundingClientRect();
  const copy = card.cloneNode(true) as HTMLElement;
  copy.classList.add("flying");
  copy.style.setProperty("--w", `${end.width}px`);
  copy.style.height = `${end.height}px`;
  copy.style.left = `${end.left}px`;
  copy.style.top = `${end.top}px`;
  document.body.append(copy);
  card.animate({ opacity: [0, 0] }, FLIGHT_MS);
  const path = {
    translate: [`${start.left - end.left}px ${start.top - end.top}px`, "0 0"],
    scale: [start.width / end.width, 1],
  };
  copy.animate(path, { duration: FLIGHT_MS, easing: "ease-in-out" }).onfinish = () => copy.remove();
}
