// Packs the package, installs it in an empty folder, and runs both examples there.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { connect, players } from "backnine";
import { binary, Server } from "./server.js";

const server = new Server();
const cwd = server.folder;
const inApp = () => ({
  cwd,
  env: { ...process.env, BACKNINE_SERVER: server.url, XDG_CONFIG_HOME: cwd },
});

const EXAMPLES = ["match.ts", "guest.ts", "bot.ts"];

before(async () => {
  await server.start();
  execFileSync("npm", ["pack", "--silent", "--pack-destination", cwd]);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const packages = [`./backnine-${version}.tgz`, "@types/node@20"];
  execFileSync("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...packages], {
    cwd,
  });
  cpSync("examples", cwd, { recursive: true });
  const flags = ["--strict", "--module", "nodenext", "--types", "node", ...EXAMPLES];
  execFileSync(resolve("node_modules/.bin/tsc"), flags, { cwd, stdio: "inherit" });
});
after(() => server.stop());

test("the match example plays a match of its own", () => {
  const output = execFileSync("node", ["match.js"], inApp()).toString();
  assert.match(output, /^seat 0 of match \S+: totals \[-?\d+,-?\d+\], winners \[[01]/);
});

test("the guest example shows every event, and then the scorecard", () => {
  const output = execFileSync("node", ["guest.js"], inApp()).toString();
  assert.match(output, /^1 joined\n.* matchEnded\nhole 1: -?\d+,-?\d+\nhole 2: /s);
});

test("the bot example meets the match example, which plays the seat that it is given", async (t) => {
  const bot = spawn("node", ["bot.js"], inApp());
  t.after(() => bot.kill());
  assert.match(String(await once(bot.stderr, "data")), /lowball is connected/);
  const client = connect({ server: server.url });
  const match = await client.createMatch({
    game: "play-nine",
    players: [players.bot("lowball"), players.reserved("guest")],
    holes: 2,
    awaitNonces: true,
  });
  const { matchId, seatTokens } = match.tickets;
  const env = { ...inApp().env, BACKNINE_MATCH: matchId, BACKNINE_TOKEN: seatTokens[1] };
  assert.match(execFileSync("./example", ["match"], { env }).toString(), /^seat 1 /);
  assert.equal((await match.view()).scorecard.length, 2);
});

test("the bot example passes check-bot, and plays an arena", () => {
  const bot = "cmd:node bot.js";
  execFileSync(binary, ["check-bot", bot], { cwd, stdio: "pipe" });
  const arena = [
    "arena",
    "--game",
    "play-nine",
    "--bots",
    `${bot},random`,
    "--matches",
    "4",
    "--json",
    "--seed=1",
  ];
  const { bots } = JSON.parse(execFileSync(binary, arena, { cwd, stdio: "pipe" }).toString());
  assert.deepEqual([bots[0].win_rate, bots[0].illegal_moves], [1, 0]);
});

test("the README shows the examples as they are", () => {
  const blocks = [...readFileSync("README.md", "utf8").matchAll(/```ts\n(.*?)```/gs)];
  const examples = EXAMPLES.map((name) => readFileSync(`examples/${name}`, "utf8"));
  assert.deepEqual(
    blocks.map(([, code]) => code),
    examples,
  );
});
