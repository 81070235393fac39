// The match, judged: the chance of winning, luck against skill, and the worst mistakes.

import type { ReviewMatchResponse } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Loaded } from "../app/calls.js";
import { Problem } from "../app/Page.js";
import { SeatName } from "../board/SeatGrid.js";
import { type Cast, NO_COST, signed, tellMove } from "../board/words.js";
import type { Film } from "./film.js";
import { WinPlot } from "./WinPlot.js";

const MISTAKES_SHOWN = 5;

interface Props {
  film: Film;
  at: number;
  cast: Cast;
  review: Loaded<ReviewMatchResponse>;
  onSeek: (seq: number) => void;
}

export function Review({ film, at, cast, review: { value, error }, onSeek }: Props): JSX.Element {
  return (
    <section class="paper review">
      <h2>Review {value && <small>by {value.judge}</small>}</h2>
      <Problem error={error} />
      {!value && !error && <p class="soft">Judging each move…</p>}
      {value && (
        <>
          <WinPlot {...{ film, at, cast, onSeek }} chances={value.winChances} />
          <LuckAndSkill review={value} cast={cast} at={at} />
          <Mistakes review={value} cast={cast} onSeek={onSeek} />
        </>
      )}
    </section>
  );
}

type Judged = Pick<Props, "cast"> & { review: ReviewMatchResponse };

function LuckAndSkill({ review, cast, at }: Judged & { at: number }): JSX.Element {
  const now = review.winChances.findLast(({ seq }) => seq <= at) ?? review.winChances[0];
  return (
    <table>
      <caption>
        Lead is strokes ahead of the others' mean at the end: luck plus skill. Cost is the sum of a
        player's own mistakes, in strokes.
      </caption>
      <thead>
        <tr>
          {["Player", "To win", "Lead", "Luck", "Skill", "Cost"].map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {review.seats.map(({ seat = 0, lead, luck, skill, cost }) => (
          <tr key={seat}>
            <th scope="row">
              <SeatName cast={cast} seat={seat} />
            </th>
            <td>{Math.round((now?.chances[seat] ?? 0) * 100)}%</td>
            <td>{signed(lead, 1)}</td>
            <td>{signed(luck, 1)}</td>
            <td>{signed(skill, 1)}</td>
            <td>{cost.toFixed(1)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Mistakes({ review, cast, onSeek }: Judged & Pick<Props, "onSeek">): JSX.Element {
  const [only, setOnly] = useState(-1);
  const worst = review.decisions
    .filter(({ seat, cost }) => cost >= NO_COST && (only < 0 || seat === only))
    .sort((a, b) => b.cost - a.cost)
    .slice(0, MISTAKES_SHOWN);
  return (
    <>
      <div class="actions">
        <h3>Worst mistakes</h3>
        <select
          aria-label="Whose mistakes"
          onChange={(e) => setOnly(e.currentTarget.selectedIndex - 1)}
        >
          {["Everyone", ...cast.names].map((name, index) => (
            <option key={index}>{name}</option>
          ))}
        </select>
      </div>
      {worst.length === 0 && <p class="soft">None.</p>}
      <ol class="mistakes">
        {worst.map(({ seq, seat, hole, cost, played }) => (
          <li key={seq}>
            <button type="button" onClick={() => onSeek(seq)}>
              <b>
                {cost.toFixed(1)}
                <span class="unseen"> strokes:</span>
              </b>
              <span>
                <bdi>{cast.names[seat ?? 0]}</bdi>, hole {hole}
                <small>{tellMove(played, cast.columns)}</small>
              </span>
            </button>
          </li>
        ))}
      </ol>
    </>
  );
}
