// Games at their fewest and most seats, on each screen: the one with the most cards, or with
// $EVERY_GAME all of them. With $SCREENSHOTS set to a folder, it saves a picture of each table there.

import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import type { Page } from "playwright-core";
import { type Game, players, type Rules } from "../../typescript/src/node.js";
import {
  audit,
  button,
  DESKTOP,
  measureTable,
  open,
  openSite,
  PHONE,
  playOut,
  SIDEWAYS,
  seatLink,
  see,
} from "./browser.js";

const site = await openSite();
afterEach(() => site.leave());
after(() => site.close());

const games: Rules[] = [];
for await (const rules of site.client.listGames()) {
  if (process.env.EVERY_GAME || rules.name === "skyjo") games.push(rules);
}

/** A table with all that can crowd it: a clock, a hint, a notice, and the longest prompt. */
async function sitAt(page: Page, game: Game, seats: number) {
  const bots = Array.from({ length: seats - 1 }, () => players.bot("greedy"));
  const tickets = await site.create({
    game,
    players: [players.reserved("Grandmother"), ...bots],
    practice: { seed: 3n, dealer: seats - 1 },
    clock: { decisionMs: 600_000 },
  });
  await open(page, seatLink(tickets));
  await see(page, "the host can look");
  const seat = await site.join(tickets);
  for await (const decision of seat.decisions()) {
    const { legalMoves, view } = decision;
    if (view.held) break;
    await seat.move(
      decision,
      legalMoves.find(({ kind }) => kind.case === "drawStock") ?? legalMoves[0],
    );
  }
  await see(page, "Swap the");
  await page.getByRole("timer").waitFor();
  return seat;
}

async function checkOnEachScreen(page: Page, name: string, least = { own: 30, far: 14 }) {
  for (const [screen, { viewport }] of Object.entries({ PHONE, SIDEWAYS, DESKTOP })) {
    await page.setViewportSize(viewport);
    await page.evaluate(
      "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
    );
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${screen}.png` });
    const { faults, own = least.own, far } = await measureTable(page);
    assert.deepEqual(faults, [], `${name}, ${screen}`);
    assert.ok(
      own >= least.own && far >= least.far,
      `${name}, ${screen}: cards of ${own} and ${far} px`,
    );
  }
}

test("every table fits each screen whole", async () => {
  const page = await site.visit();
  for (const { name, seats: { min = 2, max = 2 } = {} } of games) {
    for (const seats of [min, max]) {
      await sitAt(page, name, seats);
      await checkOnEachScreen(page, `${name}-${seats}`);
      const names = await page.locator(".far .name").allInnerTexts();
      assert.equal(new Set(names).size, seats - 1);
    }
  }
});

test("a crowded replay fits each screen whole, and a mistake brings the table into sight", async () => {
  const page = await site.visit();
  const seat = await sitAt(page, "skyjo", 8);
  await playOut(seat);
  await page.setViewportSize(PHONE.viewport);
  await page.getByRole("link", { name: "Replay and review" }).click();
  await page.locator(".mistakes button").first().click();
  await page.locator(".hinted").first().waitFor();
  assert.equal(await page.evaluate("scrollY"), 0);
  await checkOnEachScreen(page, "replay");
});

test("large text overlaps nothing", async () => {
  const page = await site.visit("", PHONE);
  await page.addStyleTag({ content: ":root { font-size: 130% !important }" });
  await sitAt(page, "play-nine", 2);
  await button(page, "Dismiss").click();
  await page.evaluate(
    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
  );
  assert.deepEqual((await measureTable(page)).faults, []);
});

test("house rules too large for a phone scroll within the table, and can be played", async () => {
  const page = await site.visit("", PHONE);
  for (const [seats, columns] of [
    [16, 4],
    [2, 16],
  ]) {
    const toml = `extends = "play-nine"
      name = "huge"
      seats.max = ${seats}
      grid = { rows = 2, columns = ${columns} }
      deck.packs = 2`;
    await sitAt(page, { toml }, seats);
    assert.equal(await page.locator(".seat .spot").count(), seats * 2 * columns);
    await audit(page);
    await page.locator(".own .legal").last().click();
    await see(page, "Your turn");
  }
});
