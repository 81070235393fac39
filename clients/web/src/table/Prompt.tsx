// The line in the middle of the table: what to do now, the time left, and the hint.

import { Phase, type View } from "backnine";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Problem } from "../app/Page.js";
import { type Cast, NO_COST, tellMove, who } from "../board/words.js";
import type { Scene } from "./playback.js";
import type { Turn } from "./useTurn.js";

const HURRY_SECONDS = 5;

interface Props {
  scene: Scene;
  cast: Cast;
  turn: Turn;
  hints: boolean;
  skip: () => void;
}

export function Prompt({ scene, cast, turn, hints, skip }: Props): JSX.Element {
  const { offer, hint = [] } = turn;
  const [best] = hint;
  const worse = hint.find(({ cost }) => cost >= NO_COST);
  return (
    <div class="prompt">
      <p role="status" class={offer ? "mine" : undefined}>
        {offer?.prompt ?? waitingFor(scene.view, cast)}
      </p>
      <div class="actions">
        {offer && scene.deadline !== undefined && <Countdown deadline={scene.deadline} />}
        {offer?.buttons.map(({ label, move }) => (
          <button key={label} type="button" onClick={() => turn.play(move)}>
            {label}
          </button>
        ))}
        {hints && cast.me !== undefined && (
          <button type="button" aria-disabled={!offer} onClick={turn.askForHint}>
            Hint
          </button>
        )}
        {scene.farBehind && (
          <button type="button" onClick={skip}>
            Skip ahead
          </button>
        )}
      </div>
      <p class="hint" aria-live="polite">
        {best && `Best: ${tellMove(best.move, cast.columns)}.`}
        {worse && ` Worse moves cost ${worse.cost.toFixed(1)} strokes or more.`}
      </p>
      <Problem error={turn.error} />
    </div>
  );
}

function waitingFor({ phase, turn, wentOut }: View, cast: Cast): string {
  if (phase === Phase.TEE_OFF) return "Teeing off…";
  if (phase === Phase.SCORING || phase === Phase.ENDED) return "Turning over the last cards…";
  if (wentOut !== undefined) return `${who(cast, wentOut)} went out.`;
  return turn === cast.me ? "…" : `${who(cast, turn)} is playing…`;
}

function Countdown({ deadline }: { deadline: number }): JSX.Element {
  const [, tick] = useState({});
  useEffect(() => {
    const timer = setInterval(() => tick({}), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  return (
    <span role="timer" class={seconds <= HURRY_SECONDS ? "clock hurry" : "clock"}>
      {seconds} s left
    </span>
  );
}
