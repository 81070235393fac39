// The retry cases that all clients share, from a scripted server.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { Code, ConnectError } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { connect, players } from "backnine";
import { MatchService } from "backnine/proto/match_service";
import { connect as connectAsBrowser } from "../lib/browser.js";
import { nextCeilingMs } from "../lib/connection.js";
import { retryCases as cases, codeNamed } from "./retry-cases.js";

for (const [protocol, open] of [
  ["gRPC", connect],
  ["gRPC-Web", connectAsBrowser],
] as const) {
  for (const { code, reason, gives_up_with } of cases.failures) {
    const verdict = gives_up_with ? "retried" : "not retried";
    test(`${protocol}: ${code} with ${reason || "no reason"} is ${verdict}`, async (t) => {
      let ids: string[] = [];
      const handler = connectNodeAdapter({
        routes: (router) =>
          router.rpc(MatchService.method.createMatch, ({ requestId }) => {
            if (ids.push(requestId) > 1) return { tickets: { matchId: "m" } };
            const trailers = new Headers(reason ? { "backnine-reason": reason } : {});
            throw new ConnectError("scripted", codeNamed(code), trailers);
          }),
      });
      const listener =
        protocol === "gRPC" ? http2.createServer(handler) : http.createServer(handler);
      listener.on("connection", (socket) => socket.unref());
      await once(listener.listen(0, "127.0.0.1"), "listening");
      t.after(() => void listener.close());
      const server = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
      const create = (retryForMs?: number) =>
        open({ server, retryForMs }).createMatch({ game: "golf-4", players: [players.open()] });

      if (!gives_up_with) {
        await assert.rejects(create(), { code: codeNamed(code) });
        assert.equal(ids.length, 1);
        return;
      }
      await create();
      assert.deepEqual(ids, [ids[0], ids[0]]);
      ids = [];
      await assert.rejects(create(0), { reason: gives_up_with });
    });
  }
}

test("a call that keeps failing warns, and does not wait in silence", async (t) => {
  const handler = connectNodeAdapter({
    routes: (router) =>
      router.rpc(MatchService.method.getView, () => {
        throw new ConnectError("scripted", Code.Unavailable);
      }),
  });
  const listener = http2.createServer(handler).on("connection", (socket) => socket.unref());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => void listener.close());
  const client = connect({ server: `127.0.0.1:${(listener.address() as AddressInfo).port}` });
  const warned = new AbortController();
  t.mock.method(console, "warn", (text: string) => warned.abort(new Error(text)));
  const viewing = client.match("m").view({ signal: warned.signal });
  await assert.rejects(viewing, /retrying for up to 60 s: cannot reach .*scripted/);
});

test("pauses grow as the shared cases say", () => {
  let ceilingMs = 0;
  for (const step of cases.pauses) {
    ceilingMs = nextCeilingMs(ceilingMs, step.attempt_ms);
    assert.equal(ceilingMs, step.ceiling_ms);
  }
});
