// A seat's stream, and the calls that take its place.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http2 from "node:http2";
import type { AddressInfo } from "node:net";
import { after, before, type TestContext, test } from "node:test";
import { ConnectError, createClient, type HandlerContext } from "@connectrpc/connect";
import { createWritableIterable } from "@connectrpc/connect/protocol";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { type Client, type ConnectOptions, connect, moves, players, type Seat } from "backnine";
import { ErrorReason } from "backnine/proto/error";
import {
  MatchService,
  type PlayMatchesRequest,
  type SubmitMoveRequest,
} from "backnine/proto/match_service";
import type { Connection } from "../lib/connection.js";
import { codeNamed, retryCases } from "./retry-cases.js";
import { Server } from "./server.js";

interface Faults {
  refuse?: string;
  fault?: string;
  failure?: { code: number; reason: number };
}

const cases: (Faults & {
  name: string;
  streams: number;
  calls: number | null;
  remembered?: true;
})[] = JSON.parse(readFileSync("../stream-cases.json", "utf8")).cases;

const server = new Server();
before(() => server.start());
after(() => server.stop());

/** The default is long, so that a busy machine does not pass for a proxy that buffers. */
function open(options: ConnectOptions, firstUpdateMs = 30_000): Client {
  const client = connect(options);
  (client as Client & { connection: Connection }).connection.firstUpdateMs = firstUpdateMs;
  return client;
}

const host = (client = open({ server: server.url })) =>
  client.createMatch({
    game: "play-nine",
    players: [players.reserved("me"), players.bot("greedy")],
    holes: 1,
  });

/** Passes on what a seat needs, with the fault of a shared case, or with one failure. */
async function startProxy(t: TestContext, { refuse, fault, failure }: Faults) {
  const far = createClient(MatchService, connect({ server: server.url }).transport);
  const streams: (string | null)[] = [];
  const calls: SubmitMoveRequest[] = [];
  const sent: SubmitMoveRequest[] = [];
  const on = ({ requestHeader, signal }: HandlerContext) => ({
    headers: { authorization: requestHeader.get("authorization") ?? "" },
    signal,
  });

  async function* playMatches(
    requests: AsyncIterable<PlayMatchesRequest>,
    context: HandlerContext,
  ) {
    streams.push(context.requestHeader.get("backnine-match"));
    if (refuse) throw new ConnectError("refused", codeNamed(refuse));
    const answers = createWritableIterable<object>();
    let struck = false;
    async function* up() {
      for await (const request of requests) {
        const { callId, call } = request;
        const number = call.case === "move" ? sent.push(call.value) : 0;
        struck = !!fault && number === 3;
        if (failure && number === 1) {
          await answers.write({ callId, answer: { case: "failure", value: failure } });
        } else if (struck && fault === "cut_before") {
          answers.close();
        } else if (fault !== "buffer" && !(struck && fault === "drop")) {
          yield request;
        }
      }
    }
    async function down() {
      for await (const answer of far.playMatches(up(), on(context))) {
        if (!struck) await answers.write(answer);
        else if (answer.answer.case === "moved") return;
      }
    }
    const close = () => answers.close();
    down().then(close, close);
    yield* answers;
    if (struck) throw new ConnectError("cut", codeNamed("UNAVAILABLE"));
  }

  const handler = connectNodeAdapter({
    routes: (router) =>
      router.service(MatchService, {
        playMatches,
        getView: (request, context) => far.getView(request, on(context)),
        watchMatch: (request, context) => far.watchMatch(request, on(context)),
        submitMove(request, context) {
          calls.push(request);
          return far.submitMove(request, on(context));
        },
      }),
  });
  const listener = http2.createServer(handler);
  listener.on("session", (session) => t.after(() => session.destroy()));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => void listener.close());
  return { url: `127.0.0.1:${(listener.address() as AddressInfo).port}`, streams, calls, sent };
}

async function firstMove(seat: Seat) {
  for await (const decision of seat.decisions()) return await seat.move(decision, moves.flip(0));
}

test("a seat plays on one stream, with no call for a move", async (t) => {
  const own = await new Server().start();
  t.after(() => own.stop());
  const seat = await (await host(open({ server: own.url }))).join(0);
  await seat.play(({ legalMoves }) => legalMoves[0]);
  const metrics = await (await fetch(`${own.url}/metrics`)).text();
  assert.match(metrics, /calls_total\{method="[\w.]+\/PlayMatches",status="OK"\} 1\n/);
  assert.doesNotMatch(metrics, /SubmitMove/);
});

for (const row of cases) {
  test(`no move is lost or doubled with ${row.name}`, async (t) => {
    const { url, streams, calls, sent } = await startProxy(t, row);
    const match = await host();
    const silenceMs = row.fault === "drop" ? 2000 : undefined;
    const client = open({ server: url, silenceMs }, row.fault === "buffer" ? 500 : undefined);
    const seat = await client.join(match.matchId, match.tickets.seatTokens[0]);
    const notes: string[] = [];
    let seq = 0;
    for (const _loop of [1, 2]) {
      await seat.play(({ legalMoves, events }) => {
        for (const event of events) assert.equal(event.seq, ++seq);
        notes.push(`move ${notes.length}`);
        return { move: legalMoves[0], note: notes[notes.length - 1] };
      });
    }
    const logged: string[] = [];
    for await (const { event } of match.log.frames()) {
      if (event?.remarks?.note) logged.push(event.remarks.note);
    }
    assert.ok(notes.length > 3);
    assert.deepEqual(logged, notes);
    assert.deepEqual(streams, Array(row.streams + (row.remembered ? 0 : 1)).fill(match.matchId));
    assert.equal(calls.length, row.calls ?? notes.length);
    assert.ok([...sent, ...calls].every(({ brief }) => brief));
  });
}

for (const { code, reason, gives_up_with } of retryCases.failures) {
  const verdict = gives_up_with ? "retried" : "not retried";
  test(`on the stream, ${code} with ${reason || "no reason"} is ${verdict}`, async (t) => {
    const number = reason ? (ErrorReason[reason as keyof typeof ErrorReason] ?? 999) : 0;
    const failure = { code: codeNamed(code), reason: number };
    const { url, calls, sent } = await startProxy(t, { failure });
    const move = async (retryForMs?: number) => {
      sent.length = 0;
      const { matchId, tickets } = await host();
      await firstMove(await open({ server: url, retryForMs }).join(matchId, tickets.seatTokens[0]));
    };
    if (gives_up_with) {
      await move();
      assert.deepEqual(sent, [sent[0], sent[0]]);
    }
    const expected = gives_up_with ? { reason: gives_up_with } : { code: failure.code };
    await assert.rejects(move(gives_up_with ? 0 : undefined), expected);
    assert.deepEqual([sent.length, calls.length], [1, 0]);
  });
}

test("a move that the stream cannot carry gets its own error, and the loop goes on", async () => {
  const seat = await (await host()).join(0);
  let made = 0;
  for await (const decision of seat.decisions()) {
    if (++made === 1) await assert.rejects(seat.move(decision, moves.flip(-1)), /uint32/);
    if (made === 2) {
      const move = seat.move(decision, decision.legalMoves[0], { requestId: "x".repeat(20_000) });
      await assert.rejects(move, { reason: "INVALID_REQUEST" });
    }
    await seat.move(decision, decision.legalMoves[0]);
  }
  assert.ok(made > 2);
});
