// The package as a browser gets it: gRPC-Web over fetch.

import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { Client } from "./client.js";
import { type ConnectOptions, Link, serverUrl } from "./link.js";

export * from "./api.js";

/** Makes a client. It connects when first used, and needs no closing. */
export function connect(options: ConnectOptions = {}): Client {
  const server = serverUrl(options.server || location.origin);
  return new Client(new Link(createGrpcWebTransport({ baseUrl: server }), { ...options, server }));
}
