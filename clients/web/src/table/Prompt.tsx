// The middle of the table: what to do now or whom the match waits for, the time left, and the hint.

import { Phase } from "backnine";
import type { JSX } from "preact";
import { sleep, useAction, useLoad } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { type Cast, listed, NO_COST, tellMove, who } from "../board/words.js";
import { Countdown } from "./Countdown.js";
import { teeOffLeft } from "./offer.js";
import { seatBot } from "./Players.js";
import type { Sitting } from "./sitting.js";
import type { Turn } from "./useTurn.js";

/** After this long without a move, the others are offered a bot in the player's place. */
const WALKED_AWAY_MS = 60_000;

interface Props {
  sitting: Sitting;
  cast: Cast;
  turn: Turn;
}

export function Prompt({ sitting, cast, turn }: Props): JSX.Element {
  const { access, playback } = sitting;
  const { offer, hint = [] } = turn;
  const [best] = hint;
  const worse = hint.find(({ cost }) => cost >= NO_COST);
  return (
    <>
      <div class="prompt">
        <p role="status" class={offer ? "mine" : undefined}>
          {offer?.prompt ?? waitingFor(sitting, cast)}
        </p>
        <p class="hint" aria-live="polite">
          {best && `Best: ${tellMove(best.move)}.`}
          {worse && ` Worse moves cost ${worse.cost.toFixed(1)} or more.`}
        </p>
        <Problem error={turn.error} />
      </div>
      <div class="choices">
        <Countdown {...sitting} />
        {access.match.practice && playback.scene.view.seat !== undefined && (
          <button type="button" aria-disabled={!offer} onClick={turn.askForHint}>
            Hint
          </button>
        )}
        {offer?.buttons.map(({ label, move }) => (
          <button key={label} type="button" onClick={() => turn.play(move)}>
            {label}
          </button>
        ))}
        {playback.isFarBehind && (
          <button type="button" onClick={() => playback.skipAhead()}>
            Skip ahead
          </button>
        )}
        {!offer && <StandInOffer sitting={sitting} cast={cast} />}
      </div>
    </>
  );
}

function awaitedSeats({ access, playback }: Sitting): number[] {
  const { phase, grids } = playback.scene.view;
  if (phase !== Phase.TEE_OFF) return playback.mover === undefined ? [] : [playback.mover];
  return [...grids.keys()].filter((seat) => teeOffLeft(access.rules, grids[seat]) > 0);
}

function waitingFor(sitting: Sitting, cast: Cast): string {
  const { isSending, scene } = sitting.playback;
  const { phase, wentOut, seat: own } = scene.view;
  if (isSending) return "Sending your move…";
  if (phase === Phase.SCORING || phase === Phase.ENDED) return "Turning over the last cards…";
  const others = awaitedSeats(sitting).filter((seat) => seat !== own);
  const names = listed(others.map((seat) => who({ names: cast.names }, seat)));
  if (!names) return phase === Phase.TEE_OFF ? "Teeing off…" : "Finishing the turn…";
  if (phase === Phase.TEE_OFF) return `Waiting for ${names} to tee off.`;
  if (wentOut !== undefined) return `${who(cast, wentOut)} went out. Last turn for ${names}.`;
  return `Waiting for ${names} to ${phase === Phase.HOLDING ? "keep or discard a card" : "play"}.`;
}

function StandInOffer({ sitting, cast }: Omit<Props, "turn">): JSX.Element | null {
  const { controls, playback } = sitting;
  const { story } = playback.scene;
  const asking = useAction();
  const { value: isLate } = useLoad(
    (signal) => sleep(WALKED_AWAY_MS, signal).then(() => true),
    playback.latestSeq,
  );
  const seat = awaitedSeats(sitting).find((it) => it !== story.me && !story.occupants[it]?.isBot);
  if (!isLate || !controls || story.paused || seat === undefined) return null;
  return (
    <>
      <button type="button" onClick={() => asking.run(() => seatBot(controls, seat))}>
        Let a bot play for {who(cast, seat)}
      </button>
      <Problem error={asking.error} />
    </>
  );
}
