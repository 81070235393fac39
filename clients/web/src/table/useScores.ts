// Running scores for the tables between two of the server's views. Only the server knows how cards
// count, so it is asked about each grid that an event has changed.

import type { Grid, Rules, View } from "backnine";
import { useRef } from "preact/hooks";
import { sleep, useLoad } from "../app/calls.js";
import { client } from "../app/server.js";

/** A table that is replaced sooner than this is not asked about. */
const SETTLE_MS = 50;

interface Scored {
  hand: string;
  score: number | undefined;
}

/** The view with every grid's score. One that is on its way stays at its last value meanwhile. */
export function useScores(rules: Rules, view: View): View {
  const known = useRef<Scored[]>([]).current;
  const hands = view.grids.map((grid) => handOf(grid, rules));
  for (const [seat, { score, slots }] of view.grids.entries()) {
    if (score !== undefined || slots.length === 0) known[seat] = { hand: hands[seat] ?? "", score };
  }
  useLoad(async (signal) => {
    await sleep(SETTLE_MS, signal);
    for (const [seat, hand] of hands.entries()) {
      if (known[seat]?.hand === hand) continue;
      const { score } = await client().scoreHand(rules, hand, { signal });
      known[seat] = { hand, score: score?.strokes };
    }
  }, hands.join("|"));
  return {
    ...view,
    grids: view.grids.map((grid, seat) => ({ ...grid, score: known[seat]?.score })),
  };
}

function handOf({ slots }: Grid, { grid }: Rules): string {
  const cards = slots.map(({ card, gone }, slot) => {
    const startsRow = slot > 0 && slot % (grid?.columns ?? 1) === 0;
    return `${startsRow ? "/ " : ""}${gone ? "_" : (card?.name ?? "?")}`;
  });
  return cards.join(" ");
}
