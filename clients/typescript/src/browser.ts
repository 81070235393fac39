// The package as a browser gets it: gRPC-Web over fetch.

import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { nameMatch, serverUrl } from "./address.js";
import { Client } from "./client.js";
import { Connection, type ConnectOptions } from "./connection.js";

export * from "./api.js";

/** Makes a client. It connects when first used, and needs no closing. */
export function connect(options: ConnectOptions = {}): Client {
  const server = serverUrl(options.server || location.origin);
  const transport = createGrpcWebTransport({ baseUrl: server, interceptors: [nameMatch] });
  const connection = new Connection(transport, { ...options, server });
  // gRPC-Web has no two-way streams.
  connection.callsUntil = Number.POSITIVE_INFINITY;
  return new Client(connection);
}
