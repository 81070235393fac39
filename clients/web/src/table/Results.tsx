// What stands in the board's place after a hole, and after the match.

import type { HoleScored, MatchEnded } from "backnine";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { hashOf } from "../app/route.js";
import { Hands } from "../board/Hands.js";
import { SeatName } from "../board/SeatGrid.js";
import { type Cast, figure, tellEnding } from "../board/words.js";
import type { Sitting } from "./TablePage.js";

type Props = Sitting & { cast: Cast };

export function HoleResult({
  rules,
  playback,
  cast,
  hole,
}: Props & { hole: HoleScored }): JSX.Element {
  const next = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) next.current?.focus({ preventScroll: true });
  }, []);
  return (
    <section class="paper result stack">
      <h2>Hole {hole.hole}</h2>
      <Hands rules={rules} cast={cast} hole={hole} />
      <div class="actions">
        <button ref={next} type="button" class="primary" onClick={() => playback.dismissResult()}>
          Next hole
        </button>
        {playback.scene.farBehind && (
          <button type="button" onClick={() => playback.skipAhead()}>
            Skip ahead
          </button>
        )}
      </div>
    </section>
  );
}

export function MatchResult(props: Props & { ending: MatchEnded }): JSX.Element {
  const { match, rules, playback, cast, ending } = props;
  const { scorecard, view } = playback.scene;
  const lastHole = scorecard.at(-1);
  const seats = cast.names.map((_, seat) => ({ seat, rank: ending.ranks[seat] ?? 0 }));
  return (
    <section class="paper result stack">
      <h2 class="winner">{tellEnding(ending, cast)}</h2>
      <ol class="standings">
        {seats
          .sort((a, b) => a.rank - b.rank)
          .map(({ seat, rank }) => (
            <li key={seat} class={ending.winners.includes(seat) ? "won" : undefined}>
              {ending.winners.length > 0 && <span class="rank">{rank}</span>}
              <SeatName cast={cast} seat={seat} />
              {view.grids[seat]?.left && <span class="tag">left</span>}
              <span class="strokes">{figure(ending.totals[seat])}</span>
            </li>
          ))}
      </ol>
      <div class="actions">
        <a class="button primary" href={hashOf({ page: "replay", matchId: match.matchId })}>
          Replay and review
        </a>
        <a class="button" href="#/">
          New match
        </a>
      </div>
      {lastHole && <h3>Hole {lastHole.hole}</h3>}
      {lastHole && <Hands rules={rules} cast={cast} hole={lastHole} />}
    </section>
  );
}
