// The golf scorecard. The best score of each hole is circled, and a hole's number opens its hands.

import type { HoleScored, Rules } from "backnine";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "../app/Dialog.js";
import { Hands } from "./Hands.js";
import { SeatName } from "./SeatName.js";
import { type Cast, figure } from "./words.js";

/** The most empty columns drawn for holes to come. */
const HOLES_AHEAD = 9;

interface Props {
  rules: Rules;
  cast: Cast;
  holes: HoleScored[];
}

export function Scorecard({ rules, cast, holes }: Props): JSX.Element {
  const [opened, setOpened] = useState<HoleScored>();
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (holes.length > HOLES_AHEAD) scroller.current?.scrollTo(scroller.current.scrollWidth, 0);
  }, [holes.length]);
  const planned = Math.min(rules.match?.holes ?? holes.length + 1, HOLES_AHEAD);
  const columns = Array.from({ length: Math.max(planned, holes.length) }, (_, at) => holes[at]);
  const scores = holes.flatMap((hole) => hole.scores);
  const target = rules.match?.target;
  return (
    <section class="paper scorecard">
      <h2>Scorecard {target !== undefined && <small>ends at {target}</small>}</h2>
      <div ref={scroller} class="scrolls">
        <table>
          <thead>
            <tr>
              <th scope="col">Hole</th>
              {columns.map((hole, at) => (
                <th key={at} scope="col">
                  {hole ? (
                    <button
                      type="button"
                      aria-label={`How hole ${at + 1} was scored`}
                      onClick={() => setOpened(hole)}
                    >
                      {hole.playoff ? "P" : at + 1}
                    </button>
                  ) : (
                    at + 1
                  )}
                </th>
              ))}
              <th scope="col">Total</th>
            </tr>
          </thead>
          <tbody>
            {cast.names.map((_, seat) => (
              <tr key={seat}>
                <th scope="row">
                  <SeatName cast={{ ...cast, me: undefined }} seat={seat} />
                </th>
                {columns.map((hole, at) => (
                  <td key={at}>{hole && <Strokes hole={hole} seat={seat} />}</td>
                ))}
                <td>{figure(scores.findLast((score) => score.seat === seat)?.total ?? 0)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {opened && (
        <Dialog title={`Hole ${opened.hole}`} onClose={() => setOpened(undefined)}>
          <Hands rules={rules} cast={cast} hole={opened} />
        </Dialog>
      )}
    </section>
  );
}

function Strokes({ hole, seat }: { hole: HoleScored; seat: number }): JSX.Element {
  const strokes = hole.scores.find((score) => score.seat === seat)?.strokes;
  const best = strokes === Math.min(...hole.scores.map((score) => score.strokes ?? 0));
  return <span class={best ? "best" : undefined}>{figure(strokes ?? "–")}</span>;
}
