// How long a decision lay unread, as it does while a bot's thinking blocks the event loop.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Decision } from "./gen/backnine/v1/view_pb.js";

/** The most that two clocks are taken to drift apart: a millisecond a second. */
const DRIFT = 0.001;

/**
 * A decision's deadline less its time left is when the server sent it, by the server's clock. The
 * least gap between that and a reading is the clocks' offset, so whatever exceeds it is delay.
 */
export class ReadDelay {
  #offsetMs = Number.POSITIVE_INFINITY;
  #measuredAt = 0;

  measure(decision: Decision | undefined): number {
    if (!decision?.deadline || decision.timeLeftMs === undefined) return 0;
    const now = performance.now();
    const gap = now - (timestampMs(decision.deadline) - decision.timeLeftMs);
    this.#offsetMs = Math.min(gap, this.#offsetMs + DRIFT * (now - this.#measuredAt));
    this.#measuredAt = now;
    return gap - this.#offsetMs;
  }
}
