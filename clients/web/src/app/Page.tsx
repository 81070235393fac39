// The frame around every page: the header, the window's title, and word of a lost connection.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useOutage } from "./outage.js";
import { Problem } from "./Problem.js";

interface Props {
  title: string;
  /** Goes before the title in the browser's tab. */
  alert?: string;
  subtitle?: string;
  actions?: ComponentChildren;
  class?: string;
  /** Says whether it used the key. Keys work wherever focus is, but in a dialog or typed text. */
  onKey?: (key: string) => boolean;
  children?: ComponentChildren;
}

export function Page(props: Props): JSX.Element {
  const { title, alert, subtitle, onKey } = props;
  const main = useRef<HTMLElement>(null);
  // A hidden tab draws no frames, which an ordinary effect would wait for.
  useLayoutEffect(() => {
    document.title = [alert, title, "Backnine"].filter(Boolean).join(" · ");
  }, [alert, title]);
  // When what had focus leaves the page, a keyboard should not have to start from the top.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent): void => {
      if (event.metaKey || event.defaultPrevented) return;
      // Many keyboards type brackets with Alt, or with AltGr, which counts as Ctrl and Alt.
      if ((event.ctrlKey || event.altKey) && !"[]".includes(event.key)) return;
      if (event.repeat && !event.key.startsWith("Arrow")) return;
      if ((event.target as Element).closest('input:not([type="range"]), textarea, dialog')) return;
      if (onKey?.(event.key)) event.preventDefault();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
  return (
    <>
      <header class="top">
        <a class="brand" href="#/" aria-label="Backnine lobby">
          <img src="icon.svg" alt="" width="30" height="30" />
          <span>Backnine</span>
        </a>
        <h1>
          {title} {subtitle && <small>{subtitle}</small>}
        </h1>
        <div class="actions">{props.actions}</div>
        <OutageToast />
      </header>
      <main ref={main} class={props.class} tabIndex={-1}>
        {props.children}
      </main>
    </>
  );
}

export function OutageToast(): JSX.Element {
  return <div role="status">{useOutage() && <p class="toast">Reconnecting to the server…</p>}</div>;
}

/** A page that is still loading, or that could not be opened. */
export function Pending({ title, error }: { title: string; error: unknown }): JSX.Element {
  return (
    <Page title={title}>
      <section class="paper narrow stack">
        {error ? <Problem error={error} /> : <p role="status">Loading…</p>}
        <a href="#/">Back to the lobby</a>
      </section>
    </Page>
  );
}
