// What checking the log found. Anything short of a whole, right log is a warning above the table.

import type { VerifyLogResponse } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { hashOf } from "../app/route.js";
import type { Source } from "./source.js";

export function Warning(props: { source: Source; verdict: VerifyLogResponse }): JSX.Element | null {
  const { valid, complete, events } = props.verdict;
  const { match } = props.source;
  if (valid && complete) return null;
  if (valid && match) {
    return (
      <p class="notice">
        This is the match so far.{" "}
        <a href={hashOf({ page: "match", matchId: match.id })}>Back to the table</a>
      </p>
    );
  }
  const shown = events > 0 ? `It is shown up to event ${events}` : "None of it can be shown";
  return (
    <p class="problem warning" role="alert">
      {valid
        ? `This log is cut off: it stops at event ${events}, before its match ends.`
        : `This log does not verify. ${shown}, since line ${props.verdict.mismatch?.line} is wrong.`}
    </p>
  );
}

export function Verdict({ verdict }: { verdict: VerifyLogResponse }): JSX.Element {
  const tone = verdict.valid ? (verdict.complete ? "verdict" : "paper soft") : "problem";
  return <p class={tone}>{verdict.summary}</p>;
}
