// A failure, in words for a player.

import { BacknineError, type Reason } from "backnine";
import type { JSX } from "preact";

/** In place of the server's words, which are for programmers. The others say what to mend. */
const MESSAGES: Partial<Record<Reason, string>> = {
  BAD_CREDENTIALS: "This link does not allow that. Ask a player for the invitation.",
  NOT_ALLOWED: "You are not allowed to do that in this match.",
  MATCH_NOT_FOUND: "There is no such match. It may have been deleted, or the link is incomplete.",
  MATCH_OVER: "The match is over.",
  MATCH_RUNNING: "This match is still being played. Its replay opens once it is over.",
  MATCH_WAITING: "The match is still waiting for players.",
  MATCH_DAMAGED: "The server cannot read this match. Tell whoever runs it.",
  SEAT_TAKEN: "That seat is no longer free.",
  ILLEGAL_MOVE: "That move is not allowed now.",
  STALE_DECISION: "It is no longer your turn.",
  INTERNAL: "Something went wrong on the server. Try again.",
};

export function Problem({ error }: { error: unknown }): JSX.Element | null {
  if (!error) return null;
  const known = error instanceof BacknineError ? MESSAGES[error.reason] : undefined;
  return (
    <p class="problem" role="alert">
      {known ?? (error instanceof Error ? error.message : String(error))}
    </p>
  );
}
