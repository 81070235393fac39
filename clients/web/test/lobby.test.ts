import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { players } from "../../typescript/src/node.js";
import {
  audit,
  button,
  open,
  openSite,
  ownCards,
  PHONE,
  playOut,
  seatLink,
  see,
  titled,
} from "./browser.js";

const site = await openSite();
afterEach(() => site.leave());
after(() => site.close());

test("your matches say who plays, whose turn it is, and how they ended", async () => {
  const page = await site.visit();
  const seats = [players.reserved("Me"), players.reserved("Rival")];
  const [mine, theirs, ended] = [
    await site.create({ game: "golf-4", players: seats, practice: { dealer: 1 }, listed: true }),
    await site.create({ game: "golf-4", players: seats, practice: { dealer: 0 } }),
    await site.create({ game: "skyjo", players: seats }),
  ];
  await (await site.join(ended, 1)).resign();
  for (const tickets of [mine, theirs, ended]) {
    await open(page, seatLink(tickets));
    await button(page, "Menu").waitFor();
    await open(page, "#/");
    await see(page, "Your matches");
  }
  const own = page.locator("section").filter({ hasText: "Your matches" });
  for (const text of [
    "Hole 1: You to move",
    "Hole 1: Rival to move",
    "You (0), Rival (0)",
    "You won by walkover",
  ])
    await see(own, text);
  await titled(page, "Your move");
  await audit(page);
  await page.getByRole("link", { name: /Me\W+Rival/ }).click();
  await see(page, "Your turn");
  await open(page, "#/");
  const asked = page.waitForEvent("dialog");
  await button(page, "Forget").first().click();
  assert.match((await asked).message(), /loses your seat/);
});

test("a listed match is found and watched, and leaving it frees its connection", async () => {
  const tickets = await site.create({
    listed: true,
    players: [players.reserved("Watched"), players.bot("greedy")],
  });
  const page = await site.visit();
  // A browser has six connections for a server, so a leak would block the seventh visit.
  for (let visit = 0; visit < 7; visit++) {
    await page.getByRole("link", { name: "Backnine lobby" }).press("Enter");
    await page.getByRole("link", { name: /Watched\W+greedy/ }).press("Enter");
    await page.locator("[role=log] p").first().waitFor();
  }
  assert.equal(await page.locator("button.spot").count(), 0);
  await playOut(await site.join(tickets));
  await page.getByRole("link", { name: "Replay and review" }).waitFor();
});

test("house rules are checked as they are typed, outlast a reload, and can be played", async () => {
  const page = await site.visit("", PHONE);
  const box = page.getByLabel("Rules file", { exact: true });
  await page.getByLabel("House rules").check();
  const sample = await box.inputValue();
  await button(page, "How to play").waitFor();
  await box.fill('extends = "chess"');
  await page.getByRole("alert").getByText("chess").waitFor();
  assert.equal(await button(page, "How to play").count(), 0);
  await button(page, "Start match").press("Enter");
  await page.getByRole("alert").nth(1).waitFor();
  await box.fill(sample.replace("columns = 5", "columns = 6"));
  await page.getByRole("alert").first().waitFor({ state: "detached" });
  await page.reload();
  await button(page, "List of fields").click();
  await page.getByRole("heading", { name: "[tee_off]" }).waitFor();
  await audit(page);
  await page.keyboard.press("Escape");
  await page.getByLabel("Your name").press("Enter");
  assert.equal(await button(page, "Start match").getAttribute("aria-disabled"), "false");
  await button(page, "Start match").click();
  await see(page, "Tee off: pick");
  assert.equal((await ownCards(page)).length, 12);
});

test("the rules sheet keeps every word of the server's", async () => {
  const { sheet } = await site.client.getRules("play-nine");
  const page = await site.visit("", PHONE);
  await button(page, "How to play").click();
  await page.getByRole("heading", { name: "Cards", exact: true }).waitFor();
  const words = (text: string) => text.trim().split(/\s+/);
  assert.deepEqual(words(await page.locator(".sheet").innerText()), words(sheet));
  await audit(page);
});

test("a start that is still on its way is given up when the visitor goes elsewhere", async () => {
  const page = await site.visit();
  await page.route("**/CreateMatch", () => {});
  const sent = page.waitForRequest("**/CreateMatch");
  await button(page, "Start match").click();
  await sent;
  const dropped = page.waitForEvent("requestfailed", (it) => it.url().endsWith("CreateMatch"));
  await open(page, seatLink(await site.create()));
  await dropped;
  await see(page, "Tee off: pick");
});
