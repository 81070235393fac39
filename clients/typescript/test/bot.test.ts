import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { connect, moves, players } from "backnine";
import { type BotOptions, runBot } from "backnine/bot";
import { ErrorReason } from "backnine/proto/error";
import { Server } from "./server.js";

const server = new Server();
process.env.XDG_CONFIG_HOME = server.folder;
before(() => server.start());
after(() => server.stop());

/** Runs a bot until one of its matches ends, and resolves once it can be seated. */
async function dialIn(options: Partial<BotOptions> & { name: string }) {
  const stop = new AbortController();
  let done!: Promise<void>;
  await new Promise((onConnect, reject) => {
    done = runBot({
      server: server.url,
      signal: stop.signal,
      decide: ({ legalMoves }) => legalMoves[0],
      onConnect,
      onOutcome: ({ kind }) => kind.case === "matchEnded" && stop.abort(),
      ...options,
    });
    done.catch(reject);
  });
  return { done, stop };
}

async function seat(name: string, extra = {}) {
  const client = connect({ server: server.url });
  const bots = [players.bot(name), players.bot("greedy")];
  const tickets = await client.createMatch({
    game: "play-nine",
    players: bots,
    holes: 1,
    ...extra,
  });
  return client.table(tickets.matchId, tickets.hostToken);
}

test("a bot answers its invitation, plays through a restart, and its notes are logged", async () => {
  let decisions = 0;
  const { done } = await dialIn({
    name: "steady",
    async decide({ legalMoves, rules }) {
      if (++decisions === 3) await server.kill().then(() => server.start());
      return { move: legalMoves[0], note: `${rules.name}${"é".repeat(2000)}` };
    },
  });
  const table = await seat("steady", { awaitNonces: true });
  await done;
  const text = new TextDecoder().decode(await table.exportLog());
  const lines = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(lines.at(-1).matchEnded);
  assert.ok(
    lines.some(({ joined }) => joined?.name === "steady" && atob(joined.nonce).length === 32),
  );
  assert.ok(lines.some(({ remarks }) => remarks?.note === `play-nine${"é".repeat(507)}`));
  assert.equal(statSync(join(server.folder, "backnine", "key")).mode & 0o777, 0o600);
});

test("an exception in decide stops the bot, with its cause and its match", async () => {
  const cause = new RangeError("my own bug");
  const { done } = await dialIn({ name: "buggy", decide: () => Promise.reject(cause) });
  const table = await seat("buggy");
  await assert.rejects(done, { cause, message: new RegExp(table.matchId) });
});

test("an answer that is no move stops the bot, and says what it was", async () => {
  for (const [name, answer, message] of [
    ["forgetful", undefined, /must return a move.*undefined/],
    ["negative", moves.flip(-1), /seat 0.*-1/],
  ] as const) {
    const { done } = await dialIn({ name, decide: () => answer as never });
    await seat(name);
    await assert.rejects(done, message);
  }
});

test("a refused move is reported, and the bot plays on", async () => {
  const reasons: ErrorReason[] = [];
  let decisions = 0;
  const { done } = await dialIn({
    name: "clumsy",
    decide: ({ legalMoves }) => (decisions++ ? legalMoves[0] : moves.drawStock()),
    onRefusal: ({ reason }) => reasons.push(reason),
  });
  await seat("clumsy");
  await done;
  assert.deepEqual(reasons, [ErrorReason.ILLEGAL_MOVE]);
});

test("a bot stops when its name is taken over, and another key cannot take it", async () => {
  const first = await dialIn({ name: "twin" });
  const second = await dialIn({ name: "twin" });
  await assert.rejects(first.done, { reason: "STREAM_REPLACED" });
  await assert.rejects(dialIn({ name: "twin", key: "another key, long enough" }), {
    reason: "BOT_NAME_TAKEN",
  });
  second.stop.abort();
  await second.done;
});
