// Hooks that tie calls to a component's life, so that nothing runs on after its page is left.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
}

/**
 * Loads something, and again whenever `key` changes. What was loaded for another key is never
 * given. `report` shows a value early.
 */
export function useLoad<T>(
  load: (signal: AbortSignal, report: (value: T) => void) => Promise<T | undefined>,
  key?: unknown,
): Loaded<T> {
  const loaded = useMemo<Loaded<T>>(() => ({}), [key]);
  const redraw = useRedraw();
  useEffect(() => {
    const leave = new AbortController();
    const settle = (news: Loaded<T>): void => {
      if (leave.signal.aborted) return;
      Object.assign(loaded, news);
      redraw();
    };
    const report = (value: T | undefined): void => settle({ value: value ?? loaded.value });
    load(leave.signal, report).then(report, (error) => settle({ error }));
    return () => leave.abort();
  }, [loaded]);
  return loaded;
}

/** Loads something again and again, and keeps showing the last answer meanwhile. */
export function usePoll<T>(
  load: (signal: AbortSignal) => Promise<T>,
  everyMs: number,
  key?: unknown,
): Loaded<T> {
  const [latest, setLatest] = useState<Loaded<T>>({});
  useLoad(async (signal) => {
    for (;;) {
      const answer = await load(signal).then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
      signal.throwIfAborted();
      setLatest(answer);
      await sleep(everyMs, signal);
    }
  }, key);
  return latest;
}

export interface Action {
  busy: boolean;
  error: unknown;
  /** Does nothing while an earlier run is unfinished. The signal aborts when the component goes. */
  run: (work: (signal: AbortSignal) => Promise<unknown>) => void;
  clearError: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const running = useRef<AbortController>();
  useEffect(() => () => running.current?.abort(), []);
  const run: Action["run"] = (work) => {
    if (running.current) return;
    running.current = new AbortController();
    setState({ busy: true });
    const finish = (error?: unknown): void => {
      running.current = undefined;
      setState({ busy: false, error });
    };
    work(running.current.signal).then(() => finish(), finish);
  };
  const clearError = (): void => setState(({ busy }) => ({ busy }));
  return { busy: state.busy, error: state.error, run, clearError };
}

export function useRedraw(): () => void {
  const [, redraw] = useState({});
  return () => redraw({});
}

/** Ends early, and without an error, if the signal aborts. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", wake);
  });
}
