// The cases of addresses and headers that all clients share.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as http2 from "node:http2";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { createClient } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { connect } from "backnine";
import { MatchService } from "backnine/proto/match_service";
import { serverUrl } from "../lib/address.js";
import { connect as connectAsBrowser } from "../lib/browser.js";

const cases: {
  addresses: { server: string; ca: boolean; url: string | null }[];
  matches: { id: string; header: string | null }[];
} = JSON.parse(readFileSync("../connection-cases.json", "utf8"));

test("an address is read as the shared cases say", () => {
  for (const { server, ca, url } of cases.addresses) {
    if (url) assert.equal(serverUrl(server, ca), url);
    else assert.throws(() => serverUrl(server, ca), /is not a server/, server);
  }
});

test("a path is kept, for a proxy that serves under one", () => {
  assert.equal(serverUrl("https://example.test/Golf/"), "https://example.test:443/Golf");
});

test("certificates that a plain address leaves unused get a warning", async () => {
  connect({ server: "http://127.0.0.1:7", ca: "unused" });
  assert.match((await once(process, "warning"))[0].message, /write https/);
});

for (const open of [connect, connectAsBrowser]) {
  const where = open === connect ? "Node" : "a browser";
  test(`in ${where}, calls and streams name their match as the shared cases say`, async (t) => {
    const seen: (string | null)[][] = [];
    const handler = connectNodeAdapter({
      routes: (router) =>
        router.service(MatchService, {
          getView({ matchId }, { requestHeader }) {
            seen.push([matchId, requestHeader.get("backnine-match")]);
            return {};
          },
          async *watchMatch({ matchId }, { requestHeader }) {
            seen.push([matchId, requestHeader.get("backnine-match")]);
            yield {};
          },
        }),
    });
    const listener = open === connect ? http2.createServer(handler) : http.createServer(handler);
    listener.on("connection", (socket) => socket.unref());
    await once(listener.listen(0, "127.0.0.1"), "listening");
    t.after(() => void listener.close());
    const server = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
    const stub = createClient(MatchService, open({ server }).transport);
    for (const { id, header } of cases.matches) {
      await stub.getView({ matchId: id });
      for await (const update of stub.watchMatch({ matchId: id })) assert.equal(update.seq, 0);
      assert.deepEqual(seen.splice(0), Array(2).fill([id, header]));
    }
  });
}

test("calls past a connection's limit on streams get another, and reuse it", async (t) => {
  const handler = connectNodeAdapter({
    routes: (router) =>
      router.service(MatchService, {
        async *watchMatch(_, { signal }) {
          yield { seq: 1 };
          await once(signal, "abort");
        },
        getView: () => ({}),
      }),
  });
  const listener = http2.createServer({ settings: { maxConcurrentStreams: 3 } }, handler);
  let connections = 0;
  listener.on("session", (session) => {
    connections++;
    t.after(() => session.destroy());
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => void listener.close());
  const server = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const stub = createClient(MatchService, connect({ server }).transport);

  for (let watch = 0; watch < 6; watch++) {
    const first = await stub.watchMatch({})[Symbol.asyncIterator]().next();
    assert.equal(first.value.seq, 1);
  }
  for (let call = 0; call < 10; call++) await stub.getView({});
  assert.equal(connections, 3);
});
