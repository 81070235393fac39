// Follows a match to its end. A browser gives a server only six connections over HTTP/1.1, for
// all its tabs together, so a hidden tab lets go of its stream and looks in now and then.

import type { Match } from "backnine";
import type { WatchMatchResponse } from "backnine/proto/match_service";

const HIDDEN_POLL_MS = 3000;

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
      await new Promise((resolve) => {
        attempt.signal.addEventListener("abort", resolve);
        setTimeout(resolve, HIDDEN_POLL_MS);
      });
    } catch (error) {
      if (!attempt.signal.aborted) throw error;
    } finally {
      end();
    }
  }
}
