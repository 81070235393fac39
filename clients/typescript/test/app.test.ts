// What an app needs beyond one match: users, the feed, the lobby, seats, clocks and text.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect, EndReason, MatchState, type Player, players, type Seat } from "backnine";
import { runBot } from "backnine/bot";
import { PrivateServer } from "backnine/server";

const server = await PrivateServer.start({ args: ["--test-clock"] });
after(() => server.stop());
const game = "skyjo";
const two = [players.reserved(), players.reserved()];

function account(name: string) {
  return connect({ server: server.address, key: `the key of the test called ${name}` });
}

async function all<T>(items: AsyncIterable<T>) {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

async function first<T>(items: AsyncIterable<T>) {
  for await (const item of items) return item;
  assert.fail("nothing came");
}

test("lists find a match by user, label and end", async () => {
  const client = account("lists");
  const seats = [players.reserved("Ann", "ann"), players.bot("greedy")];
  const match = await client.createMatch({ game, players: seats, labels: { room: "1" } });
  await client.createMatch({ game, players: two });
  const ids = async (filter: object) =>
    (await all(client.listMatches(filter))).map((row) => row.matchId);
  assert.deepEqual(await ids({ userId: "ann", toMove: true }), [match.matchId]);
  assert.deepEqual(await ids({ labels: { room: "1" } }), [match.matchId]);
  await match.abort();
  assert.deepEqual(await ids({ endedAfter: new Date(Date.now() - 60_000) }), [match.matchId]);
});

test("the feed goes on from its cursor", async () => {
  const client = account("feed");
  const match = await client.createMatch({ game, players: two });
  await match.abort();
  const cursor = (await all(client.changes({ follow: false }))).at(-1)?.cursor;
  assert.deepEqual(await all(client.changes({ cursor, follow: false })), []);
  const next = first(client.changes({ cursor }));
  await match.delete();
  assert.deepEqual((await next).deletedIds, [match.matchId]);
});

test("a seat follows its number, and plays in text", async () => {
  const client = account("text");
  const match = await client.createMatch({ game, players: [players.open(), ...two] });
  const seat = await match.join(1);
  await match.start();
  const decision = await first(seat.decisions({ includeText: true }));
  assert.equal(seat.number, 0);
  assert.equal((await match.join(2)).number, 1);
  assert.match(decision.text, /Legal moves: flip 0/);
  const made = await seat.move(decision, "F 0", { includeText: true });
  assert.ok(made.events[0]?.text && made.decision?.legalTexts.includes("flip 1"));
  const frames = await all(match.log.frames({ includeText: true }));
  assert.equal(frames.at(-1)?.event?.seq, made.seq);
  assert.ok(frames.at(-1)?.view?.text);
  const promisesNothing = (own: Seat): Promise<void> => own.move(decision, "flip 1");
  await assert.rejects(promisesNothing(seat), { reason: "STALE_DECISION" });
});

test("a bot stands in, and a token is replaced", async () => {
  const client = account("seats");
  const match = await client.createMatch({ game, players: two });
  const seat = await match.join(1);
  await match.setSeat({ seat: 1, player: players.bot("greedy") });
  assert.ok((await match.view()).match?.players[1]?.standIn);
  await seat.setSeat({ giveBack: true });
  const token = await seat.setSeat({ player: players.reserved() });
  assert.equal((await client.join(match.matchId, token)).number, 1);
  await assert.rejects(seat.view(), { reason: "BAD_CREDENTIALS" });
});

test("play outlasts a stand-in, and coming back claims no nonce", async (t) => {
  t.mock.method(console, "warn", () => {});
  const seats = [players.reserved(), players.bot("greedy")];
  const match = await account("stand-in").createMatch({ game, players: seats, holes: 1 });
  const { reason } = await (await match.join(0)).play(async ({ legalMoves }) => {
    await match.setSeat({ seat: 0, player: players.bot("greedy") });
    return legalMoves[0];
  });
  assert.equal(reason, EndReason.COMPLETED);
  assert.equal((await match.join(0)).nonce, undefined);
});

test("a decision that a stand-in left comes again", async () => {
  const leave = new AbortController();
  await runBot({
    name: "absent",
    server: server.address,
    key: "the key of the bot that is absent",
    choose: ({ legalMoves }) => legalMoves[0],
    onReady: () => leave.abort(),
    signal: leave.signal,
  });
  const seat = await (await account("given back").createMatch({ game, players: two })).join(0);
  const asked: number[] = [];
  for await (const decision of seat.decisions()) {
    if (asked.push(decision.decisionId) === 2) break;
    await seat.setSeat({ player: players.bot("absent") });
    await assert.rejects(seat.move(decision, "flip 0"), { reason: "NOT_ALLOWED" });
    await seat.setSeat({ giveBack: true });
  }
  assert.equal(asked[1], asked[0]);
});

test("strangers meet, leave before the deal, and play again", async () => {
  const client = account("lobby");
  const pool = { game, players: [players.open(), players.open()] };
  await (await client.joinOrCreate(pool)).resign();
  const [ann, bob] = await Promise.all([client.joinOrCreate(pool), client.joinOrCreate(pool)]);
  assert.equal(ann.matchId, bob.matchId);
  await ann.resign();
  const next = await ann.rematch();
  assert.equal((await bob.rematch()).matchId, next.matchId);
  assert.equal((await next.view()).match?.rematchOf, ann.matchId);
});

test("a seed fixes the deal however the seats are filled", async () => {
  const client = account("seeds");
  const turnedUp = async (player: Player) => {
    const seats = [player, players.reserved()];
    const match = await client.createMatch({ game, players: seats, practice: { seed: 7n } });
    const seat = await match.join(0);
    const { decision } = await seat.move(await first(seat.decisions()), "flip 0");
    return [decision?.view?.grids, decision?.view?.pile];
  };
  assert.deepEqual(await turnedUp(players.open()), await turnedUp(players.reserved()));
  assert.equal((await client.scoreHand("play-nine", "7 ? ? ? / ? ? ? 3")).score?.strokes, 10);
});

test("only a running clock runs out", async () => {
  const client = account("clocks");
  const clock = { decisionMs: 60_000, maxTimeouts: 0 };
  const match = await client.createMatch({ game, clock, players: two });
  await match.pause();
  await match.addTime(60_000);
  await client.advanceClock(600_000);
  await match.resume();
  await client.advanceClock(90_000);
  assert.equal((await match.view()).match?.state, MatchState.PLAYING);
  await client.advanceClock(90_000);
  assert.equal((await match.view()).match?.state, MatchState.ENDED);
});

test("a private server that cannot start says why", async () => {
  await assert.rejects(PrivateServer.start({ args: ["--no-such-flag"] }), /--no-such-flag/);
  await assert.rejects(PrivateServer.start({ binary: "./no-such-program" }), /BACKNINE_BIN/);
});
