// A server's address, and the header by which a load balancer keeps a match on one server. See
// docs/protocol.md#connecting.

import type { Interceptor } from "@connectrpc/connect";

const ADDRESS = /^(?:(https?):\/\/)?(\[[\da-f:.]+\]|[^\s:/?#@[\]]+)(?::(\d+))?((?:\/[^\s?#]*)?)$/i;

/** The URL of a server, from any of the ways that people write one. A path is kept, for a proxy. */
export function serverUrl(address: string, wantsTls = false): string {
  const [, written, host, digits, path = ""] = ADDRESS.exec(address.trim()) ?? [];
  const scheme = written?.toLowerCase() ?? (wantsTls ? "https" : "http");
  const port = Number(digits ?? (!written ? 50051 : scheme === "https" ? 443 : 80));
  const url = `${scheme}://${host?.toLowerCase()}:${port}${path.replace(/\/+$/, "")}`;
  if (!host || port === 0 || !URL.canParse(url)) {
    throw new TypeError(
      `${JSON.stringify(address)} is not a server; write host:port, http://host:port or https://host`,
    );
  }
  return url;
}

/** Copies a request's `matchId` into the `backnine-match` header. */
export const nameMatch: Interceptor = (next) => async (request) => {
  const name = (message: object): void => {
    const id = "matchId" in message ? String(message.matchId).toLowerCase() : "";
    if (/^[\da-f]{32}$/.test(id)) request.header.set("backnine-match", id);
  };
  if (!request.stream) name(request.message);
  if (!request.stream || request.method.methodKind !== "server_streaming") return next(request);
  const { value } = await request.message[Symbol.asyncIterator]().next();
  name(value);
  const again = async function* () {
    yield value;
  };
  return next({ ...request, message: again() });
};
