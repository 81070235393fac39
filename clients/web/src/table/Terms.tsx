// What a player agrees to by sitting down: the clock, and what the host and the others may do.

import type { Match } from "backnine/proto/match";
import type { JSX } from "preact";
import { counted, duration } from "../board/words.js";

/** What an absent `Clock.max_timeouts` means. */
const USUAL_TIMEOUTS = 3;

export function timeoutsAllowed({ clock }: Match): number {
  return clock?.maxTimeouts ?? USUAL_TIMEOUTS;
}

/** How the host could learn a player's cards, if at all. */
export function exposureOf({ practice, managed }: Match): string | undefined {
  if (practice) return "This is a practice match: the host can look at everyone's cards.";
  return managed ? "The host may give any seat to someone else, and so see its cards." : undefined;
}

function tellClock(match: Match): string | undefined {
  const { clock, timeoutBot } = match;
  if (!clock) return undefined;
  const bank = clock.bankMs > 0 ? `, and ${duration(clock.bankMs)} to spare in all` : "";
  const allowed = timeoutsAllowed(match);
  const fate = timeoutBot ? "a bot plays for you until you come back" : "you forfeit";
  const moves = allowed > 0 ? `the server moves for you; after ${counted(allowed, "time")}, ` : "";
  return `The clock gives ${duration(clock.decisionMs)} a move${bank}. If it runs out, ${moves}${fate}.`;
}

export function Terms({ match }: { match: Match }): JSX.Element {
  const terms = [
    tellClock(match),
    exposureOf(match),
    match.sharedControls &&
      "Any player may start, pause, or let a bot play for someone who is away.",
    match.listed && "Anyone on this server can watch.",
  ];
  return (
    <>
      {terms.map(
        (term) =>
          term && (
            <p key={term} class="soft">
              {term}
            </p>
          ),
      )}
    </>
  );
}
