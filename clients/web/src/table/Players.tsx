// Who sits where, and what this browser may do about each seat.

import { type Match, players } from "backnine";
import type { JSX } from "preact";
import { useAction } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { USUAL_BOT } from "../app/seating.js";
import type { Occupant } from "../board/occupants.js";
import { SeatName } from "../board/SeatName.js";
import { type Cast, isolated } from "../board/words.js";
import type { Sitting } from "./sitting.js";

export function seatBot(controls: Match, seat: number): Promise<unknown> {
  return controls.setSeat({ seat, player: players.bot(USUAL_BOT) });
}

export function Players({ sitting, cast }: { sitting: Sitting; cast: Cast }): JSX.Element {
  const action = useAction();
  const { occupants } = sitting.playback.scene.story;
  return (
    <>
      <ul class="standings players">
        {occupants.map((occupant, seat) => (
          <li key={seat}>
            {occupant.isFree ? <i>Free seat</i> : <SeatName cast={cast} seat={seat} />}
            {!occupant.isFree && tagOf(occupant) && <span class="tag">{tagOf(occupant)}</span>}
            <span class="actions">
              {[...choicesFor(sitting, seat, cast)].map(([label, act]) => (
                <button key={label} type="button" class="link" onClick={() => action.run(act)}>
                  {label}
                </button>
              ))}
            </span>
          </li>
        ))}
      </ul>
      <Problem error={action.error} />
    </>
  );
}

function tagOf({ awaited, left, isBot, absent }: Occupant): string | undefined {
  if (left) return "left";
  if (awaited) return "not here yet";
  if (absent !== undefined) return "away";
  return isBot ? "bot" : undefined;
}

type Choice = [label: string, act: () => Promise<unknown>];

function* choicesFor(sitting: Sitting, seat: number, cast: Cast): Generator<Choice> {
  const { playback, watched, host } = sitting;
  const { story, ending } = playback.scene;
  const { occupants, me } = story;
  const occupant = occupants[seat];
  if (!occupant || occupant.left || ending) return;
  const hasLeft = me !== undefined && occupants[me]?.left;
  const controls = seat === me ? watched : hasLeft ? host : sitting.controls;
  const isWaiting = occupants.some(({ awaited }) => awaited);
  // Bots alone would finish the match at once.
  const othersPlay = occupants.some((other) => other !== occupant && !other.isBot && !other.left);
  if (controls && occupant.absent !== undefined) {
    const label = seat === me ? "Take my seat back" : "Give the seat back";
    yield [label, () => controls.setSeat({ seat, giveBack: true })];
  } else if (controls && !occupant.isBot && (isWaiting ? occupant.awaited : othersPlay)) {
    yield [isWaiting ? "Seat a bot" : "Let a bot play", () => seatBot(controls, seat)];
  }
  if (host && seat !== me && !occupant.isFree) {
    const effect = isWaiting ? "The seat becomes free." : "This cannot be undone.";
    const question = `Remove ${isolated(cast.names[seat])}? ${effect}`;
    yield ["Remove", async () => confirm(question) && host.setSeat({ seat, remove: true })];
  }
}
