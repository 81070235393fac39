// One seat's name, cards and scores. In a player's own grid the arrow keys move among the slots.

import { Phase, type Rules, type Slot, type View } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { PlayingCard, tellCard } from "./PlayingCard.js";
import { SeatName } from "./SeatName.js";
import { type Marks, Spot, slotSpot } from "./Spot.js";
import { type Cast, figure } from "./words.js";

const IN_TURN = [Phase.TURN, Phase.HOLDING, Phase.POWER, Phase.TURN_END];

interface Props extends Marks {
  rules: Rules;
  view: View;
  cast: Cast;
  seat: number;
}

export function SeatGrid({ rules, view, cast, seat, ...marks }: Props): JSX.Element {
  const [focused, setFocused] = useState(0);
  const { slots = [], score, total, left } = view.grids[seat] ?? {};
  const columns = rules.grid?.columns ?? 1;
  const active = view.turn === seat && IN_TURN.includes(view.phase);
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
      </h2>
      <div class="grid">
        {slots.map((content, slot) => (
          <Spot
            key={slot}
            {...marks}
            name={slotSpot(seat, slot)}
            slot={slot}
            label={`slot ${slot}: ${tellSlot(content)}`}
            tabIndex={slot === focused ? 0 : -1}
            onFocus={() => setFocused(slot)}
            onKeyDown={(event) => step(slot, event)}
          >
            {!content.gone && (
              <PlayingCard rules={rules} card={content.card} down={!content.faceUp} />
            )}
          </Spot>
        ))}
        {slots.length === 0 && view.hole > 0 && <p class="away">Not in this hole</p>}
      </div>
      <p class="scores">
        <span class="score" title="What the known cards count">
          <small>showing </small>
          {figure(left ? "–" : (score ?? "–"))}
        </span>
        <span class="total">total {figure(total ?? 0)}</span>
      </p>
    </section>
  );
}

function tellSlot({ card, faceUp, gone }: Slot): string {
  if (gone) return "cleared";
  if (!card) return "face down";
  return faceUp ? tellCard(card) : `${tellCard(card)}, face down`;
}
