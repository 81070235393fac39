// Where in a replay the visitor is, and the judged move there.

import type { DecisionReview, ReviewMatchResponse } from "backnine/proto/replay_service";
import { NO_COST } from "../board/words.js";
import { dealsOf, type Film } from "./film.js";

export interface Position {
  at: number;
  /** The table is shown as it was when the move of event `at` was chosen. */
  before?: true;
}

export interface Judged extends DecisionReview {
  /** The server made the move, so it is nobody's mistake. */
  byClock: boolean;
  isMistake: boolean;
  /** The event that shows the move. For a draw from an empty stock, `seq` is the reshuffle's. */
  at: number;
}

export function judgedMoves(film: Film, review: ReviewMatchResponse): Judged[] {
  return review.decisions.map((decision) => {
    const { seq, cost, player } = decision;
    const byClock = review.players[player]?.timedOut ?? false;
    const reshuffles = film.frames[seq - 1]?.event.kind.case === "reshuffled";
    const isMistake = cost >= NO_COST && !byClock;
    return { ...decision, byClock, isMistake, at: reshuffles ? seq + 1 : seq };
  });
}

/** The last event before the move of event `at` was chosen. */
export function seqBefore({ frames }: Film, at: number): number {
  const reshuffled = frames[at - 2]?.event.kind.case === "reshuffled";
  return Math.max(1, at - (reshuffled ? 2 : 1));
}

/** Where a key leads, if it is one of the replay's. */
export function stepFor(key: string, film: Film, { at, before }: Position): number | undefined {
  switch (key) {
    case "ArrowLeft":
      return Math.max(1, at - 1);
    case "ArrowRight":
      return before ? at : Math.min(film.lastSeq, at + 1);
    case "[":
      return dealsOf(film).findLast((seq) => seq < at) ?? 1;
    case "]":
      return dealsOf(film).find((seq) => seq > at) ?? film.lastSeq;
    default:
      return undefined;
  }
}
