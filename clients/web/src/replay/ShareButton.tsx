// A link to the current event, and the log as a file.

import type { VerifyLogResponse } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { CopyLink } from "../app/CopyLink.js";
import { useAction } from "../app/calls.js";
import { DialogButton } from "../app/Dialog.js";
import { Problem } from "../app/Problem.js";
import type { ReplayRoute } from "../app/route.js";
import type { Source } from "./source.js";

/** Long enough for the browser to have started saving. */
const DOWNLOAD_MS = 60_000;

interface Props {
  source: Source;
  verdict: VerifyLogResponse;
  title: string;
  route: ReplayRoute;
}

export function ShareButton(props: Props): JSX.Element {
  return (
    <DialogButton label="Share" title="Share this replay">
      {() => <Sharing {...props} />}
    </DialogButton>
  );
}

function Sharing({ source, verdict, title, route }: Props): JSX.Element {
  const { shared, store, match } = source;
  const canStore = store && !shared && verdict.valid && verdict.complete;
  const [storing, saving] = [useAction(), useAction()];
  const download = async (): Promise<void> => {
    const href = URL.createObjectURL(new Blob([await source.bytes()]));
    Object.assign(document.createElement("a"), { href, download: source.fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  };
  const whyNoLink = match
    ? "This browser has no link to this match that can only look. Share the log as a file."
    : "Only a whole log that verifies can be stored for a link. Share this one as a file.";
  return (
    <div class="stack">
      {shared && (
        <CopyLink
          label={`Link to event ${route.at}`}
          route={{ ...route, ...shared, file: undefined }}
        />
      )}
      {match?.isRunning && (
        <p class="notice">
          This match is not over, so nobody else can open a link to its replay yet. Its log shows
          every hidden card.
        </p>
      )}
      {!shared && !canStore && <p>{whyNoLink}</p>}
      <div class="actions">
        {canStore && (
          <button
            type="button"
            class="primary"
            aria-disabled={storing.busy}
            onClick={() => storing.run(() => store(title))}
          >
            {storing.busy ? "Storing…" : "Store the log on this server, and make a link"}
          </button>
        )}
        <button type="button" aria-disabled={saving.busy} onClick={() => saving.run(download)}>
          Download the log
        </button>
      </div>
      <Problem error={storing.error ?? saving.error} />
    </div>
  );
}
