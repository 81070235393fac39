import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { BacknineError, type Client, connect, moves, players, type Seat } from "backnine";
import { connect as connectAsBrowser } from "../lib/browser.js";
import { Relay } from "./relay.js";
import { Server } from "./server.js";

const server = new Server();
before(() => server.start());
after(() => server.stop());

async function sit(client: Client, extra = {}) {
  const match = await client.createMatch({
    game: "play-nine",
    players: [players.reserved("host"), players.bot("greedy")],
    holes: 1,
    ...extra,
  });
  return { tickets: match.tickets, seat: await match.join(0) };
}

async function playOut(seat: Seat, afterMove: (made: number) => unknown = () => {}) {
  let made = 0;
  for await (const decision of seat.decisions()) {
    await seat.move(decision, decision.legalMoves[0]);
    await afterMove(++made);
  }
  return made;
}

async function all<T>(items: AsyncIterable<T>) {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}

for (const [protocol, open] of [
  ["gRPC", connect],
  ["gRPC-Web", connectAsBrowser],
] as const) {
  describe(protocol, () => {
    test("a watcher gets every event once and in order across cuts and a restart", async (t) => {
      const relay = await new Relay(server.url).start();
      t.after(() => relay.stop());
      const { tickets, seat } = await sit(open({ server: relay.url }), { practice: { seed: 1n } });
      const watched = all(
        open({ server: relay.url }).match(tickets.matchId, tickets.spectatorToken).watch(),
      );
      const made = await playOut(seat, async (made) => {
        if (made === 2 || made === 4) relay.cut();
        if (made !== 3) return;
        await server.kill();
        await server.start();
      });
      assert.ok(made > 4);
      const numbers = (await watched).flatMap(({ events }) => events.map(({ seq }) => seq));
      const { view } = await seat.view();
      assert.deepEqual(
        numbers,
        Array.from({ length: view?.seq ?? 0 }, (_, at) => at + 1),
      );
    });

    test("a move whose answer is lost is made once, and answered", async (t) => {
      const relay = await new Relay(server.url).start();
      t.after(() => relay.stop());
      const { seat } = await sit(open({ server: relay.url }));
      const { decision } = await seat.view();
      assert.ok(decision);
      relay.loseAnswerWith = "flip 1";
      const made = await seat.move(decision, moves.flip(0), { includeText: true });
      assert.ok(made.decision?.legalTexts.includes("flip 1"));
      assert.equal(relay.loseAnswerWith, undefined);
      const { view } = await seat.view();
      assert.equal(view?.grids[0].slots.filter((slot) => slot.faceUp).length, 1);
    });

    test("a refusal has its reason and the server's words, and is not retried", async () => {
      const client = open({ server: server.url, onRetry: () => assert.fail("retried") });
      await assert.rejects(client.getRules("chess"), (error) => {
        assert.ok(error instanceof BacknineError);
        assert.equal(error.reason, "GAME_NOT_FOUND");
        assert.match(error.message, /chess/);
        return true;
      });
      const { tickets, seat } = await sit(client);
      await assert.rejects(seat.move({ decisionId: 9999 }, moves.flip(0)), {
        reason: "STALE_DECISION",
      });
      await assert.rejects(seat.move({ decisionId: 1 }, moves.flip(-1)), /uint32/);
      await assert.rejects(all(client.match(tickets.matchId, "nonsense").watch()), {
        reason: "BAD_CREDENTIALS",
      });
    });

    test("a server that stays away is UNAVAILABLE once the retry time is spent", async () => {
      const relay = await new Relay(server.url).start();
      relay.stop();
      let retries = 0;
      const client = open({ server: relay.url, retryForMs: 300, onRetry: () => retries++ });
      await assert.rejects(client.getRules("play-nine"), {
        reason: "UNAVAILABLE",
        message: /cannot reach/,
      });
      assert.ok(retries > 0);
    });

    test("aborting a watch throws the signal's reason", async () => {
      const { seat } = await sit(open({ server: server.url }));
      const stop = new AbortController();
      const updates = seat.watch({ signal: stop.signal });
      await updates.next();
      const waiting = updates.next();
      stop.abort(new Error("enough"));
      await assert.rejects(waiting, /enough/);
    });

    test("a silent connection is given up for a new one", async (t) => {
      const relay = await new Relay(server.url).start();
      t.after(() => relay.stop());
      const { tickets, seat } = await sit(open({ server: server.url }));
      const client = open({ server: relay.url, silenceMs: 500 });
      const updates = client.match(tickets.matchId, tickets.spectatorToken).watch();
      await updates.next();
      relay.freeze();
      await seat.resign();
      const rest = await all(updates);
      assert.equal(rest.at(-1)?.ended, true);
      assert.ok(relay.connections > 1);
    });
  });
}

test("a decision comes again after an illegal move", async () => {
  const { seat } = await sit(connect({ server: server.url }));
  const seen: number[] = [];
  for await (const decision of seat.decisions()) {
    if (seen.push(decision.decisionId) === 2) break;
    await assert.rejects(seat.move(decision, moves.drawStock()), { reason: "ILLEGAL_MOVE" });
  }
  assert.equal(seen[0], seen[1]);
});

test("joining adds a fresh random nonce", async () => {
  const client = connect({ server: server.url });
  const match = await client.createMatch({
    game: "golf-4",
    players: [players.open(), players.open()],
  });
  const seats = [await match.join(1), await client.join(match.matchId)];
  assert.deepEqual([seats[0].number, seats[1].number], [1, 0]);
  await match.abort();
  const events = await all(seats[1].events());
  const nonces = events.flatMap(({ kind }) =>
    kind.case === "joined" ? [[...kind.value.nonce]] : [],
  );
  assert.deepEqual(
    nonces,
    seats.map(({ nonce }) => [...(nonce ?? [])]),
  );
  assert.equal(nonces[0].length, 32);
  assert.deepEqual([...seats[1].commitment], [...match.tickets.commitment]);
  assert.notDeepEqual(nonces[0], nonces[1]);
});

test("a token brings a player back to its seat, which plays with a bot's function", async () => {
  const client = connect({ server: server.url });
  const { matchId, token, nonce } = (await sit(client, { awaitNonces: true })).seat;
  await assert.rejects(client.join(matchId, token, { seat: 1 }), /for seat 0/);
  const seat = await client.join(matchId, token);
  assert.deepEqual([nonce?.length, seat.nonce], [32, undefined]);
  const seqs: number[] = [];
  const { totals } = await seat.play(({ legalMoves, events, view }) => {
    assert.equal(seqs.push(...events.map(({ seq }) => seq)), view.seq);
    return { move: legalMoves[0], note: "é".repeat(600) };
  });
  assert.deepEqual(totals, (await seat.view()).match?.totals);
});

test("frames go on past one call's worth, and stop at their count", async () => {
  const client = connect({ server: server.url });
  const bots = Array(6).fill(players.bot("greedy"));
  const match = await client.createMatch({ game: "play-nine", players: bots, holes: 12 });
  await match.result();
  const frames = await all(match.log.frames({ fromSeq: 3, count: 1001 }));
  assert.deepEqual([frames.length, frames.at(-1)?.event?.seq], [1001, 1003]);
});

test("a list goes on past its first page", async () => {
  const client = connect({ server: server.url });
  const made = await Promise.all(
    Array.from({ length: 60 }, () => sit(client, { game: "golf-9", listed: true })),
  );
  const listed = await all(client.listMatches({ game: "golf-9" }));
  assert.deepEqual(
    listed.map(({ matchId }) => matchId).sort(),
    made.map(({ seat }) => seat.matchId).sort(),
  );
});

test("a hand is scored by a named game, by whole rules and by a rules file", async () => {
  const client = connect({ server: new URL(server.url).host });
  const { rules } = await client.getRules("play-nine");
  assert.ok(rules);
  for (const game of ["play-nine", rules, { toml: 'extends = "play-nine"\nname = "ours"' }]) {
    assert.equal((await client.scoreHand(game, "7 7 3 12 / 7 7 3 0")).score?.strokes, 2);
  }
});

test("an exported log verifies, replays, forks and imports", async () => {
  const client = connect({ server: server.url });
  const { tickets, seat } = await sit(client);
  await playOut(seat);
  const file = await seat.log.export();
  const log = client.log(file);
  assert.equal((await log.verify()).valid, true);
  const frames = await all(log.frames({ viewer: "allCards" }));
  const start = frames.find(({ event }) => event?.kind.case === "started");
  assert.ok(start?.view?.grids.every(({ slots }) => slots.every(({ card }) => card)));
  const fork = await log.fork({
    seq: start?.view?.seq ?? 0,
    players: [players.reserved(), players.bot("random")],
  });
  assert.equal((await fork.view()).match?.practice, true);
  const copy = await client.importLog(file);
  await client.match(tickets.matchId, tickets.hostToken).delete();
  await assert.rejects(seat.view(), BacknineError);
  assert.equal((await copy.log.verify()).complete, true);
});

test("a review is not asked for again while the server thinks", async () => {
  const { tickets, seat } = await sit(connect({ server: server.url }));
  await playOut(seat);
  const hasty = connect({ server: server.url, silenceMs: 0, retryForMs: 0 });
  const { seats } = await hasty.match(tickets.matchId, tickets.hostToken).log.review();
  assert.equal(seats.length, 2);
});

test("an address or a key that cannot work is refused at once", async () => {
  assert.throws(() => connect({ server: "ftp://127.0.0.1" }), /write host:port/);
  assert.throws(() => connect({ server: "127.0.0.1:port" }), /write host:port/);
  await assert.rejects(connect({ server: server.url, key: "k…" }).getRules("skyjo"), {
    reason: "BAD_CREDENTIALS",
  });
});
