import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { type Move, players } from "../../typescript/src/node.js";
import { spotsOf } from "../src/board/Spot.js";
import {
  audit,
  button,
  clickThroughHole,
  open,
  openSite,
  ownCards,
  PHONE,
  playOut,
  seatLink,
  see,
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
  page.getByRole("heading", { name: new RegExp(`^Event ${seq}\\b`) }).waitFor();

async function drop(page: Page, bytes: Buffer, name = "match.jsonl") {
  const dataTransfer = await page.evaluateHandle(
    ([content, name]) => {
      const transfer = new DataTransfer();
      transfer.items.add(
        new File([Uint8Array.from(atob(content), (it) => it.charCodeAt(0))], name),
      );
      return transfer;
    },
    [bytes.toString("base64"), name],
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
  await page.getByLabel("Viewer").press("ArrowRight");
  await at(page, drew.seq + 1);
  await page.getByLabel("Event number").fill(String(drew.seq));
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

  const [worst] = mistakes;
  const starred = await page
    .locator(".hinted")
    .evaluateAll((all) => all.map((it) => it.dataset.spot));
  assert.deepEqual(starred.toSorted(), spotsOf(worst.best as Move, worst.seat).toSorted());
  await button(page, "Just after this move").click();
  assert.equal(await page.locator(".hinted").count(), 0);
  await button(page, "Play on from here").click();
  await button(page, "Start practice match").click();
  await page.locator(".legal").first().waitFor();
  const { view, decision } = await (await site.seatOf(page)).view();
  assert.deepEqual([view?.seq, decision?.seat], [worst.seq - 1, worst.seat]);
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
  assert.doesNotMatch((await page.getByRole("log").textContent()) ?? "", /You /);
  await button(page, "Menu").click();
  await page.getByRole("link", { name: "Replay so far" }).click();
  await button(page, "Share").click();
  await see(page, "nobody else can open a link to its replay yet");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Back to the table" }).click();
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
  await moment.getByText(/Seat 0\W+drew/).waitFor();
  for (const part of [moment, page.locator(".board")]) {
    assert.doesNotMatch((await part.textContent()) ?? "", /Guest|search/);
  }
  await audit(page);
  await page.getByRole("button", { name: "Next event" }).click();
  await moment.getByText(/Guest\W+resigned/).waitFor();
  await see(page, "nobody has a lead");
  assert.ok(await button(page, "Play on from here").isDisabled());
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
  await open(page, "#/");
  await page.locator(".matches li").filter({ hasText: "Forget" }).getByText("won").waitFor();
});

test("a wrong or cut-off log is shown up to its fault, under a warning, and cannot be stored", async () => {
  const lines = file.toString().trim().split("\n");
  const scored = events.find((event) => event.holeScored).seq;
  const dealt = events.find((event) => event.dealt?.hole === 2);
  const cards = dealt.dealt.cards.toReversed();
  const cases: [string[], number, RegExp][] = [
    [
      lines.with(scored, lines[scored].replace(/"strokes":-?\d+/, '"strokes":999')),
      scored - 1,
      /does not verify/,
    ],
    [
      lines.with(dealt.seq, JSON.stringify({ ...dealt, dealt: { ...dealt.dealt, cards } })),
      dealt.seq - 1,
      /does not verify/,
    ],
    [lines.slice(0, drew.seq + 1), drew.seq, /cut off/],
  ];
  const page = await site.visit("", PHONE);
  for (const [changed, last, warning] of cases) {
    await drop(page, Buffer.from(changed.join("\n")), `${last}.jsonl`);
    await see(page, `${last}.jsonl`);
    const shown = page.locator(".green").getByRole("alert");
    assert.match((await shown.textContent()) ?? "", warning);
    assert.ok(((await shown.boundingBox())?.y ?? 1000) < 100);
    await page.getByRole("slider").press("End");
    await at(page, last);
    assert.equal(await page.locator(".verdict").count(), 0);
    await button(page, "Share").click();
    await see(page, "Only a whole log that verifies");
  }
  await page.goBack();
  await see(page, `${cases[1][1]}.jsonl`);
  await drop(page, Buffer.from("hello"));
  await page.getByRole("alert").getByText("line 1").waitFor();
});

test("a seat's view that fails to load shows no card", async () => {
  const page = await site.visit(`${link}?at=${drew.seq}`);
  await held(page, drew.drew.card);
  await page.route("**/GetFrames", (route) => route.fulfill({ status: 403 }));
  await page.getByLabel("Viewer").selectOption("What greedy saw");
  await page.locator(".green").getByRole("alert").waitFor();
  assert.equal(await page.locator(".card").count(), 0);
});

test("a shared link can only look, whatever token opened the replay", async () => {
  const own = await site.create();
  await site.client.match(own.matchId, own.hostToken).abort();
  for (const token of [own.hostToken, own.seatTokens[0]]) {
    const page = await site.visit(`#/replay/${own.matchId}?token=${token}`);
    await button(page, "Share").click();
    await see(page, "no link to this match that can only look");
    assert.doesNotMatch(page.url(), /token/);
    await open(page, `#/replay/${own.matchId}?token=${own.spectatorToken}`);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await button(page, "Share").press("Enter");
    const shared = new URLSearchParams(
      (await page.getByLabel("Link to event").inputValue()).split("?")[1],
    );
    assert.deepEqual(shared.getAll("token"), [own.spectatorToken]);
  }
});

test("a fork offers no seat that has left, keeps a tuned bot, and asks a friend for a name", async () => {
  const seats = [
    players.reserved("Gone"),
    players.reserved("Late"),
    players.bot("search:50"),
    players.bot("greedy"),
  ];
  const own = await site.create({
    players: seats,
    listed: true,
    clock: { decisionMs: 3_600_000, maxTimeouts: 99, finishTurn: true },
    practice: { seed: 2n },
  });
  await (await site.join(own, 0)).resign();
  const late = await site.join(own, 1);
  for (let hour = 0; hour < 4; hour++) await site.client.advanceClock(3_600_000);
  await playOut(late);
  const review = await late.log.review();
  const byClock = review.decisions.filter(({ player }) => review.players[player].timedOut);
  const page = await site.visit(`#/replay/${own.matchId}?at=${byClock.at(-1)?.seq}`);
  await see(page, "The player did not choose this");
  const chosen = review.players.find(({ name }) => name === "Late");
  const cost = page.locator(".review tr").filter({ hasText: "Late" }).locator("td").last();
  assert.equal(await cost.textContent(), chosen?.cost.toFixed(1));

  await button(page, "Play on from here").click();
  const offered = page.getByLabel("You play as").locator("option");
  assert.deepEqual(await offered.allTextContents(), ["Late", "search:50", "greedy"]);
  await page.getByLabel("You play as").selectOption("Late");
  await page.getByLabel("In place of greedy").selectOption("a friend");
  await button(page, "Start practice match").click();
  const friend = await site.guest(await page.getByLabel("Invitation: one").inputValue(), "Guest");
  await see(friend, "the host can look at everyone's cards");
  await friend.locator(".far").getByText("search:50").waitFor();
});

test("playing starts again from the end, and stops behind a dialog", async () => {
  const page = await site.visit(`${link}?at=${events.length}`);
  await at(page, events.length);
  assert.ok(await button(page, "Play on from here").isDisabled());
  await page.getByLabel("Event number").fill(String(events.length - 2));
  assert.ok(await button(page, "Play on from here").isDisabled());
  await page.locator(".review tbody").getByText("100%").waitFor();
  await page.getByRole("slider").press("End");
  await button(page, /^Play$/).click();
  await at(page, 2);
  await button(page, "Share").click();
  await page.locator('[aria-label="Play"]').waitFor();
});
