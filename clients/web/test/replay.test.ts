import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { players } from "../../typescript/src/node.js";
import {
  audit,
  clickThroughHole,
  openSite,
  ownCards,
  PHONE,
  playOut,
  seatLink,
} from "./browser.js";

const site = await openSite();
afterEach(() => site.leave());
after(() => site.close());

const NAME = "<img src=x onerror=alert(1)>";
const NOTE = "</blockquote><script>alert(2)</script> **why**";

const tickets = await site.create({
  players: [players.reserved(NAME), players.bot("greedy")],
  holes: 2,
  listed: true,
  practice: { seed: 5n, dealer: 1 },
});
const seat = await site.join(tickets);
await playOut(seat, NOTE);
const file = Buffer.from(await seat.log.export());
const events = file
  .toString()
  .trim()
  .split("\n")
  .slice(1)
  .map((line) => JSON.parse(line));
const drew = events.find((event) => event.drew?.seat === 0);
const link = `#/replay/${tickets.matchId}`;

const held = (page: Page, card: string) =>
  page.getByRole("img", { name: `Drawn card: ${card}` }).waitFor();
const at = (page: Page, seq: number) =>
  page.getByText(`${seq} / ${events.length}`, { exact: true }).waitFor();

async function drop(page: Page, bytes: Buffer) {
  await page.getByText("Drop a log file").waitFor();
  const dataTransfer = await page.evaluateHandle(
    (content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(content)], "match.jsonl"));
      return transfer;
    },
    [...bytes],
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

test("a replay is scrubbed, shown as each seat saw it, and linked to", async () => {
  const page = await site.visit(link);
  await page.getByRole("slider").fill(String(drew.seq));
  await held(page, drew.drew.card);
  assert.equal(await page.locator(".seat .back:not(.known)").count(), 0);
  await page.getByLabel("Viewer").selectOption("What greedy saw");
  await held(page, "face down");
  await page.getByRole("button", { name: "Share" }).click();

  const other = await site.visit(await page.getByLabel("Link to event").inputValue(), PHONE);
  await held(other, "face down");
  await at(other, drew.seq);
  await other.keyboard.press("ArrowRight");
  await at(other, drew.seq + 1);
  await other.keyboard.press("]");
  await at(other, events.find((event) => event.dealt?.hole === 2).seq);
  await audit(other);
});

test("names and notes stay text, in the lobby, at the table and in the replay", async () => {
  const page = await site.visit();
  for (const address of ["#/", seatLink(tickets), `${link}?at=${drew.seq}`]) {
    await page.goto(new URL(address, page.url()).href);
    await page.getByText(NAME).first().waitFor();
    assert.equal(await page.locator("main img, main script").count(), 0);
  }
  assert.equal(await page.locator("blockquote").textContent(), NOTE);
});

test("the review plots the chances, splits luck from skill, and leads to the worst mistake", async () => {
  const { seats, mistakes } = await seat.log.review();
  const page = await site.visit(link);
  await page.locator(".mistakes button").first().click();
  await at(page, mistakes[0].seq);
  await page.getByText(`Cost ${mistakes[0].cost.toFixed(1)} strokes. Best: `).waitFor();
  assert.equal(await page.locator(".plot polyline").count(), 2);
  const cells = await page.locator(".review tbody tr").first().locator("td").allTextContents();
  const { lead, luck, skill, cost } = seats[0];
  assert.deepEqual(
    cells.slice(1).map((cell) => Number(cell.replace("−", "-"))),
    [lead, luck, skill, cost].map((value) => Number(value.toFixed(1)) + 0),
  );
  await audit(page);
});

test("playing on from an event starts a practice match at that very table", async () => {
  const page = await site.visit(`${link}?at=${drew.seq}&viewer=0`);
  await page.getByRole("button", { name: "Play on from here" }).click();
  await audit(page);
  await page.getByRole("button", { name: "Start practice match" }).click();
  await page.getByText(`Swap the ${drew.drew.card.replace("-", "−")} for`).waitFor();
  const { flipped } = events.find((event) => event.flipped?.seat === 0);
  assert.match(
    (await ownCards(page))[flipped.slot] ?? "",
    new RegExp(`: ${flipped.card.replace("-", "−")}$`),
  );
  await page.getByText("Practice").waitFor();
  await clickThroughHole(page);
});

test("a fork's replay says where it began, and names its players only from there", async () => {
  const others = [players.reserved("Guest"), players.bot("search")];
  const fork = await seat.log.fork({ seq: drew.seq, players: others });
  await (await fork.join(0)).resign();
  const page = await site.visit(`#/replay/${fork.matchId}?token=${fork.tickets.spectatorToken}`);
  await page
    .getByText("This match is a fork")
    .getByRole("button", { name: `event ${drew.seq}` })
    .click();
  const moment = page.locator(".moment");
  await moment.getByText(/Seat 1\W+drew/).waitFor();
  for (const part of [moment, page.locator(".board")]) {
    assert.doesNotMatch((await part.textContent()) ?? "", /Guest|search/);
  }
  await audit(page);
  await page.getByRole("button", { name: "Next event" }).click();
  await moment.getByText(/Guest\W+resigned/).waitFor();
});

test("a dropped file is replayed, and can be stored for a link and saved again", async () => {
  const page = await site.visit();
  const zipped = gzipSync(file);
  await drop(page, zipped);
  await page.locator(".verdict").waitFor();
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByRole("button", { name: "Store the log" }).click();
  const other = await site.visit(await page.getByLabel("Link to event").inputValue());
  await other.locator(".verdict").waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  assert.deepEqual(readFileSync(await download.path()), zipped);
});

test("a changed log, and a file that is no log, are both reported", async () => {
  for (const text of [file.toString().replace(/"strokes":-?\d+/, '"strokes":999'), "hello"]) {
    const page = await site.visit();
    await drop(page, Buffer.from(text));
    assert.match((await page.locator(".problem").first().textContent()) ?? "", /line \d/);
  }
});
