// Node's HTTP/2 connections to one server. A call past a connection's limit on streams would wait
// in silence for a watch to end, so it gets another connection.

import type { ClientHttp2Stream } from "node:http2";
import type { Http2SessionManager } from "@connectrpc/connect-node";

/** What HTTP/2 asks a server to allow, and so what is assumed until it has answered. */
const USUAL_STREAMS = 100;
/** Node bounds a connection's memory, which many more would pass. */
const MOST_STREAMS = 1000;

interface Session {
  manager: Http2SessionManager;
  open: number;
}

export class SessionPool {
  readonly #sessions: Session[] = [];
  readonly #owners = new WeakMap<ClientHttp2Stream, Http2SessionManager>();
  #limit = USUAL_STREAMS;

  constructor(
    readonly authority: string,
    private readonly newManager: () => Http2SessionManager,
  ) {}

  async request(...call: Parameters<Http2SessionManager["request"]>): Promise<ClientHttp2Stream> {
    const session = this.#withRoom();
    session.open++;
    try {
      const stream = await session.manager.request(...call);
      this.#owners.set(stream, session.manager);
      stream.once("close", () => session.open--);
      stream.once("response", () => {
        const allowed = stream.session?.remoteSettings.maxConcurrentStreams;
        this.#limit = Math.min(allowed || this.#limit, MOST_STREAMS);
      });
      return stream;
    } catch (error) {
      session.open--;
      throw error;
    }
  }

  notifyResponseByteRead(stream: ClientHttp2Stream): void {
    this.#owners.get(stream)?.notifyResponseByteRead(stream);
  }

  abort(): void {
    for (const { manager } of this.#sessions) manager.abort();
  }

  #withRoom(): Session {
    const found = this.#sessions.find(({ open }) => open < this.#limit);
    if (found) return found;
    const session = { manager: this.newManager(), open: 0 };
    this.#sessions.push(session);
    return session;
  }
}
