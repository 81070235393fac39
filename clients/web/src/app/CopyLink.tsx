// A link to hand to someone else.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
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
