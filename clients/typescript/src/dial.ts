// Node's connection to a server, with the defaults that the environment gives.

import { readFileSync } from "node:fs";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { nameMatch, serverUrl } from "./address.js";
import { Connection, type ConnectOptions, MAX_MESSAGE_BYTES } from "./connection.js";
import { SessionPool } from "./session-pool.js";

// Connect sends no pings unless asked. With them it also tests an idle connection before reuse.
const PINGS = { pingIntervalMs: 20_000, pingTimeoutMs: 15_000 };

export function dial(options: ConnectOptions): Connection {
  const address = options.server || process.env.BACKNINE_SERVER || "127.0.0.1:50051";
  const server = serverUrl(address, Boolean(options.ca));
  const key = options.key ?? process.env.BACKNINE_KEY;
  const tls = { ca: certificates(server, options.ca) };
  const newManager = () => new Http2SessionManager(server, PINGS, tls);
  const sessions = new SessionPool(new URL(server).origin, newManager);
  const transport = createGrpcTransport({
    baseUrl: server,
    sessionManager: sessions,
    interceptors: [nameMatch],
    readMaxBytes: MAX_MESSAGE_BYTES,
    writeMaxBytes: MAX_MESSAGE_BYTES,
  });
  return new Connection(transport, { ...options, server, key }, () => sessions.abort());
}

function certificates(server: string, given: string | undefined): string | undefined {
  if (server.startsWith("https:")) {
    const file = process.env.BACKNINE_CA_FILE;
    return given || (file ? readFileSync(file, "utf8") : undefined);
  }
  if (given) process.emitWarning(`ca is set, but server ${server} is plain; write https://`);
  return undefined;
}
