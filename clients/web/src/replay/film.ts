// A log as one viewer saw it: each event, with the table and the players after it.

import type { Rules, SeenEvent, View, Viewer } from "backnine";
import type { LogHeader } from "backnine/proto/log";
import { type Occupant, occupantOf, occupantsAfter } from "../board/occupants.js";
import { type Cast, namelessCast, namesOf } from "../board/words.js";
import type { Source } from "./source.js";

export interface Frame {
  event: SeenEvent;
  view: View;
  occupants: Occupant[];
}

export interface Film {
  header: LogHeader;
  rules: Rules;
  /** Event N is at index N - 1. Fewer than `lastSeq` while the rest loads. */
  frames: Frame[];
  /** The last event that verifies. */
  lastSeq: number;
}

/** Loads page by page up to `lastSeq`, and reports each time that it has reached `wantedSeq`. */
export async function loadFilm(
  source: Source,
  { viewer, wantedSeq, lastSeq }: { viewer: Viewer; wantedSeq: number; lastSeq: number },
  signal: AbortSignal,
  report: (film: Film) => void,
): Promise<Film> {
  const frames: Frame[] = [];
  for (;;) {
    const range = { fromSeq: frames.length + 1, count: lastSeq - frames.length };
    const page = await source.ask((log) => log.getFrames({ ...range, viewer, signal }));
    const { header } = page;
    if (!header?.rules || page.frames.length === 0) throw new Error("This log has no events.");
    for (const { event, view } of page.frames) {
      if (!event || !view) throw new Error("The server sent no table.");
      // The header has the players of the first deal, or a fork's own.
      const before = frames.at(-1)?.occupants ?? header.players.map(occupantOf);
      const changes = view.hole > 0 && event.seq > (header.fork?.seq ?? 0);
      const occupants = changes ? occupantsAfter(before, event) : before;
      // The board draws two cards of the pile, and nothing of the pools.
      frames.push({ event, occupants, view: { ...view, pile: view.pile.slice(-2), pools: [] } });
    }
    const film = { header, rules: header.rules, frames: [...frames], lastSeq };
    if (frames.length >= lastSeq) return film;
    if (frames.length >= wantedSeq) report(film);
  }
}

/** Who had each seat when an event happened. A fork's log does not name its first movers. */
export function castAt({ header, frames }: Film, seq: number): Cast {
  const { occupants = [] } = frames[seq - 2] ?? frames[0] ?? {};
  if (seq <= (header.fork?.seq ?? 0)) return namelessCast(occupants.length);
  return { names: namesOf(occupants) };
}

/** The events that deal a hole. */
export function dealsOf({ frames }: Film): number[] {
  return frames.filter(({ event }) => event.kind.case === "dealt").map(({ event }) => event.seq);
}
