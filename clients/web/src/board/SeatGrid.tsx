// One seat's name, total and cards. In a player's own grid the arrow keys move among the slots.

import { Phase, type Rules, type Slot, type View } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { PlayingCard, tellCard } from "./PlayingCard.js";
import { type Marks, Spot, slotSpot } from "./Spot.js";
import { type Cast, figure, place } from "./words.js";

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

interface Props extends Marks {
  rules: Rules;
  view: View;
  cast: Cast;
  seat: number;
}

export function SeatGrid({ rules, view, cast, seat, ...marks }: Props): JSX.Element {
  const [focused, setFocused] = useState(0);
  const { slots = [], total, left } = view.grids[seat] ?? {};
  const { columns } = cast;
  const active = view.turn === seat && (view.phase === Phase.TURN || view.phase === Phase.HOLDING);
  const standing = left ? "left" : view.wentOut === seat ? "out" : view.dealer === seat && "dealer";

  const step = (slot: number, event: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!by) return;
    event.preventDefault();
    const grid = (event.currentTarget as Element).parentElement;
    (grid?.children[slot + by] as HTMLElement | undefined)?.focus();
  };

  return (
    <section class={`seat${active ? " active" : ""}${left ? " left" : ""}`}>
      <h2>
        <SeatName cast={cast} seat={seat} />
        {standing && <span class={`tag ${standing}`}>{standing}</span>}
        <span class="total">
          <span class="unseen">total </span>
          {figure(total ?? 0)}
        </span>
      </h2>
      <div class="grid">
        {slots.map((content, slot) => (
          <Spot
            key={slot}
            {...marks}
            name={slotSpot(seat, slot)}
            label={`${place(slot, columns)}: ${tellSlot(content)}`}
            tabIndex={slot === focused ? 0 : -1}
            onFocus={() => setFocused(slot)}
            onKeyDown={(event) => step(slot, event)}
          >
            {!content.gone && (
              <PlayingCard rules={rules} card={content.card} down={!content.faceUp} />
            )}
          </Spot>
        ))}
      </div>
      {slots.length === 0 && view.hole > 0 && <p class="away">Not in this hole</p>}
    </section>
  );
}

export function SeatName({ cast, seat = 0 }: { cast: Cast; seat?: number }): JSX.Element {
  return (
    <span class="name" style={{ "--seat": seatColour(seat) }} title={cast.names[seat]}>
      <bdi>{cast.names[seat]}</bdi>
      {seat === cast.me && " (you)"}
    </span>
  );
}

export function seatColour(seat: number): string {
  const colour = COLOURS[seat % COLOURS.length];
  return seat < COLOURS.length ? `${colour}` : `color-mix(in srgb, ${colour} 55%, black)`;
}

function tellSlot({ card, faceUp, gone }: Slot): string {
  if (gone) return "cleared";
  if (!card) return "face down";
  return faceUp ? tellCard(card) : `${tellCard(card)}, face down`;
}
