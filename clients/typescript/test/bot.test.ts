import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { connect, type Decision, EndReason, moves, players } from "backnine";
import { type BotOptions, runBot } from "backnine/bot";
import { ErrorReason } from "backnine/proto/error";
import { Relay } from "./relay.js";
import { Server } from "./server.js";

const server = new Server();
process.env.XDG_CONFIG_HOME = server.folder;
before(() => server.start());
after(() => server.stop());

/** Runs a bot until one of its matches ends, and resolves once it can be seated. */
async function dialIn(options: Partial<BotOptions> & { name: string }) {
  const stop = new AbortController();
  let done!: Promise<void>;
  await new Promise<void>((onReady, reject) => {
    done = runBot({
      server: server.url,
      signal: stop.signal,
      choose: ({ legalMoves }) => legalMoves[0],
      onReady,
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
  return client.createMatch({
    game: "play-nine",
    players: bots,
    holes: 1,
    ...extra,
  });
}

test("a bot answers its invitation, plays through a restart, and its notes are logged", async () => {
  let decisions = 0;
  const { done } = await dialIn({
    name: "steady",
    async choose({ legalMoves, rules }) {
      if (++decisions === 3) await server.kill().then(() => server.start());
      return { move: legalMoves[0], note: `${rules.name}${"é".repeat(2000)}` };
    },
  });
  const match = await seat("steady", { awaitNonces: true });
  await done;
  const text = new TextDecoder().decode(await match.log.export());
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

test("an exception in choose stops the bot, with its cause and its match", async () => {
  const cause = new RangeError("my own bug");
  const { done } = await dialIn({ name: "buggy", choose: () => Promise.reject(cause) });
  const match = await seat("buggy");
  await assert.rejects(done, { cause, message: new RegExp(match.matchId) });
});

test("an answer that is no move stops the bot, and says what it was", async () => {
  for (const [name, answer, message] of [
    ["forgetful", undefined, /one of legalMoves.*undefined/],
    ["negative", moves.flip(-1), /seat 0.*-1/],
  ] as const) {
    const { done } = await dialIn({ name, choose: () => answer as never });
    await seat(name);
    await assert.rejects(done, message);
  }
});

test("a refused move is reported, and the bot plays on", async () => {
  const reasons: ErrorReason[] = [];
  let decisions = 0;
  const { done } = await dialIn({
    name: "clumsy",
    choose: ({ legalMoves }) => (decisions++ ? legalMoves[0] : moves.drawStock()),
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

function think(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Seats a bot that is away, so that all of its first decisions come in one batch. */
async function seatAbsent(name: string, extras: object[]) {
  const { done, stop } = await dialIn({ name });
  stop.abort();
  await done;
  const matches = [];
  for (const extra of extras) matches.push(await seat(name, extra));
  return matches;
}

test("a slow bot's first answers leave while it thinks about the rest of a batch", async () => {
  const matches = await seatAbsent("slow", Array(20).fill({}));
  const moved = Promise.any(
    matches.map(async (match) => {
      for await (const { kind } of match.events()) {
        if (kind.case === "flipped" && kind.value.seat === 0) return;
      }
    }),
  );
  let thoughts = 0;
  const { done, stop } = await dialIn({
    name: "slow",
    choose({ legalMoves }) {
      thoughts++;
      think(100);
      return legalMoves[0];
    },
  });
  await moved;
  stop.abort();
  await Promise.all([done, ...matches.map((match) => match.abort())]);
  assert.ok(thoughts < matches.length, `the first move came after ${thoughts} thoughts`);
});

test("a slow bot is spared decisions that the clock has made, but not their events", async () => {
  const clock = { decisionMs: 300, maxTimeouts: 1000 };
  const matches = await seatAbsent("late", Array(10).fill({ clock, holes: 9 }));
  const asked: Decision[] = [];
  const { done, stop } = await dialIn({
    name: "late",
    choose(decision) {
      if (asked.push(decision) === 20) stop.abort();
      think(100);
      return decision.legalMoves[0];
    },
  });
  await done;
  await Promise.all(matches.map((match) => match.abort()));
  for (const { matchId } of matches) {
    const own = asked.filter((decision) => decision.matchId === matchId);
    assert.ok(own.length > 0, "a match never got its turn");
    const seqs = own.flatMap(({ events }) => events.map(({ seq }) => seq));
    assert.ok(seqs.every((seq, at) => seq === seqs[0] + at));
  }
  const timeouts = ({ events }: Decision) => events.filter(({ timedOut }) => timedOut).length;
  assert.ok(asked.some((decision) => timeouts(decision) > 1));
});

/** A promise, and the function that resolves it. */
function latch<T = void>() {
  let open!: (value: T) => void;
  return {
    opened: new Promise<T>((resolve) => {
      open = resolve;
    }),
    open,
  };
}

test("a bot declines seats, keeps to its limit, and drains through a restart", async () => {
  const [asked, gate, drain] = [latch(), latch(), new AbortController()];
  const { done } = await dialIn({
    name: "choosy",
    maxMatches: 1,
    drain: drain.signal,
    accept: ({ rules }) => rules?.name === "golf-4",
    onOutcome() {},
    async choose({ legalMoves }) {
      asked.open();
      await gate.opened;
      return legalMoves[0];
    },
  });
  assert.equal((await (await seat("choosy")).result()).reason, EndReason.WALKOVER);
  const match = await seat("choosy", { game: "golf-4" });
  await asked.opened;
  await assert.rejects(seat("choosy", { game: "golf-4" }), { reason: "LIMIT_REACHED" });
  drain.abort();
  await server.kill().then(() => server.start());
  gate.open();
  await done;
  assert.equal((await match.view()).match?.endReason, EndReason.COMPLETED);
});

test("a bot hears of a match that ended while it was away", async (t) => {
  const relay = await new Relay(server.url).start();
  t.after(() => relay.stop());
  const [asked, heard] = [latch(), latch<unknown>()];
  const { stop } = await dialIn({
    name: "away",
    server: relay.url,
    onOutcome: ({ kind }) => heard.open(kind.case === "matchEnded" && kind.value.reason),
    choose: () => new Promise(() => asked.open()),
  });
  const match = await seat("away");
  await asked.opened;
  relay.freeze();
  await match.abort();
  relay.cut();
  assert.equal(await heard.opened, EndReason.ABORTED);
  stop.abort();
});

test("time left counts from when a decision came, though the event loop was blocked", async () => {
  const clock = { decisionMs: 100_000 };
  const seatAndWait = `import { connect, players } from "backnine";
    await connect({ server: "${server.url}" }).createMatch({
      game: "golf-4", players: [players.bot("blocked"), players.bot("greedy")],
      clock: ${JSON.stringify(clock)} });
    setTimeout(() => {}, 1000);`;
  const left = latch<number | undefined>();
  const { stop } = await dialIn({
    name: "blocked",
    choose({ rules, timeLeftMs }) {
      if (rules.name === "golf-4") left.open(timeLeftMs);
      else execFileSync("node", ["--input-type=module", "-e", seatAndWait]);
      return new Promise(() => {});
    },
  });
  await seat("blocked", { clock });
  const ms = (await left.opened) ?? 0;
  assert.ok(50_000 < ms && ms < 99_500, `${ms} ms left`);
  stop.abort();
});

for (const twice of [false, true]) {
  test(twice ? "a second Ctrl-C quits" : "Ctrl-C lets a bot finish its match", async (t) => {
    const program = `import { once } from "node:events";
      import { runBot } from "backnine/bot";
      const gate = once(process.stdin.resume(), "end");
      await runBot({ name: "polite-${twice}", server: "${server.url}", async choose({ legalMoves }) {
        console.log("asked");
        await gate;
        return legalMoves[0];
      } });`;
    const bot = spawn("node", ["--input-type=module", "-e", program]);
    t.after(() => bot.kill());
    await once(bot.stderr, "data");
    const asked = once(bot.stdout, "data");
    const match = await seat(`polite-${twice}`, { game: "golf-4" });
    await asked;
    bot.kill("SIGINT");
    assert.match(String(await once(bot.stderr, "data")), /Ctrl-C again quits/);
    if (twice) bot.kill("SIGINT");
    else bot.stdin.end();
    assert.deepEqual(await once(bot, "exit"), twice ? [null, "SIGINT"] : [0, null]);
    assert.equal((await match.view()).match?.endReason === EndReason.COMPLETED, !twice);
  });
}

test("a bot that reads only text plays an arena", async () => {
  const key = "the key of a bot that reads";
  const { stop } = await dialIn({
    name: "reader",
    key,
    includeText: true,
    onOutcome() {},
    choose: (decision) => decision.parse(decision.text.split(/[:,] /).at(-1) ?? ""),
  });
  let logs = 0;
  const report = await connect({ server: server.url, key }).runArena("golf-4", {
    bots: ["reader", "greedy"],
    matches: 2,
    holes: 1,
    logs: true,
    onUpdate(update) {
      logs += update.logs.length;
    },
  });
  assert.deepEqual([report.matches, logs, report.bots[0]?.illegalMoves], [2, 2, 0n]);
  stop.abort();
});
