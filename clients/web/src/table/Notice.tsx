// The line above the table: the one thing that this visitor most needs to be told.

import { Role } from "backnine/proto/match";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { type Cast, counted, isolated, listed, tellLeaving } from "../board/words.js";
import type { Sitting } from "./sitting.js";
import { exposureOf, timeoutsAllowed } from "./Terms.js";

interface Message {
  text: string;
  /** What mends it. A message with none can be dismissed. */
  remedy?: { label: string; act: () => Promise<unknown> };
}

export function Notice({ sitting, cast }: { sitting: Sitting; cast: Cast }): JSX.Element {
  const [dismissed, setDismissed] = useState<string[]>([]);
  const action = useAction();
  const { story } = sitting.playback.scene;
  // The same words after a later event are a new message.
  const keyOf = ({ text }: Message): string =>
    `${text} ${text === story.news?.text ? story.news.seq : story.timeouts}`;
  const message = [...ofLink(sitting, cast), ...ofPlay(sitting), ...ofArrival(sitting, cast)].find(
    (each) => each.remedy || !dismissed.includes(keyOf(each)),
  );
  const { remedy } = message ?? {};
  return (
    <div role="status">
      {message && (
        <div class="notice">
          <p>{message.text}</p>
          <button
            type="button"
            aria-label={remedy ? undefined : "Dismiss"}
            onClick={() =>
              remedy ? action.run(remedy.act) : setDismissed([...dismissed, keyOf(message)])
            }
          >
            {remedy?.label ?? "×"}
          </button>
        </div>
      )}
      <Problem error={message && action.error} />
    </div>
  );
}

function* ofLink({ access }: Sitting, cast: Cast): Generator<Message> {
  const { otherSeat, lostSeat } = access;
  if (otherSeat !== undefined) {
    const name = isolated(cast.names[otherSeat]);
    yield { text: `That link is for the seat of ${name}. You keep your own.` };
  }
  if (lostSeat) yield { text: "You no longer have a seat in this match." };
}

function* ofPlay({ access, playback, watched, controls }: Sitting): Generator<Message> {
  const { story, ending } = playback.scene;
  const { me, timeouts } = story;
  const own = me === undefined ? undefined : story.occupants[me];
  if (own?.left) yield { text: `You ${tellLeaving(own.left, true)}.` };
  if (ending) return;
  if (own?.isBot && !own.left) {
    const remedy = { label: "Take my seat back", act: () => watched.setSeat({ giveBack: true }) };
    yield { text: "A bot is playing for you.", remedy };
  }
  if (story.paused) {
    const remedy = controls && { label: "Resume", act: () => controls.resume() };
    yield { text: "The match is paused: no clock is running.", remedy };
  }
  const spare = timeoutsAllowed(access.match) - timeouts;
  const fate = access.match.timeoutBot ? "a bot takes over your seat" : "you forfeit the match";
  if (own && !own.left && story.lastTimeout) {
    const when = spare > 0 ? `After ${counted(spare + 1, "more timeout")}` : "Next time";
    yield { text: `You ran out of time, so the server moved for you. ${when}, ${fate}.` };
  }
  if (story.news) yield story.news;
  if (own && !own.left && !story.lastTimeout && access.match.clock && spare <= 0)
    yield { text: `If you run out of time, ${fate}.` };
}

function* ofArrival({ access, playback, host }: Sitting, cast: Cast): Generator<Message> {
  const { story, ending } = playback.scene;
  const { now, match } = access;
  if (ending || story.occupants.some(({ awaited }) => awaited)) return;
  if (now.role === Role.SPECTATOR) {
    yield { text: `You are watching. The seats are taken by ${listed(cast.names.map(isolated))}.` };
  }
  const exposure = exposureOf(match);
  if (exposure && !host && story.me !== undefined) yield { text: exposure };
}
