// The table itself, for any rules: the seats around the stock, the drawn card and the pile.

import { Phase, type Rules, type SeenEvent, type View } from "backnine";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { animate, touchedBy } from "./motion.js";
import { PlayingCard, tellCard } from "./PlayingCard.js";
import { SeatGrid } from "./SeatGrid.js";
import { type Marks, Spot } from "./Spot.js";
import type { Cast } from "./words.js";

interface Props extends Omit<Marks, "touched"> {
  rules: Rules;
  view: View;
  cast: Cast;
  /** The event that led to this view. */
  event?: SeenEvent;
  /** Goes between the piles and the near seats. */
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
    // A keyboard can scroll only what it can focus.
    for (const seats of board.current?.querySelectorAll<HTMLElement>(".far, .even") ?? []) {
      if (seats.scrollWidth > seats.clientWidth) seats.tabIndex = 0;
      else seats.removeAttribute("tabindex");
    }
  });

  const seats = cast.names.map((_, index) => (index + (cast.me ?? 0)) % cast.names.length);
  const near = cast.me === undefined ? Math.floor(seats.length / 2) : 1;
  const row = (side: string, list: number[]): JSX.Element => (
    <div class={`seats ${side}`} style={{ "--count": list.length }}>
      {list.map((seat) => (
        <SeatGrid
          key={seat}
          {...{ rules, view, cast, seat, hinted }}
          targets={seat === cast.me ? targets : undefined}
          touched={event && touchedBy(event)}
        />
      ))}
    </div>
  );
  return (
    <div
      ref={board}
      class="board"
      style={{ "--columns": cast.columns, "--rows": rules.grid?.rows ?? 1 }}
    >
      {row(cast.me === undefined ? "even" : "far", seats.slice(near))}
      <Piles {...{ rules, view, targets, hinted }} />
      {children}
      {row(cast.me === undefined ? "even" : "own", seats.slice(0, near).reverse())}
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
        <span aria-hidden="true">Stock · {view.stockSize}</span>
      </div>
      <div>
        <Spot name="held" label={`Drawn card: ${holding ? held : "none"}`}>
          {holding && <PlayingCard rules={rules} card={view.held} />}
        </Spot>
        <span aria-hidden="true">Drawn</span>
      </div>
      <div class="pile">
        <Spot {...marks} name="pile" label={`Pile: ${top ? tellCard(top) : "empty"}`}>
          {view.pile.slice(-2).map((card, index) => (
            <PlayingCard key={index} rules={rules} card={card} />
          ))}
        </Spot>
        <span aria-hidden="true">Pile</span>
      </div>
    </div>
  );
}
