// Opening a log file, by picking it or by dropping it on any page.

import type { JSX } from "preact";
import { go, type ReplayRoute, reopen } from "./route.js";

/** By a number that no earlier load of the page has used, since its addresses are still in Back. */
const opened = new Map<number, File>();

/** A reload loses it. */
export function openedLog({ file }: ReplayRoute): File | undefined {
  return opened.get(file ?? 0);
}

function keep(file: File): number {
  const number = Date.now();
  opened.set(number, file);
  return number;
}

export function acceptDroppedLogs(): void {
  const drag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    if (event.type === "drop" && file) go({ page: "replay", file: keep(file) });
  };
  addEventListener("dragover", drag);
  addEventListener("drop", drag);
}

/** `resumes` is a replay whose file was lost. */
export function LogPicker({ resumes }: { resumes?: ReplayRoute }): JSX.Element {
  const open = (file: File | undefined): void => {
    if (file) (resumes ? reopen : go)({ ...resumes, page: "replay", file: keep(file) });
  };
  return (
    <label class="drop">
      Drop a log file here, or choose one
      <input type="file" onChange={(event) => open(event.currentTarget.files?.[0])} />
    </label>
  );
}
