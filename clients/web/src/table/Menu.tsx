// The table's menu: the players, pace, links, keys, and ways to pause or end the match.

import type { JSX } from "preact";
import { lookingTokens } from "../app/access.js";
import { CopyLink, QrCode } from "../app/CopyLink.js";
import { useAction } from "../app/calls.js";
import { DialogButton } from "../app/Dialog.js";
import { Problem } from "../app/Problem.js";
import { hashOf, type MatchRoute } from "../app/route.js";
import { listTokens, prefer } from "../app/saved.js";
import type { Cast } from "../board/words.js";
import { Players } from "./Players.js";
import { PACES, savedPace } from "./pace.js";
import type { Playback } from "./playback.js";
import type { Sitting } from "./sitting.js";
import { Terms } from "./Terms.js";
import type { Memory } from "./useMemory.js";

interface Props {
  sitting: Sitting;
  cast: Cast;
  memory: Memory;
}

export function Menu({ sitting, cast, memory }: Props): JSX.Element {
  const { access, playback } = sitting;
  return (
    <DialogButton label="Menu" title="This match">
      {(close) => (
        <div class="stack">
          <Players sitting={sitting} cast={cast} />
          <MatchActions sitting={sitting} onDone={close} />
          <Terms match={access.match} />
          <PaceField playback={playback} />
          {memory.applies && (
            <label class="tick">
              <input type="checkbox" checked={memory.isOn} onChange={memory.toggle} />
              Leave face-down cards to my memory
            </label>
          )}
          <Links {...sitting} />
          <p class="soft">
            Keys: <kbd>D</kbd> draws, <kbd>P</kbd> picks the pile, <kbd>Esc</kbd> undoes that, the
            arrows move in your grid, <kbd>Enter</kbd> picks a card, and in a practice match{" "}
            <kbd>H</kbd> gives a hint.
          </p>
        </div>
      )}
    </DialogButton>
  );
}

function MatchActions({ sitting, onDone }: { sitting: Sitting; onDone: () => void }): JSX.Element {
  const { access, playback, host, controls, seat } = sitting;
  const { matchId, match } = access;
  const { view, story, ending } = playback.scene;
  const isPlayed = !ending && !story.occupants.some(({ awaited }) => awaited);
  const isIn = story.me !== undefined && !story.occupants[story.me]?.left;
  const clocks = isPlayed && match.clock && (isIn ? controls : host);
  const action = useAction();
  const button = (label: string, act: () => Promise<void>, question?: string): JSX.Element => {
    const ask = async (): Promise<void> => {
      if (!question || confirm(question)) await act().then(onDone);
    };
    return (
      <button type="button" onClick={() => action.run(ask)}>
        {label}
      </button>
    );
  };
  const resign = async (): Promise<void> => (await seat()).resign();
  return (
    <>
      <div class="actions">
        {clocks && !story.paused && button("Pause", () => clocks.pause())}
        {clocks && story.paused && button("Resume", () => clocks.resume())}
        {match.practice && host && view.hole > 0 && (
          <a class="button" href={hashOf({ page: "replay", matchId, at: view.seq })}>
            Replay so far
          </a>
        )}
        {isPlayed && isIn && button("Resign", resign, "Resign? You will be placed last.")}
        {host && !ending && button("Stop the match", () => host.abort(), "Stop it for everyone?")}
      </div>
      <Problem error={action.error} />
    </>
  );
}

function PaceField({ playback }: { playback: Playback }): JSX.Element {
  const choose = (name: string): void => {
    prefer("pace", name);
    playback.pace = savedPace();
  };
  return (
    <label>
      Pace of other players' moves
      <select onChange={(event) => choose(event.currentTarget.value)}>
        {[...PACES].map(([name, pace]) => (
          <option key={name} selected={pace === playback.pace}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function Links({ access, playback }: Sitting): JSX.Element {
  const { matchId, seatToken, hostToken } = access;
  const tokens = lookingTokens(access);
  // While a seat is free, any link to the match can take it.
  const canOnlyLook = tokens && !playback.scene.story.occupants.some(({ isFree }) => isFree);
  const own: MatchRoute = { page: "match", matchId, tokens: listTokens(access) };
  const carried = [seatToken && "your seat", hostToken && "the host's controls"].filter(Boolean);
  return (
    <>
      {canOnlyLook && (
        <CopyLink label="Link for watchers" route={{ page: "match", matchId, tokens }} />
      )}
      {carried.length > 0 && (
        <details>
          <summary>Move to another device</summary>
          <div class="stack">
            <p>This link carries {carried.join(" and ")}. Give it to nobody else.</p>
            <CopyLink label="Your private link" route={own} />
            <QrCode label="Your private link as a QR code" route={own} />
          </div>
        </details>
      )}
    </>
  );
}
