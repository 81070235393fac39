// Hooks that tie calls to a component's life, so that nothing runs on after its page is left.

import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
}

/** Loads something, and again whenever `key` changes. `report` shows a value early. */
export function useLoad<T>(
  load: (signal: AbortSignal, report: (value: T) => void) => Promise<T | undefined>,
  key?: unknown,
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const leave = new AbortController();
    const report = (value: T | undefined): void => {
      if (!leave.signal.aborted && value !== undefined) setLoaded({ value });
    };
    load(leave.signal, report).then(report, (error) => {
      if (!leave.signal.aborted) setLoaded(({ value }) => ({ value, error }));
    });
    return () => leave.abort();
  }, [key]);
  return loaded;
}

export interface Action {
  busy: boolean;
  error: unknown;
  /** Does nothing while an earlier run is unfinished. */
  run: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const run = (work: () => Promise<unknown>): void => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error }),
    );
  };
  return { busy: state.busy, error: state.error, run };
}
