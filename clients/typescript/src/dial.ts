// Node's connection to a server, with the defaults that the environment gives.

import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { Connection, type ConnectOptions, MAX_MESSAGE_BYTES, serverUrl } from "./connection.js";

// Connect sends no pings unless asked. With them it also tests an idle connection before reuse.
const PINGS = { pingIntervalMs: 20_000, pingTimeoutMs: 15_000 };

export function dial(options: ConnectOptions): Connection {
  const server = serverUrl(options.server || process.env.BACKNINE_SERVER || "127.0.0.1:50051");
  const key = options.key ?? process.env.BACKNINE_KEY;
  const session = new Http2SessionManager(server, PINGS, { ca: options.ca });
  const transport = createGrpcTransport({
    baseUrl: server,
    sessionManager: session,
    readMaxBytes: MAX_MESSAGE_BYTES,
    writeMaxBytes: MAX_MESSAGE_BYTES,
  });
  return new Connection(transport, { ...options, server, key }, () => session.abort());
}
