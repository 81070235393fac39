// A link to the current event, and the log as a file.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { CopyLink } from "../app/CopyLink.js";
import { useAction, useLoad } from "../app/calls.js";
import { Dialog } from "../app/Dialog.js";
import { Problem } from "../app/Page.js";
import type { ReplayRoute } from "../app/route.js";
import type { Source } from "./source.js";

/** Long enough for the browser to have started saving. */
const DOWNLOAD_MS = 60_000;

interface Props {
  source: Source;
  route: ReplayRoute;
}

export function ShareButton(props: Props): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="link" onClick={() => setOpen(true)}>
        Share
      </button>
      {open && (
        <Dialog title="Share this replay" onClose={() => setOpen(false)}>
          <Sharing {...props} />
        </Dialog>
      )}
    </>
  );
}

function Sharing({ source, route }: Props): JSX.Element {
  const [agreed, setAgreed] = useState(!source.isFile);
  const shared = useLoad(async () => (agreed ? source.share() : undefined), agreed);
  const saving = useAction();
  const download = async (): Promise<void> => {
    const { name, bytes } = await source.file();
    const href = URL.createObjectURL(new Blob([bytes]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  };
  return (
    <div class="stack">
      {shared.value && (
        <CopyLink label={`Link to event ${route.at}`} route={{ ...route, ...shared.value }} />
      )}
      <div class="actions">
        {!agreed && (
          <button type="button" class="primary" onClick={() => setAgreed(true)}>
            Store the log on this server, and make a link
          </button>
        )}
        <button type="button" onClick={() => saving.run(download)}>
          Download the log
        </button>
      </div>
      <Problem error={shared.error ?? saving.error} />
    </div>
  );
}
