// What the log and the review say of the current event: its note, its refusals, its cost.

import type { DecisionReview } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { type Cast, NO_COST, tellEvent, tellMove } from "../board/words.js";
import type { Film } from "./film.js";

interface Props {
  film: Film;
  at: number;
  cast: Cast;
  judged: DecisionReview | undefined;
  onSeek: (seq: number) => void;
}

export function Moment({ film, at, cast, judged, onSeek }: Props): JSX.Element | null {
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
      <p>{tellEvent(event, cast)}</p>
      {note && <blockquote>{note}</blockquote>}
      {refused.map(({ move, message }, index) => (
        <p key={index} class="refused">
          Refused: {tellMove(move, cast.columns)}: {message}
        </p>
      ))}
      {refusedCount > refused.length && <p class="refused">{refusedCount} were refused in all.</p>}
      {judged &&
        (judged.cost < NO_COST ? (
          <p class="good">As good as any move.</p>
        ) : (
          <p class="refused">
            Cost {judged.cost.toFixed(1)} strokes. Best: {tellMove(judged.best, cast.columns)}.
          </p>
        ))}
      <div class="actions">
        {judged && (
          <button type="button" class="link" onClick={() => onSeek(at - 1)}>
            Just before this move
          </button>
        )}
        {nextNote && (
          <button type="button" class="link" onClick={() => onSeek(nextNote.event.seq)}>
            Next note
          </button>
        )}
      </div>
    </section>
  );
}
