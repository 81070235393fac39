// The package as Node gets it: gRPC over HTTP/2.

import { Client } from "./client.js";
import type { ConnectOptions } from "./connection.js";
import { dial } from "./dial.js";

export * from "./api.js";

/** Makes a client. It connects when first used, and an idle one does not keep Node running. */
export function connect(options: ConnectOptions = {}): Client {
  return new Client(dial(options));
}
