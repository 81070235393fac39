// "Play on from here": starts a practice match from the current event.

import { Phase, players, type Viewer } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../app/calls.js";
import { Dialog } from "../app/Dialog.js";
import { Problem } from "../app/Page.js";
import { preference } from "../app/saved.js";
import { OpponentField, playerOf, sitDown, useOpponents } from "../app/seating.js";
import { withKey } from "../app/server.js";
import type { Cast } from "../board/words.js";
import type { Film } from "./film.js";
import type { Source } from "./source.js";

const STAND_IN = "greedy";

interface Props {
  source: Source;
  film: Film;
  at: number;
  cast: Cast;
  viewer: Viewer;
}

export function ForkButton(props: Props): JSX.Element {
  const [open, setOpen] = useState(false);
  const over = props.film.frames[props.at - 1]?.view.phase === Phase.ENDED;
  return (
    <>
      <button type="button" class="primary" disabled={over} onClick={() => setOpen(true)}>
        Play on from here
      </button>
      {open && (
        <Dialog title="Play on from here" onClose={() => setOpen(false)}>
          <ForkForm {...props} />
        </Dialog>
      )}
    </>
  );
}

function ForkForm({ source, film, at, cast, viewer }: Props): JSX.Element {
  const { rules, header } = film;
  const [seq] = useState(at);
  const [me, setMe] = useState(
    typeof viewer === "number" ? viewer : (film.frames[at - 1]?.view.turn ?? 0),
  );
  const [wanted, setWanted] = useState(header.players.map(({ name }) => name));
  const [redeal, setRedeal] = useState(false);
  const opponents = useOpponents(rules.name);
  const chosen = wanted.map(
    (wish) => opponents.find(({ name }) => name === wish)?.name ?? STAND_IN,
  );
  const fork = useAction();

  const submit = (event: Event): void => {
    event.preventDefault();
    const seated = chosen.map(playerOf).with(me, players.reserved(preference("name")));
    const options = { seq, players: seated, redealFor: redeal ? me : undefined };
    fork.run(async () => {
      // A new match may need the API key, and a call has one bearer, so the log goes as a file.
      const { bytes } = await source.file();
      const { tickets } = await withKey((client) => client.log(bytes).fork(options));
      sitDown(tickets, me, rules.title || rules.name);
    });
  };

  return (
    <form class="stack" onSubmit={submit}>
      <p>A practice match starts just after event {seq}. The log stays as it is.</p>
      <div class="fields">
        <label>
          You play as
          <select onChange={(event) => setMe(event.currentTarget.selectedIndex)}>
            {cast.names.map((name, seat) => (
              <option key={seat} selected={seat === me}>
                {name}
              </option>
            ))}
          </select>
        </label>
        {chosen.map(
          (name, seat) =>
            seat !== me && (
              <OpponentField
                key={seat}
                label={`In place of ${cast.names[seat]}`}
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
