import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { players } from "../../typescript/src/node.js";
import {
  audit,
  button,
  fromMenu,
  open,
  openSite,
  PHONE,
  playOut,
  seatLink,
  see,
} from "./browser.js";

const site = await openSite();
afterEach(() => site.leave());
after(() => site.close());

const HOUR = 3_600_000;

test("a group starts without those who left or never came, plays, and has a rematch", async () => {
  const { host, invitation } = await site.host(4);
  const leaver = await site.guest(invitation, "Leaver");
  const guest = await site.guest(invitation, "Guest", PHONE);
  await button(leaver, "Leave").click();
  await see(host, "Waiting for 3 more players");
  await button(host, "Seat a bot").last().click();
  await see(guest, "Waiting for 2 more players");
  await button(guest, "Start without them").click();
  await see(guest, "Tee off: pick");
  assert.equal(await guest.locator(".own .name bdi").textContent(), "Guest");
  await guest.reload();
  await see(guest, "Tee off: pick");
  assert.deepEqual(await guest.locator(".seat .name bdi").allTextContents(), [
    "greedy",
    "Host",
    "Guest",
  ]);

  await Promise.all([host, guest].map(async (page) => playOut(await site.seatOf(page))));
  await button(guest, "Rematch").waitFor();
  const told = (await host.getByRole("log").textContent()) ?? "";
  assert.match(told, /Guest\W+drew a card/);
  assert.doesNotMatch(told, /Guest\W+drew the/);
  await audit(guest);
  await button(guest, "Rematch").click();
  await see(guest, "Waiting for Host");
  await button(host, "Rematch").click();
  for (const page of [host, guest]) await see(page, "Tee off: pick");
  await fromMenu(host, "Remove", "Guest");
  await see(guest, "You no longer have a seat");
  await see(host, "Guest was removed by the host");
});

test("a bot plays for a host who walked away, and gives the seat back", async () => {
  const { host, invitation } = await site.host(1);
  const guest = await site.visit();
  await guest.clock.install();
  await open(guest, invitation);
  await guest.getByLabel("Your name").fill("Guest");
  await button(guest, "Take your seat").click();
  for (const slot of [0, 1]) await guest.locator(`.legal[data-spot="1:${slot}"]`).click();
  await see(guest, "Waiting for Host to tee off");
  const offer = button(guest, "Let a bot play for");
  assert.equal(await offer.count(), 0);
  while (!(await offer.count())) await guest.clock.fastForward(30_000);
  await offer.click();
  await see(guest, "Your turn");
  await guest.locator(".far").getByText("Host (bot)").waitFor();

  await host.reload();
  await see(host, "A bot is playing for you");
  await button(host, "Take my seat back").click();
  await see(guest, "Host came back");
  await fromMenu(guest, "Let a bot play", "Guest");
  await see(host, "Your turn");
  await fromMenu(host, "Give the seat back", "Guest");
  await see(host, "Guest came back");
  await fromMenu(guest, "Resign");
  await see(host, "You won by walkover");
});

test("everyone sees the clock, a pause and a timeout, and a forfeit is warned of", async () => {
  const tickets = await site.create({
    players: [players.reserved("Idle"), players.reserved("Keen"), players.bot("greedy")],
    clock: { decisionMs: HOUR, maxTimeouts: 2, finishTurn: true },
    practice: { seed: 1n, dealer: 2 },
  });
  const idle = await site.visit(seatLink(tickets), PHONE);
  const keen = await site.visit(`${seatLink(tickets, 1)}&token=${tickets.hostToken}`);
  for (const slot of [0, 1]) await keen.locator(`.legal[data-spot="1:${slot}"]`).click();
  await see(keen, "Waiting for Idle to tee off");
  for (const page of [idle, keen])
    await page
      .getByRole("timer")
      .getByText(/^(59|60) min left$/)
      .waitFor();
  await fromMenu(keen, "Pause");
  await see(idle, "The match is paused");
  assert.equal(await idle.getByRole("timer").count(), 0);
  await button(keen, "Resume").click();
  await idle.getByRole("timer").waitFor();

  await site.client.advanceClock(HOUR);
  await see(idle, "the server moved for you. After 2 more timeouts, you forfeit");
  await see(keen, "Idle ran out of time, so the server moved");
  await site.client.advanceClock(HOUR);
  await idle.reload();
  await see(idle, "Next time, you forfeit");
  await audit(idle);
  await keen.locator(".stock .legal").click();
  await keen.locator(".own .legal").first().click();
  await see(idle, "Your turn");
  await site.client.advanceClock(HOUR);
  await see(idle, "You ran out of time too often, and forfeited");
});

test("with a clock, a result stays for the time between holes, and no longer", async () => {
  const tickets = await site.create({
    holes: 2,
    clock: { decisionMs: HOUR, betweenHolesMs: 30_000 },
  });
  const page = await site.visit();
  await page.clock.install();
  await open(page, seatLink(tickets));
  await see(page, "Tee off: pick");
  await playOut(await site.join(tickets), "", ({ hole }) => hole === 2);
  await see(page, "It is dealt");
  await page.clock.fastForward(8000);
  assert.equal(await button(page, "Next hole").count(), 1);
  await page.clock.fastForward(23_000);
  await see(page, "Tee off: pick");
});

test("the waiting room tells the terms, and the clock stops in an outage", async () => {
  const { host, invitation } = await site.host(2, async (page) => {
    await page.getByLabel("Clock").selectOption("60");
    await page.getByLabel("Practice").check();
  });
  const guest = await site.guest(invitation, "Guest");
  await see(guest, "The clock gives 60 s a move");
  await see(guest, "the host can look at everyone's cards");
  await button(host, "Start with bots").click();
  await guest.getByRole("timer").waitFor();
  await site.server.kill();
  await see(guest, "Clock stopped");
  await site.server.start();
  await guest.getByRole("timer").waitFor();
});
