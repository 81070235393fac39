// What the log and the review say of the current event: its note, its refusals, its cost.

import type { JSX } from "preact";
import { NO_COST, tellEvent, tellMove } from "../board/words.js";
import { castAt, type Film } from "./film.js";
import type { Judged, Position } from "./position.js";

interface Props {
  film: Film;
  position: Position;
  judged: Judged | undefined;
  onJump: (to: Position) => void;
}

export function Moment({ film, position, judged, onJump }: Props): JSX.Element | null {
  const { at, before } = position;
  const event = film.frames[at - 1]?.event;
  if (!event) return null;
  const { note, refused = [], refusedCount = 0, elapsedMs } = event.remarks ?? {};
  const nextNote = film.frames.find(
    ({ event: { seq, remarks, timedOut } }) =>
      seq > at && (remarks?.note || remarks?.refusedCount || timedOut),
  );
  return (
    <section class="paper moment">
      <h2>
        Event {at} {!!elapsedMs && <small>took {elapsedMs.toLocaleString("en")} ms</small>}
      </h2>
      <p>{tellEvent(event, castAt(film, at))}</p>
      {note && <blockquote>{note}</blockquote>}
      {refused.map(({ move, message }, index) => (
        <p key={index} class="refused">
          Refused: {tellMove(move)}: {message}
        </p>
      ))}
      {refusedCount > refused.length && <p class="refused">{refusedCount} were refused in all.</p>}
      {judged && <Judgement {...judged} />}
      <div class="actions">
        {judged && (
          <button
            type="button"
            class="link"
            onClick={() => onJump({ at, before: before ? undefined : true })}
          >
            Just {before ? "after" : "before"} this move
          </button>
        )}
        {nextNote && (
          <button type="button" class="link" onClick={() => onJump({ at: nextNote.event.seq })}>
            Next note
          </button>
        )}
      </div>
    </section>
  );
}

function Judgement({ cost, best, byClock }: Judged): JSX.Element {
  if (byClock) return <p class="soft">The player did not choose this, so it is no mistake.</p>;
  if (cost < NO_COST) return <p class="good">As good as any move.</p>;
  return (
    <p class="refused">
      Cost {cost.toFixed(1)} strokes. Best: {tellMove(best)}.
    </p>
  );
}
