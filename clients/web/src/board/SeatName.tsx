// A seat's name and colour.

import type { JSX } from "preact";
import type { Cast } from "./words.js";

const COLOURS = [
  "#2f7de1",
  "#e8692c",
  "#a557d6",
  "#d9a400",
  "#12a594",
  "#e0509a",
  "#7a8794",
  "#74a80f",
];

/** Where a name must be cut, its number stays, since that is what tells two seats apart. */
export function SeatName({ cast, seat = 0 }: { cast: Cast; seat?: number }): JSX.Element {
  const whole = cast.names[seat] ?? "";
  const number = whole.endsWith(`#${seat}`) ? `#${seat}` : "";
  return (
    <span class="name" style={{ "--seat": seatColour(seat) }} title={whole}>
      <bdi>{whole.slice(0, whole.length - number.length)}</bdi>
      {number}
      {seat === cast.me && " (you)"}
    </span>
  );
}

export function seatColour(seat: number): string {
  const colour = COLOURS[seat % COLOURS.length];
  return seat < COLOURS.length ? `${colour}` : `color-mix(in srgb, ${colour} 55%, black)`;
}
