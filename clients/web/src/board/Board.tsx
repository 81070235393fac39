// The table itself, for any rules: the seats around the stock, the drawn card and the pile.

import { Phase, type Rules, type SeenEvent, type View } from "backnine";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { animate, touchedBy } from "./motion.js";
import { PlayingCard, tellCard } from "./PlayingCard.js";
import { SeatGrid } from "./SeatGrid.js";
import { Seats } from "./Seats.js";
import { type Marks, Spot, slotSpot } from "./Spot.js";
import type { Cast } from "./words.js";

/** With more seats than this, the others get more room than the player's own. */
const ROOMY_SEATS = 4;

interface Props extends Omit<Marks, "touched"> {
  rules: Rules;
  view: View;
  cast: Cast;
  /** The event that led to this view. */
  event?: SeenEvent;
  /** Goes between the piles and the player's own seat. */
  children?: ComponentChildren;
}

export function Board({ rules, view, cast, event, targets, hinted, children }: Props): JSX.Element {
  const board = useRef<HTMLDivElement>(null);
  const before = useRef<View>();
  useLayoutEffect(() => {
    if (board.current && event && before.current?.seq !== view.seq) {
      animate(board.current, event, before.current, view);
    }
    before.current = view;
  });

  const { me } = cast;
  const seats = cast.names.map((_, index) => (index + (me ?? 0)) % cast.names.length);
  const chosen = (seat: number): string[] =>
    view.grids[seat]?.slots.flatMap((it, slot) => (it.chosen ? [slotSpot(seat, slot)] : [])) ?? [];
  const grid = (seat: number): JSX.Element => (
    <SeatGrid
      key={seat}
      {...{ rules, view, cast, seat, hinted }}
      targets={seat === me || view.phase === Phase.POWER ? targets : undefined}
      touched={[...(event ? touchedBy(event) : []), ...chosen(seat)]}
    />
  );
  const kind = me === undefined ? "watched" : seats.length > ROOMY_SEATS ? "crowded" : "";
  return (
    <div ref={board} class={`board ${kind}`} style={{ "--columns": rules.grid?.columns }}>
      <Seats rules={rules} side="far">
        {seats.filter((seat) => seat !== me).map(grid)}
      </Seats>
      <Piles {...{ rules, view, targets, hinted }} />
      {children}
      {me !== undefined && (
        <Seats rules={rules} side="own">
          {[grid(me)]}
        </Seats>
      )}
    </div>
  );
}

function Piles({ rules, view, ...marks }: Marks & { rules: Rules; view: View }): JSX.Element {
  const holding = view.phase === Phase.HOLDING;
  const held = view.held ? tellCard(view.held) : "face down";
  const top = view.pile.at(-1);
  return (
    <div class="piles">
      <div class="stock">
        <Spot {...marks} name="stock" label={`Stock: ${view.stockSize} cards`}>
          {view.stockSize > 0 && <PlayingCard rules={rules} />}
        </Spot>
        <span aria-hidden="true">Stock {view.stockSize}</span>
      </div>
      <div>
        <Spot name="held" label={`Drawn card: ${holding ? held : "none"}`}>
          {holding && <PlayingCard rules={rules} card={view.held} />}
        </Spot>
        <span aria-hidden="true">Drawn</span>
      </div>
      <div class="pile">
        <Spot {...marks} name="pile" label={`Pile: ${top ? tellCard(top) : "empty"}`}>
          {view.pile.slice(-2).map((card, index, { length }) => (
            <PlayingCard key={index} rules={rules} card={card} buried={index < length - 1} />
          ))}
        </Spot>
        <span aria-hidden="true">Pile</span>
      </div>
    </div>
  );
}
