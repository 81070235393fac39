// A link to hand to someone else.

import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { encode } from "uqr";
import { type Route, urlOf } from "./route.js";

export function CopyLink({ label, route }: { label: string; route: Route }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    field.current?.select();
    try {
      await navigator.clipboard.writeText(urlOf(route));
      setCopied(true);
    } catch {
      // Pages served over plain HTTP have no clipboard API.
      setCopied(document.execCommand("copy"));
    }
  };
  return (
    <div class="copy">
      <label>
        {label}
        <input ref={field} readOnly value={urlOf(route)} onFocus={() => field.current?.select()} />
      </label>
      <button type="button" aria-live="polite" onClick={copy}>
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

/** A link for a phone's camera. */
export function QrCode({ label, route }: { label: string; route: Route }): JSX.Element {
  const url = urlOf(route);
  const { data, size } = useMemo(() => encode(url, { border: 4 }), [url]);
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  return (
    <>
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
        <path d={squares.join("")} />
      </svg>
      {isLocal && (
        <p class="soft">
          This address works only on this computer. For a link that other devices can open, visit
          the server by its address on your network.
        </p>
      )}
    </>
  );
}
