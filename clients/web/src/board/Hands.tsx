// How one hole was scored: every hand, what each card counted, and the bonuses.

import type { HoleScored, Rules } from "backnine";
import type { SeatScore } from "backnine/proto/event";
import type { JSX } from "preact";
import { faceOf, PlayingCard } from "./PlayingCard.js";
import { SeatName } from "./SeatGrid.js";
import { type Cast, figure, place, signed } from "./words.js";

interface Props {
  rules: Rules;
  cast: Cast;
  hole: HoleScored;
}

export function Hands({ rules, cast, hole }: Props): JSX.Element {
  const ranked = hole.scores.toSorted((a, b) => (a.strokes ?? 0) - (b.strokes ?? 0));
  return (
    <>
      {hole.capped && <p class="soft">The hole ran out of turns, and was scored as it lay.</p>}
      {hole.playoff && <p class="soft">A playoff hole does not count toward the totals.</p>}
      <ul class="hands" style={{ "--columns": cast.columns }}>
        {ranked.map((score) => (
          <li key={score.seat}>
            <h3>
              <SeatName cast={cast} seat={score.seat} />
              {hole.wentOut === score.seat && <span class="tag out">out</span>}
              <span class="strokes">{figure(score.strokes)}</span>
            </h3>
            <Hand rules={rules} columns={cast.columns} score={score} />
            <p class="sum">{arithmetic(score)}</p>
          </li>
        ))}
      </ul>
    </>
  );
}

function Hand(props: { rules: Rules; columns: number; score: SeatScore }): JSX.Element {
  const { cards = [], counts = [], combinations = [] } = props.score.hand ?? {};
  const slotsOf = (key: "slots" | "cancelled"): number[] => combinations.flatMap((c) => c[key]);
  return (
    <div class="grid">
      {cards.map((name, slot) => {
        const gone = name === "_";
        const says = gone ? "cleared" : `${figure(name)}, counts ${figure(counts[slot])}`;
        const matched = slotsOf("slots").includes(slot) ? " matched" : "";
        return (
          <span
            key={slot}
            class={`spot${matched}${slotsOf("cancelled").includes(slot) ? " cancelled" : ""}`}
            role="img"
            aria-label={`${place(slot, props.columns)}: ${says}`}
          >
            {!gone && <PlayingCard rules={props.rules} card={faceOf(props.rules, name)} />}
          </span>
        );
      })}
    </div>
  );
}

function arithmetic({ hand, penalty }: SeatScore): string {
  const { cards = [], counts = [], combinations = [] } = hand ?? {};
  const parts = [`Cards count ${figure(counts.reduce((sum, count) => sum + count, 0))}`];
  for (const { pattern, slots, cancelled, bonus, removed } of combinations) {
    const names = [...new Set(slots.map((slot) => figure(cards[slot])))].join(" ");
    const effects = [
      removed && "cleared",
      cancelled.length > 0 && "cancelled",
      bonus && signed(bonus),
    ];
    parts.push(`${pattern} of ${names}: ${effects.filter(Boolean).join(", ") || "no change"}`);
  }
  if (penalty) parts.push(`out without the lowest score: ${signed(penalty)}`);
  return parts.join("\n");
}
