// A server of one's own, as a child process. For Node.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const READY = "listening on ";

export interface ServerOptions {
  /** "memory", which is the default, or a database's path. */
  store?: string;
  /** Default: `$BACKNINE_BIN`, or else `backnine` on the PATH. */
  binary?: string;
  /** Further flags for `serve`, such as "--test-clock". */
  args?: string[];
}

/** `backnine serve` on a free loopback port. It stops when this program ends, however it ends. */
export class PrivateServer {
  /** The `server` to connect to. */
  readonly address: string;
  readonly #child: ChildProcess;

  private constructor(address: string, child: ChildProcess) {
    this.address = address;
    this.#child = child;
  }

  /** Resolves once the server listens. */
  static async start(options: ServerOptions = {}): Promise<PrivateServer> {
    const {
      store = "memory",
      binary = process.env.BACKNINE_BIN || "backnine",
      args = [],
    } = options;
    const flags = ["--store", store, "--listen", "127.0.0.1:0", ...args];
    const env = { ...process.env, BACKNINE_STOP_WITH_STDIN: "1" };
    const child = spawn(binary, ["serve", ...flags], { env });
    const closed = new Promise((resolve) => child.once("close", resolve));
    let said = "";
    child.stderr.on("data", (text) => {
      said = `${said}${text}`.slice(-4000);
    });
    await once(child, "spawn").catch((cause) => {
      throw new Error(`cannot run ${binary}; install it, or set BACKNINE_BIN`, { cause });
    });
    for await (const line of createInterface(child.stdout)) {
      if (line.startsWith(READY)) return new PrivateServer(line.slice(READY.length), child);
    }
    await closed;
    throw new Error(`${binary} did not start: ${said.trim()}`);
  }

  /** Stops the server, and waits until it has ended. */
  async stop(): Promise<void> {
    if (this.#child.kill()) await once(this.#child, "exit");
  }
}
