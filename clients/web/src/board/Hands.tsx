// How one hole was scored: every hand, what each card counted, and the bonuses.

import type { HoleScored, Rules } from "backnine";
import type { SeatScore } from "backnine/proto/event";
import type { Combination } from "backnine/proto/rules";
import type { JSX } from "preact";
import { faceOf, PlayingCard } from "./PlayingCard.js";
import { SeatName } from "./SeatName.js";
import { type Cast, figure, isolated, listed, signed } from "./words.js";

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
      <ul class="hands" style={{ "--columns": rules.grid?.columns }}>
        {ranked.map((score) => (
          <li key={score.seat}>
            <h3>
              <SeatName cast={cast} seat={score.seat} />
              {hole.wentOut === score.seat && <span class="tag out">out</span>}
              <span class="strokes">{figure(score.strokes)}</span>
            </h3>
            <Hand rules={rules} score={score} />
            <p class="sum">
              {[...arithmetic(score), ...adjustments(score, hole, cast)].join("\n")}
            </p>
          </li>
        ))}
      </ul>
    </>
  );
}

function Hand(props: { rules: Rules; score: SeatScore }): JSX.Element {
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
            aria-label={`slot ${slot}: ${says}`}
          >
            {!gone && <PlayingCard rules={props.rules} card={faceOf(props.rules, name)} />}
          </span>
        );
      })}
    </div>
  );
}

function arithmetic({ hand }: SeatScore): string[] {
  const { cards = [], counts = [], combinations = [] } = hand ?? {};
  const effects = combinations.map(({ pattern, slots, cancelled, bonus, removed }) => {
    const names = slots.map((slot) => figure(cards[slot])).join(" ");
    const all = [removed && "cleared", cancelled.length > 0 && "cancelled", bonus && signed(bonus)];
    const effect = all.filter(Boolean).join(", ") || "no change";
    // A bonus for several groups of one card is named after its pattern, and has all their slots.
    const isPart = (other: Combination): boolean =>
      other.pattern === pattern &&
      other.slots.length < slots.length &&
      other.slots.every((slot) => slots.includes(slot));
    const parts = combinations.filter(isPart).length;
    return `${parts > 1 ? `bonus for ${pattern} × ${parts}` : pattern} (${names}): ${effect}`;
  });
  return [`Cards count ${figure(counts.reduce((sum, count) => sum + count, 0))}`, ...effects];
}

function adjustments(score: SeatScore, hole: HoleScored, cast: Cast): string[] {
  const own = hole.adjustments.filter(({ seat }) => seat === score.seat);
  return own.map(({ name, strokes, droppedOut }) => {
    if (name === "penalty" && hole.wentOut === score.seat)
      return penalty(score, strokes, hole, cast);
    const effects = [strokes !== 0 && signed(strokes), droppedOut && "drops out"];
    return `${isolated(name)}: ${effects.filter(Boolean).join(", ")}`;
  });
}

function penalty(score: SeatScore, added: number, hole: HoleScored, cast: Cast): string {
  const hand = ({ strokes = 0, penalty }: SeatScore): number => strokes - penalty;
  const own = hand(score);
  const others = hole.scores.filter((other) => other !== score);
  const lowest = Math.min(...others.map(hand));
  const rivals = others.filter((other) => hand(other) === lowest);
  const names = listed(rivals.map(({ seat = 0 }) => isolated(cast.names[seat])));
  const had = lowest === own ? "the same" : `only ${figure(lowest)}`;
  return `went out with ${figure(own)}, but ${names} had ${had}: ${signed(added)}`;
}
