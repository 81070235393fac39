// The match, judged: the chance of winning, luck against skill, and the worst mistakes.

import type { ReviewMatchResponse } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Loaded } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { SeatName } from "../board/SeatName.js";
import { type Cast, signed, tellMove } from "../board/words.js";
import { castAt, type Film } from "./film.js";
import type { Judged, Position } from "./position.js";
import { WinPlot } from "./WinPlot.js";

const MISTAKES_SHOWN = 5;

interface Props {
  film: Film;
  at: number;
  cast: Cast;
  review: Loaded<ReviewMatchResponse>;
  moves: Judged[];
  onSeek: (seq: number) => void;
  onJump: (to: Position) => void;
}

export function Review(props: Props): JSX.Element {
  const { film, at, cast, onSeek } = props;
  const { value, error } = props.review;
  return (
    <section class="paper review">
      <h2>Review {value && <small>by {value.judge}</small>}</h2>
      <Problem error={error} />
      {!value && !error && <p class="soft">Judging each move…</p>}
      {value && (
        <>
          <WinPlot {...{ film, at, cast, onSeek }} chances={value.winChances} />
          <LuckAndSkill {...props} whole={value} />
          <Mistakes {...props} />
        </>
      )}
    </section>
  );
}

function LuckAndSkill({
  whole,
  film,
  moves,
  cast,
  at,
}: Props & { whole: ReviewMatchResponse }): JSX.Element {
  const { kind } = film.frames[at - 1]?.event ?? {};
  const nobodyWon = kind?.case === "matchEnded" && kind.value.winners.length === 0;
  const now = whole.winChances.findLast(({ seq }) => seq <= at) ?? whole.winChances[0];
  const noHoleCounts = whole.seats.every(({ lead, luck }) => lead === 0 && luck === 0);
  const strokes = (value: number): string => (noHoleCounts ? "–" : signed(value, 1));
  const costOf = (seat: number): number =>
    moves.reduce((sum, move) => sum + (move.seat === seat && !move.byClock ? move.cost : 0), 0);
  return (
    <table>
      <caption>
        {noHoleCounts
          ? "These players played no hole from its deal to its score, so nobody has a lead. "
          : "Lead adds up, over the holes that a seat finished, its strokes ahead of the mean of the others who finished them: luck plus skill. "}
        Cost is the sum of a seat's mistakes, in strokes, without the moves that the clock made.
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
        {whole.seats.map(({ seat = 0, lead, luck, skill }) => (
          <tr key={seat}>
            <th scope="row">
              <SeatName cast={cast} seat={seat} />
            </th>
            <td>{nobodyWon ? "–" : percent(now?.chances[seat])}</td>
            <td>{strokes(lead)}</td>
            <td>{strokes(luck)}</td>
            <td>{strokes(skill)}</td>
            <td>{costOf(seat).toFixed(1)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Rounding never makes a chance look like a certainty. */
function percent(chance: number | undefined): string {
  if (chance === undefined) return "–";
  if (chance > 0 && chance < 0.005) return "<1%";
  return chance < 1 && chance >= 0.995 ? ">99%" : `${Math.round(chance * 100)}%`;
}

function Mistakes({ film, moves, cast, onJump }: Props): JSX.Element {
  const [only, setOnly] = useState(-1);
  const worst = moves
    .filter(({ seat, isMistake }) => isMistake && (only < 0 || seat === only))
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
        {worst.map(({ at, seat = 0, hole, cost, played }) => (
          <li key={at}>
            <button type="button" onClick={() => onJump({ at, before: true })}>
              <b>
                {cost.toFixed(1)}
                <span class="unseen"> strokes:</span>
              </b>
              <span>
                <bdi>{castAt(film, at).names[seat]}</bdi>, hole {hole}, event {at}
                <small>{tellMove(played)}</small>
              </span>
            </button>
          </li>
        ))}
      </ol>
    </>
  );
}
