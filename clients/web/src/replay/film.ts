// A whole log as one viewer saw it: each event, with the table after it.

import type { Rules, SeenEvent, View, Viewer } from "backnine";
import type { LogHeader } from "backnine/proto/log";
import type { Source } from "./source.js";

export interface Film {
  header: LogHeader;
  rules: Rules;
  /** Event N is at index N - 1. Fewer than `lastSeq` while the rest loads. */
  frames: { event: SeenEvent; view: View }[];
  lastSeq: number;
}

/** Loads page by page, and reports each time that the film has reached `wantedSeq`. */
export async function loadFilm(
  source: Source,
  viewer: Viewer,
  wantedSeq: number,
  signal: AbortSignal,
  report: (film: Film) => void,
): Promise<Film> {
  let frames: Film["frames"] = [];
  for (;;) {
    const fromSeq = frames.length + 1;
    const page = await source.ask((log) => log.getFrames({ fromSeq, viewer, signal }));
    const { header, lastSeq } = page;
    const more = page.frames.flatMap(({ event, view }) =>
      // The board draws two cards of the pile, and nothing of the pools.
      event && view ? [{ event, view: { ...view, pile: view.pile.slice(-2), pools: [] } }] : [],
    );
    frames = frames.concat(more);
    if (!header?.rules || frames.length === 0) throw new Error("This log has no events.");
    const film = { header, rules: header.rules, frames, lastSeq };
    if (more.length === 0 || frames.length >= lastSeq) return film;
    if (frames.length >= wantedSeq) report(film);
  }
}
