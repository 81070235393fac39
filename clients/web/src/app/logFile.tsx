// Opening a log file, by picking it or by dropping it on the page.

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useAction } from "./calls.js";
import { Problem } from "./Page.js";
import { go, type ReplayRoute } from "./route.js";

/** A request holds at most 16 MiB, and has a few more fields than the file. */
const MAX_BYTES = 16 * 1024 * 1024 - 4096;

export interface LogFile {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

let opened: LogFile | undefined;

/** The file last opened. A reload loses it. */
export function openedLog(): LogFile | undefined {
  return opened;
}

export function LogPicker({ route }: { route: ReplayRoute }): JSX.Element {
  const action = useAction();
  const open = (file: File | undefined): void =>
    action.run(async () => {
      if (!file) return;
      if (file.size > MAX_BYTES) throw new Error(`${file.name} is over 16 MiB; gzip it first.`);
      opened = { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
      go(route);
    });
  useEffect(() => {
    const drag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") open(event.dataTransfer.files[0]);
    };
    addEventListener("dragover", drag);
    addEventListener("drop", drag);
    return () => {
      removeEventListener("dragover", drag);
      removeEventListener("drop", drag);
    };
  });
  return (
    <>
      <label class="drop">
        Drop a log file here, or choose one
        <input type="file" onChange={(event) => open(event.currentTarget.files?.[0])} />
      </label>
      <Problem error={action.error} />
    </>
  );
}
