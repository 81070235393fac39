// What stands in the board's place after a hole, and after the match.

import { type HoleScored, hasReason, LeaveReason, type MatchEnded } from "backnine";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { go, hashOf } from "../app/route.js";
import { saveMatch } from "../app/saved.js";
import { Hands } from "../board/Hands.js";
import { SeatName } from "../board/SeatName.js";
import { type Cast, figure, tellEnding, titleOf } from "../board/words.js";
import { Countdown } from "./Countdown.js";
import type { Sitting } from "./sitting.js";

interface Props {
  sitting: Sitting;
  cast: Cast;
}

export function HoleResult({ sitting, cast, hole }: Props & { hole: HoleScored }): JSX.Element {
  const { access, playback } = sitting;
  const next = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (!document.querySelector("dialog")) next.current?.focus({ preventScroll: true });
  }, []);
  return (
    <section class="paper result stack">
      <h2>Hole {hole.hole}</h2>
      <Hands rules={access.rules} cast={cast} hole={hole} />
      <div class="actions onward">
        <button ref={next} type="button" class="primary" onClick={() => playback.dismissResult()}>
          Next hole
        </button>
        {playback.isFarBehind && (
          <button type="button" onClick={() => playback.skipAhead()}>
            Skip ahead
          </button>
        )}
        {playback.isAwaited && <span class="soft">It is dealt, and waits for your move.</span>}
        {playback.isAwaited && <Countdown {...sitting} />}
      </div>
    </section>
  );
}

export function MatchResult({
  sitting,
  cast,
  ending,
}: Props & { ending: MatchEnded }): JSX.Element {
  const { access, playback } = sitting;
  const { scorecard, story } = playback.scene;
  const { matchId, rules } = access;
  const lastHole = scorecard.at(-1);
  const seats = story.occupants.map(({ left }, seat) => ({
    seat,
    left,
    rank: ending.ranks[seat] ?? 0,
  }));
  return (
    <section class="paper result stack">
      <h2 class="winner">{tellEnding(ending, cast)}</h2>
      <ol class="standings">
        {seats
          .sort((a, b) => a.rank - b.rank)
          .map(({ seat, left, rank }) => (
            <li key={seat} class={ending.winners.includes(seat) ? "won" : undefined}>
              {ending.winners.length > 0 && <span class="rank">{rank}</span>}
              <SeatName cast={cast} seat={seat} />
              {left && <span class="tag">{LeaveReason[left].toLowerCase()}</span>}
              <span class="strokes">{figure(ending.totals[seat])}</span>
            </li>
          ))}
      </ol>
      <div class="actions">
        {story.me !== undefined && <RematchButton {...sitting} />}
        <a class="button" href={hashOf({ page: "replay", matchId })}>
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

function RematchButton({ access, seat }: Sitting): JSX.Element {
  const { rules, hostToken, spectatorToken } = access;
  const asking = useAction();
  const rematch = async (signal: AbortSignal): Promise<void> => {
    const { matchId, token } = await (await seat()).rematch({ signal }).catch((error) => {
      if (!hasReason(error, "SEAT_TAKEN", "MATCH_OVER")) throw error;
      throw new Error("The rematch went ahead without you. Ask a player for a link to watch it.");
    });
    // A rematch keeps the host's token and the spectators'.
    saveMatch(matchId, { title: titleOf(rules), seatToken: token, hostToken, spectatorToken });
    go({ page: "match", matchId });
  };
  return (
    <>
      <button
        type="button"
        class="primary"
        aria-disabled={asking.busy}
        onClick={() => asking.run(rematch)}
      >
        Rematch
      </button>
      <Problem error={asking.error} />
    </>
  );
}
