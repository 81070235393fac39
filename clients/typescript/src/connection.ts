// A connection to one server. It retries calls, reopens streams and times out silence, as
// docs/protocol.md#retries says. Connect does none of these by itself.

import { type CallOptions, Code, type Transport } from "@connectrpc/connect";
import { BacknineError, hasReason, toBacknineError } from "./errors.js";

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
const FIRST_UPDATE_MS = 1000;
const WARN_AFTER_MS = 1000;

/** How to reach a server. */
export interface ConnectOptions {
  /**
   * `http://host:port`, `https://...` or `host:port`. In Node the default is `$BACKNINE_SERVER`,
   * or else `127.0.0.1:50051`; in a browser it is the page's origin.
   */
  server?: string;
  /** An API key. In Node the default is `$BACKNINE_KEY`. */
  key?: string;
  /**
   * Node only: PEM certificates to trust in place of the usual ones. A bare `host:port` then means
   * TLS. The default, for `https://`, is the file `$BACKNINE_CA_FILE`.
   */
  ca?: string;
  /** How long to keep trying after a first failure. Default 60,000; 0 never retries. */
  retryForMs?: number;
  /** How long a call or a stream may be silent before it is tried again. Default 45,000. */
  silenceMs?: number;
  /** Called before each pause between tries. Default: one warning, after a second of failures. */
  onRetry?: (error: BacknineError) => void;
}

/** Aborting the signal ends the call, which then throws the signal's reason. */
export interface Cancel {
  signal?: AbortSignal;
}

interface Caller extends Cancel {
  /** The bearer; the API key if absent. */
  token?: string;
  /** The call may take long, so it has no timeout: a repeat would only add to the work. */
  slow?: boolean;
  /** The call is not safe to repeat. */
  once?: boolean;
}

export class Connection {
  /** Until then, by `performance.now()`, seats open no two-way stream. */
  callsUntil = 0;
  /** How long a seat's stream may be silent at first. */
  firstUpdateMs: number;

  constructor(
    readonly transport: Transport,
    private readonly options: ConnectOptions & { server: string },
    /** Drops the connection that calls share, so that a retry does not wait on a dead one. */
    private readonly disconnect?: () => void,
  ) {
    this.firstUpdateMs = Math.min(FIRST_UPDATE_MS, this.silenceMs / 2);
  }

  get server(): string {
    return this.options.server;
  }

  /** How long a call or a stream may be silent. */
  get silenceMs(): number {
    return this.options.silenceMs ?? 45_000;
  }

  /** Makes one call. `send` must be safe to repeat, so its request id is chosen outside it. */
  async call<T>(send: (options: CallOptions) => Promise<T>, caller: Caller = {}): Promise<T> {
    const once = async function* (options: CallOptions): AsyncGenerator<T> {
      yield await send(options);
    };
    const answers = this.stream(once, caller);
    try {
      return (await answers.next()).value;
    } finally {
      await answers.return(undefined as never);
    }
  }

  /** Yields a stream's messages, opening it again whenever it breaks or ends, until left. */
  async *stream<T>(
    open: (options: CallOptions) => AsyncIterable<T>,
    { token, signal, slow, once }: Caller = {},
  ): AsyncGenerator<T, never> {
    const { server, key, retryForMs = 60_000, onRetry } = this.options;
    const headers = bearer(token || key);
    let ceilingMs = 0;
    let outage: { since: number; warned: boolean } | undefined;
    for (;;) {
      signal?.throwIfAborted();
      const start = performance.now();
      const attempt = new AbortController();
      const cancel = (): void => attempt.abort();
      signal?.addEventListener("abort", cancel);
      let error = this.unavailable("closed the stream");
      try {
        const messages = open({ headers, signal: attempt.signal })[Symbol.asyncIterator]();
        for (;;) {
          const next = await (slow ? messages.next() : this.unlessSilent(messages.next()));
          signal?.throwIfAborted();
          if (next.done) break;
          outage = undefined;
          yield next.value;
        }
      } catch (thrown) {
        signal?.throwIfAborted();
        error = toBacknineError(thrown, server);
      } finally {
        // Leaving a Connect stream's loop does not close it; only its signal does.
        cancel();
        signal?.removeEventListener("abort", cancel);
      }
      outage ??= { since: performance.now(), warned: false };
      const failingMs = performance.now() - outage.since;
      const left = retryForMs - failingMs;
      if (once || !hasReason(error, "UNAVAILABLE", "RATE_LIMITED") || left <= 0) throw error;
      onRetry?.(error);
      if (!onRetry && !outage.warned && failingMs >= WARN_AFTER_MS) {
        outage.warned = true;
        console.warn(`backnine: retrying for up to ${retryForMs / 1000} s: ${error.message}`);
      }
      ceilingMs = nextCeilingMs(ceilingMs, performance.now() - start);
      await pause(Math.min(left, ceilingMs * (0.5 + Math.random() / 2)), signal);
    }
  }

  private unlessSilent<T>(next: Promise<T>): Promise<T> {
    const { silenceMs } = this;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        reject(this.unavailable(`was silent for ${silenceMs} ms`));
        this.disconnect?.();
      };
      // A longer delay overflows the timer, which then fires at once.
      const timer = setTimeout(giveUp, Math.min(silenceMs, 2 ** 31 - 1));
      next.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  unavailable(what: string): BacknineError {
    return new BacknineError("UNAVAILABLE", Code.Unavailable, `${this.server} ${what}`);
  }
}

/** The longest that the next pause may be. The ceiling is 0 at first. */
export function nextCeilingMs(ceilingMs: number, attemptMs: number): number {
  if (attemptMs > LONGEST_PAUSE_MS) return FIRST_PAUSE_MS;
  return Math.min(Math.max(2 * ceilingMs, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
}

function bearer(secret: string | undefined): Record<string, string> {
  const text = secret?.trim();
  if (!text) return {};
  if (/[^ -~]/.test(text)) {
    const message = "a key or token has only printable ASCII characters; copy it again";
    throw new BacknineError("BAD_CREDENTIALS", Code.Unauthenticated, message);
  }
  return { authorization: `Bearer ${text}` };
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
