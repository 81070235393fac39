// "Play on from here": starts a practice match from the current event, or just before a mistake.

import { EndReason, PlayerKind, players, type Viewer } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../app/calls.js";
import { DialogButton } from "../app/Dialog.js";
import { ownName } from "../app/NameField.js";
import { Problem } from "../app/Problem.js";
import {
  isTunedBot,
  OpponentField,
  playerOf,
  sitDown,
  USUAL_BOT,
  useOpponents,
} from "../app/seating.js";
import { withKey } from "../app/server.js";
import { isMove, seatOf } from "../board/words.js";
import { castAt, type Film } from "./film.js";
import { type Judged, type Position, seqBefore } from "./position.js";
import type { Source } from "./source.js";

interface Props {
  source: Source;
  film: Film;
  position: Position;
  judged: Judged | undefined;
  viewer: Viewer;
}

interface Start {
  /** The last event to keep. */
  seq: number;
  /** The seats with something left to decide, the likeliest wish first. */
  seats: number[];
  /** It is just before the move that is being shown. */
  takesBack: boolean;
}

function startOf({ film, position, judged, viewer }: Props): Start {
  const { frames } = film;
  const takesBack = !!(position.before || judged?.isMistake);
  const seq = takesBack ? seqBefore(film, position.at) : position.at;
  const later = frames.slice(seq).map(({ event }) => event);
  const movers = later.filter((event) => isMove(event) || event.kind.case === "left").map(seatOf);
  const { kind } = frames.at(-1)?.event ?? {};
  const reason = kind?.case === "matchEnded" ? kind.value.reason : undefined;
  const isPlayedOut = reason === EndReason.COMPLETED || reason === EndReason.HOLE_CAP;
  const { grids = [], turn } = frames[seq - 1]?.view ?? {};
  const present = [...grids.keys()].filter((seat) => !grids[seat]?.left);
  const isOver = present.length < 2 || (reason !== undefined && later.length === 0);
  const able = isOver ? [] : present.filter((seat) => !isPlayedOut || movers.includes(seat));
  const wishes = [takesBack ? judged?.seat : undefined, viewer, movers[0] ?? turn];
  const wish = wishes.find((seat) => able.includes(seat as number));
  return {
    seq,
    takesBack,
    seats: able.toSorted((a, b) => Number(b === wish) - Number(a === wish)),
  };
}

export function ForkButton(props: Props): JSX.Element {
  const start = startOf(props);
  const label = "Play on from here";
  return (
    <DialogButton label={label} title={label} class="primary" disabled={start.seats.length === 0}>
      {() => <ForkForm {...props} start={start} />}
    </DialogButton>
  );
}

function ForkForm({ source, film, position, start }: Props & { start: Start }): JSX.Element {
  const { rules, header } = film;
  const { seq, seats, takesBack } = start;
  const { names } = castAt(film, seq + 1);
  const grids = film.frames[seq - 1]?.view.grids ?? [];
  const [me, setMe] = useState(seats[0] ?? 0);
  const bots = header.players.map(({ kind, name }) => (kind === PlayerKind.BOT ? name : ""));
  const [wanted, setWanted] = useState(bots);
  const [redeal, setRedeal] = useState(false);
  const tuned = [...new Set(bots.filter(isTunedBot))].map((name) => ({
    name,
    label: `${name} (bot)`,
  }));
  const opponents = [...useOpponents(rules.name), ...tuned];
  const chosen = wanted.map(
    (wish) => opponents.find(({ name }) => name === wish)?.name ?? USUAL_BOT,
  );
  const fork = useAction();

  const submit = (event: Event): void => {
    event.preventDefault();
    const seated = chosen.map(playerOf).with(me, players.reserved(ownName()));
    const options = { seq, players: seated, redealFor: redeal ? me : undefined };
    fork.run(async (signal) => {
      // A new match may need the API key, and a call has one bearer, so the log goes as a file.
      const bytes = await source.bytes();
      const { tickets } = await withKey((keyed) => keyed.log(bytes).fork({ ...options, signal }));
      sitDown(tickets, me, rules, signal);
    });
  };

  return (
    <form class="stack" onSubmit={submit}>
      <p>
        A practice match starts just {takesBack ? "before" : "after"} event {position.at}. The log
        stays as it is.
      </p>
      <div class="fields">
        <label>
          You play as
          <select value={me} onChange={(event) => setMe(Number(event.currentTarget.value))}>
            {names.map(
              (name, seat) =>
                seats.includes(seat) && (
                  <option key={seat} value={seat}>
                    {name}
                  </option>
                ),
            )}
          </select>
        </label>
        {chosen.map(
          (name, seat) =>
            seat !== me &&
            !grids[seat]?.left && (
              <OpponentField
                key={seat}
                label={`In place of ${names[seat]}`}
                opponents={opponents}
                value={name}
                onChange={(other) => setWanted(wanted.with(seat, other))}
              />
            ),
        )}
      </div>
      <label class="tick">
        <input type="checkbox" checked={redeal} onChange={() => setRedeal(!redeal)} />
        Deal again every card that your seat had not seen
      </label>
      <Problem error={fork.error} />
      <button type="submit" class="primary" aria-disabled={fork.busy}>
        Start practice match
      </button>
    </form>
  );
}
