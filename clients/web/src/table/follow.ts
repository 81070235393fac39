// Follows a match to its end. A browser gives a server only six connections over HTTP/1.1, for
// all its tabs together, so a hidden tab lets go of its stream and looks in now and then.

import type { Match, SeenEvent } from "backnine";
import { type Match as Described, Role } from "backnine/proto/match";
import type { WatchMatchResponse } from "backnine/proto/match_service";
import type { Access } from "../app/access.js";
import { sleep } from "../app/calls.js";
import { client } from "../app/server.js";

const POLL_MS = 2000;

/** An unlisted match shows its free seats to whoever has its id, but lets them watch nothing. */
export function isOutside({ now, match }: Access): boolean {
  return now.role === Role.STRANGER && !match.listed;
}

/** Every event up to the table that was first seen. */
export async function historyOf(access: Access, signal: AbortSignal): Promise<SeenEvent[]> {
  const { matchId, bearer, view } = access;
  const history: SeenEvent[] = [];
  if (view.seq === 0 || isOutside(access)) return history;
  for await (const event of client().match(matchId, bearer).events({ signal })) {
    if (history.push(event) === view.seq) break;
  }
  return history;
}

/** In place of `follow`, for someone who is outside. */
export async function poll(
  match: Match,
  signal: AbortSignal,
  onAnswer: (now: Described) => void,
): Promise<void> {
  for (;;) {
    await sleep(POLL_MS, signal);
    const { match: now } = await match.view({ signal });
    if (now) onAnswer(now);
  }
}

export async function follow(
  match: Match,
  fromSeq: number,
  signal: AbortSignal,
  onUpdate: (update: WatchMatchResponse) => void,
): Promise<void> {
  let afterSeq = fromSeq;
  for (;;) {
    const attempt = new AbortController();
    const end = (): void => attempt.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", end, { signal: attempt.signal });
    document.addEventListener("visibilitychange", end, { signal: attempt.signal });
    try {
      for await (const update of match.watch({
        afterSeq,
        includeView: true,
        signal: attempt.signal,
      })) {
        afterSeq = update.seq;
        onUpdate(update);
        if (update.ended) return;
        if (document.hidden && update.view) break;
      }
      await sleep(POLL_MS, attempt.signal);
    } catch (error) {
      if (!attempt.signal.aborted) throw error;
    } finally {
      end();
    }
  }
}
