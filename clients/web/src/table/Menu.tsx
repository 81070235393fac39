// The table's menu: pace, links, keys, and ways to end the match.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { CopyLink } from "../app/CopyLink.js";
import { useAction } from "../app/calls.js";
import { Dialog } from "../app/Dialog.js";
import { Problem } from "../app/Page.js";
import { hashOf } from "../app/route.js";
import { prefer, preference, savedMatch } from "../app/saved.js";
import { client } from "../app/server.js";
import type { Cast } from "../board/words.js";
import type { Sitting } from "./TablePage.js";
import { Invitations } from "./WaitingRoom.js";

const PACES = new Map([
  ["Relaxed", 1],
  ["Brisk", 0.5],
  ["Instant", 0],
]);

export function savedPace(): number {
  return PACES.get(preference("pace")) ?? 1;
}

export function Menu({
  match,
  join,
  playback,
  arrived,
  cast,
}: Sitting & { cast: Cast }): JSX.Element {
  const { matchId } = match;
  const { view, ending } = playback.scene;
  const { hostToken, spectatorToken, seatTokens = {} } = savedMatch(matchId) ?? {};
  // A fork starts without waiting for anyone, so its links are needed at once.
  const [open, setOpen] = useState(arrived && view.hole > 0 && Object.keys(seatTokens).length > 1);
  const ends = useAction();
  const end = (question: string, call: () => Promise<void>): void =>
    ends.run(async () => {
      if (!confirm(question)) return;
      await call();
      setOpen(false);
    });
  const ownToken = cast.me === undefined ? undefined : seatTokens[cast.me];
  const playing = cast.me !== undefined && view.hole > 0 && !view.grids[cast.me]?.left;

  return (
    <>
      <button type="button" class="link" onClick={() => setOpen(true)}>
        Menu
      </button>
      {open && (
        <Dialog title="This match" onClose={() => setOpen(false)}>
          <div class="stack">
            <label>
              Pace of other players' moves
              <select
                onChange={(event) => {
                  prefer("pace", event.currentTarget.value);
                  playback.pace = savedPace();
                }}
              >
                {[...PACES].map(([name, pace]) => (
                  <option key={name} selected={pace === playback.pace}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
            <Invitations matchId={matchId} cast={cast} />
            {(spectatorToken || match.listed) && (
              <CopyLink
                label="Link for watchers"
                route={{ page: "match", matchId, token: spectatorToken }}
              />
            )}
            {ownToken && (
              <CopyLink
                label="Your own seat, for another device"
                route={{ page: "match", matchId, token: ownToken }}
              />
            )}
            <p class="soft">
              Keys: <kbd>D</kbd> draws, <kbd>P</kbd> picks the pile, <kbd>Esc</kbd> undoes that, the
              arrows move in your grid, <kbd>Enter</kbd> picks a card
              {match.practice && (
                <>
                  , <kbd>H</kbd> gives a hint
                </>
              )}
              .
            </p>
            <div class="actions">
              {match.practice && hostToken && (
                <a class="button" href={hashOf({ page: "replay", matchId, at: view.seq })}>
                  Replay so far
                </a>
              )}
              {playing && !ending && (
                <button
                  type="button"
                  onClick={() =>
                    end("Resign? You will be placed last.", async () => (await join()).resign())
                  }
                >
                  Resign
                </button>
              )}
              {hostToken && !ending && (
                <button
                  type="button"
                  onClick={() =>
                    end("Stop the match for everyone?", () =>
                      client().match(matchId, hostToken).abort(),
                    )
                  }
                >
                  Stop the match
                </button>
              )}
            </div>
            <Problem error={ends.error} />
          </div>
        </Dialog>
      )}
    </>
  );
}
