// The frame around every page: the header, the window's title, and word of a lost connection.

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useReconnecting } from "./server.js";

interface Props {
  title: string;
  /** Goes before the title in the browser's tab. */
  alert?: string;
  subtitle?: string;
  actions?: ComponentChildren;
  class?: string;
  /** Keys work only while focus is in the page's main part, and never in a field or a dialog. */
  onKey?: (key: string) => boolean;
  children?: ComponentChildren;
}

export function Page(props: Props): JSX.Element {
  const { title, alert, subtitle, onKey } = props;
  const reconnecting = useReconnecting();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = [alert, title, "Backnine"].filter(Boolean).join(" · ");
  }, [alert, title]);
  // When what had focus leaves the page, a keyboard should not have to start from the top.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  });
  const press = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if ((event.target as Element).closest("input, select, textarea, dialog")) return;
    if (onKey?.(event.key)) event.preventDefault();
  };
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
        <div role="status">{reconnecting && <p class="toast">Reconnecting to the server…</p>}</div>
      </header>
      <main ref={main} class={props.class} tabIndex={-1} onKeyDown={press}>
        {props.children}
      </main>
    </>
  );
}

export function Problem({ error }: { error: unknown }): JSX.Element | null {
  if (!error) return null;
  return (
    <p class="problem" role="alert">
      {error instanceof Error ? error.message : String(error)}
    </p>
  );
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
