// Opens a log and has it checked, so that nothing past a fault is ever shown.

import type { JSX } from "preact";
import { useLoad } from "../app/calls.js";
import { LogPicker, openedLog } from "../app/logFile.js";
import { Page, Pending } from "../app/Page.js";
import { type ReplayRoute, rewrite } from "../app/route.js";
import { Replay } from "./Replay.js";
import { fileSource, matchSource } from "./source.js";
import { Verdict, Warning } from "./Verdict.js";

export function ReplayPage({ route }: { route: ReplayRoute }): JSX.Element {
  const { matchId, tokens = [] } = route;
  const file = openedLog(route);
  const { value, error } = useLoad(async (signal) => {
    const source = await (matchId
      ? matchSource(matchId, tokens, signal)
      : file && fileSource(file));
    if (!source) return undefined;
    // The tokens are saved by now, and an address bar gets copied.
    if (!signal.aborted) rewrite({ ...route, tokens: [] });
    return { source, verdict: await source.ask((log) => log.verify({ signal })) };
  });
  if (value && value.verdict.events > 0) return <Replay {...value} route={route} />;
  if (!value && (matchId || file)) return <Pending title={file?.name ?? "Replay"} error={error} />;
  return (
    <Page title={file?.name ?? "Replay"}>
      <section class="paper narrow stack">
        {value && <Warning {...value} />}
        {value ? (
          <Verdict {...value} />
        ) : (
          <p>A log file is not kept when the page is loaded again. Open it to go on from here.</p>
        )}
        <LogPicker resumes={value ? undefined : { ...route, tokens: [] }} />
      </section>
    </Page>
  );
}
