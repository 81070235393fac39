// The package as a browser gets it: gRPC-Web over fetch.

import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { Client } from "./client.js";
import { Connection, type ConnectOptions, serverUrl } from "./connection.js";

export * from "./api.js";

/** Makes a client. It connects when first used, and needs no closing. */
export function connect(options: ConnectOptions = {}): Client {
  const server = serverUrl(options.server || location.origin);
  return new Client(
    new Connection(createGrpcWebTransport({ baseUrl: server }), { ...options, server }),
  );
}
