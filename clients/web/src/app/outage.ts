// Whether the server is answering. A hung server fails no call, so a visible page also asks it
// for a small file every few seconds.

import { useEffect, useState } from "preact/hooks";

const PROBE_EVERY_MS = 2500;
const PROBE_TIMEOUT_MS = 3500;
/** Longer than the client's longest pause between tries. */
const QUIET_MS = 2500;
/** The `Date` header has whole seconds, so it cannot show a smaller error. */
const SMALLEST_SKEW_MS = 2000;

const changes = new EventTarget();
const signs = { silent: false, retrying: false };
let quietTimer: number | undefined;
let skewMs = 0;

function note(sign: keyof typeof signs, seen: boolean): void {
  signs[sign] = seen;
  changes.dispatchEvent(new Event("change"));
}

export function noteRetry(): void {
  note("retrying", true);
  clearTimeout(quietTimer);
  quietTimer = setTimeout(() => note("retrying", false), QUIET_MS);
}

export function watchForOutages(): void {
  const probe = async (): Promise<void> => {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const { headers } = await fetch("icon.svg", { method: "HEAD", cache: "no-store", signal });
    const skew = Date.parse(headers.get("date") ?? "") + 500 - Date.now();
    skewMs = Math.abs(skew) > SMALLEST_SKEW_MS ? skew : 0;
  };
  const failed = (): boolean => true;
  const repeat = async (): Promise<void> => {
    if (!document.hidden) note("silent", await probe().then(() => false, failed));
    setTimeout(repeat, PROBE_EVERY_MS);
  };
  void repeat();
}

export function useOutage(): boolean {
  const isOut = (): boolean => signs.silent || signs.retrying;
  const [out, setOut] = useState(isOut);
  useEffect(() => {
    const update = (): void => setOut(isOut());
    changes.addEventListener("change", update);
    update();
    return () => changes.removeEventListener("change", update);
  }, []);
  return out;
}

/** The server's `Date.now()`, even where this device's clock is wrong. */
export function serverNow(): number {
  return Date.now() + skewMs;
}
