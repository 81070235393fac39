import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { moves, players } from "../../typescript/src/node.js";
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

/** Seat 0 is dealt 7 7 3 12 / 7 7 3 0 and starts; the pile has a 5, and the stock's top is a 9. */
const practice = {
  seed: 1n,
  dealer: 1,
  decks: [{ cards: "7 7 3 12 7 7 3 0 1 2 4 6 8 10 11 12 5 9".split(" ") }],
};

test("a whole hole is played by clicks, from the lobby to the scorecard", async () => {
  const page = await site.visit();
  await page.getByLabel("Your name").fill("Host");
  await page.getByLabel("Holes").selectOption("3");
  await audit(page);
  await page.getByRole("button", { name: "Start match" }).click();
  await page.getByText("Tee off: pick").waitFor();
  assert.doesNotMatch(page.url(), /token/);
  await audit(page);
  await clickThroughHole(page);
  await audit(page);
  await page.getByRole("button", { name: "Next hole" }).click();
  await page.getByText("Hole 2 of 3").waitFor();

  const [{ matchId, hostToken }] = await page.evaluate(() =>
    JSON.parse(localStorage["backnine.matches"]),
  );
  const { scorecard } = await site.client.match(matchId, hostToken).view();
  const shown = await page.locator(".scorecard tbody td:nth-child(2)").allTextContents();
  assert.deepEqual(
    shown,
    scorecard[0].scores.map(({ strokes }) => String(strokes).replace("-", "−")),
  );
});

test("the scorecard says how a hole was scored", async () => {
  const tickets = await site.create({
    practice,
    players: [players.reserved("Host"), players.reserved("Guest")],
  });
  const [host, guest] = [await site.join(tickets, 0), await site.join(tickets, 1)];
  const keepCards = async () => {
    for await (const decision of host.decisions()) {
      const flip = decision.legalMoves.find(({ kind }) => /flip/i.test(kind.case ?? ""));
      await host.move(decision, flip ?? moves.drawStock());
    }
  };
  await Promise.all([keepCards(), playOut(guest)]);
  const page = await site.visit(seatLink(tickets));
  await page.getByRole("button", { name: "How hole 1 was scored" }).click();
  const hand = page.getByRole("dialog").getByRole("listitem").filter({ hasText: "Host" });
  assert.equal(await hand.locator(".strokes").textContent(), "2");
  assert.match((await hand.locator(".sum").textContent()) ?? "", /^Cards count 12\n.*−10/s);
  assert.equal(await hand.locator(".cancelled").count(), 6);
  await audit(page);
});

test("a friend takes a seat by its link, and neither browser sees the other's drawn card", async () => {
  const host = await site.visit();
  await host.getByLabel("Your name").fill("Host");
  await host.getByRole("combobox", { name: "Opponent 1" }).selectOption("a friend");
  await host.getByLabel("Holes").selectOption("1");
  await host.getByRole("button", { name: "Start match" }).click();
  const friend = await site.visit(await host.getByLabel("Link for Player 2").inputValue(), PHONE);
  await friend.getByLabel("Your name").fill("Guest");
  await audit(friend);
  await friend.getByRole("button", { name: "Take your seat" }).click();

  await Promise.all([clickThroughHole(host), clickThroughHole(friend)]);
  const standings = (page = host) => page.locator(".standings .strokes").allTextContents();
  assert.deepEqual(await standings(host), await standings(friend));
  const told = (await host.getByRole("log").textContent()) ?? "";
  assert.match(told, /Guest\W+drew a card/);
  assert.doesNotMatch(told, /Guest\W+drew the/);
  await audit(friend);
});

test("a reload and a server restart both resume the seat", async () => {
  const page = await site.visit(seatLink(await site.create({ practice })));
  await page.locator(".own .legal").first().click();
  await page.getByRole("button", { name: "row 1, column 1: 7" }).waitFor();
  await page.reload();
  await page.getByText("Tee off: pick").waitFor();
  assert.equal((await ownCards(page))[0], "row 1, column 1: 7");

  await site.server.kill();
  await page.locator(".own .legal").last().click();
  await page.getByText("Reconnecting").waitFor();
  await site.server.start();
  await page.getByText("Your turn").waitFor();
  assert.equal((await ownCards(page))[7], "row 2, column 4: 0");
});

test("every kind of move can be made by keyboard alone", async () => {
  const page = await site.visit(seatLink(await site.create({ practice })));
  const press = async (prompt: string, ...keys: string[]) => {
    await page.getByText(prompt).waitFor();
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.getByText("Tee off: pick").waitFor();
  while (!(await page.locator(".own :focus").count())) await page.keyboard.press("Tab");
  await press("Tee off: pick", "Enter");
  await page.getByRole("button", { name: "row 1, column 1: 7" }).waitFor();
  await press("Tee off: pick", "ArrowDown", "Enter");
  await press("Your turn: draw or take the 5", "p");
  await press("Taking the 5", "Escape");
  await press("Your turn", "d");
  await press("Swap the 9", "p");
  await press("Discarding the 9", "ArrowRight", "Enter");
  await press("Your turn", "p");
  await press("Taking the", "ArrowRight", "Enter");
  await press("Your turn", "d");
  await press("Swap the", "ArrowRight", "Enter");
  await page.getByText("Your turn").waitFor();
  const cards = await ownCards(page);
  assert.deepEqual(
    cards.map((card) => !card?.endsWith("face down")),
    [true, false, false, false, true, true, true, true],
  );
  assert.equal(cards[5], "row 2, column 2: 7");
});

test("other players' moves are shown one by one before the next decision", async () => {
  const seats = [players.reserved("Host"), players.bot("greedy"), players.bot("random")];
  const tickets = await site.create({ players: seats, practice: { seed: 1n, dealer: 2 } });
  const page = await site.visit(seatLink(tickets), { pace: "Relaxed" });
  for (const spot of ["0:0", "0:1", "stock"])
    await page.locator(`.legal[data-spot="${spot}"]`).click();
  await page.getByText("Swap the").waitFor();
  // Each entry is one drawing of the page: its last line of commentary, and whether it was our turn.
  await page.evaluate(`window.shown = [];
    new MutationObserver(() => shown.push({
      line: document.querySelector("[role=log] p:last-child").textContent,
      ours: !!document.querySelector(".legal"),
      flying: !!document.querySelector(".flying"),
    })).observe(document.querySelector("[role=log]"), { childList: true })`);
  await page.locator('.legal[data-spot="0:2"]').click();
  await page.getByText("Your turn").waitFor();
  const shown: { line: string; ours: boolean; flying: boolean }[] = await page.evaluate("shown");
  const lines = await page.locator("[role=log] p").allTextContents();
  assert.deepEqual(
    shown.map(({ line }) => line),
    lines.slice(lines.findIndex((line) => line.startsWith("You put"))),
  );
  assert.ok(shown.slice(0, -1).every(({ ours, flying }) => !ours && flying));
});

test("a hint marks the best move, and only a practice match offers one", async () => {
  const decks = [{ cards: "12 7 3 9 11 7 3 0 1 2 4 6 8 10 11 12 -5".split(" ") }];
  const page = await site.visit(seatLink(await site.create({ practice: { ...practice, decks } })));
  for (const spot of ["0:0", "0:4"]) await page.locator(`.legal[data-spot="${spot}"]`).click();
  await page.getByText("Your turn").waitFor();
  await page.getByRole("button", { name: "Hint" }).click();
  await page.getByText("Best: Take the pile's card").waitFor();
  assert.equal(await page.locator(".hinted").count(), 2);

  await page.goto(new URL(seatLink(await site.create()), page.url()).href);
  await page.getByText("Tee off: pick").waitFor();
  assert.equal(await page.getByRole("button", { name: "Hint" }).count(), 0);
});

test("a listed match is found in the lobby and watched, and leaving it frees its connection", async () => {
  const tickets = await site.create({
    listed: true,
    players: [players.reserved("Watched"), players.bot("greedy")],
  });
  const page = await site.visit();
  // A browser has six connections for a server, so a leak would block the seventh visit.
  for (let visit = 0; visit < 8; visit++) {
    await page.getByRole("link", { name: "Backnine lobby" }).click();
    await page.getByRole("link", { name: /Watched, greedy/ }).click();
    await page.locator("[role=log] p").first().waitFor();
  }
  assert.equal(await page.locator("button.spot").count(), 0);
  await playOut(await site.join(tickets));
  await page.getByRole("link", { name: "Replay and review" }).waitFor();
});

test("golf-4 and skyjo are played on a phone with no scrolling", async () => {
  for (const game of ["golf-4", "skyjo"]) {
    const page = await site.visit(
      seatLink(await site.create({ game, practice: { seed: 3n } })),
      PHONE,
    );
    await page.locator(".legal").first().waitFor();
    const own = await page.locator(".own .seat").boundingBox();
    assert.ok(own && own.y + own.height <= PHONE.viewport.height, `${game} ends at ${own?.y}`);
    await clickThroughHole(page);
  }
});

test("the most seats and the widest grid both fit a phone's width", async () => {
  for (const [seats, rows, columns] of [
    [16, 2, 4],
    [2, 2, 16],
  ]) {
    const toml = `extends = "play-nine"
      name = "huge"
      seats.max = ${seats}
      grid = { rows = ${rows}, columns = ${columns} }
      deck.packs = 2`;
    const bots = Array.from({ length: seats - 1 }, () => players.bot("greedy"));
    const tickets = await site.create({
      game: { toml },
      players: [players.reserved("Host"), ...bots],
    });
    const page = await site.visit(seatLink(tickets), PHONE);
    await page.locator(".own .legal").last().click();
    await page.locator(".own .face").waitFor();
    assert.equal(await page.locator(".seat .spot").count(), seats * rows * columns);
    await audit(page);
  }
});

test("house rules are checked as they are typed, and can be played", async () => {
  const page = await site.visit();
  await page.getByLabel("House rules").check();
  const sample = await page.getByLabel("Rules file").inputValue();
  await page.getByLabel("Rules file").fill('extends = "chess"');
  await page.getByRole("alert").getByText("chess").waitFor();
  await page.getByLabel("Rules file").fill(sample);
  await page.getByRole("button", { name: "Start match" }).click();
  await page.getByText("Tee off: pick").waitFor();
  assert.equal((await ownCards(page)).length, 10);
});

test("the rules sheet keeps every word of the server's", async () => {
  const { sheet } = await site.client.getRules("play-nine");
  const page = await site.visit("", PHONE);
  await page.getByRole("button", { name: "How to play" }).click();
  await page.getByRole("heading", { name: "Cards", exact: true }).waitFor();
  const words = (text: string) => text.trim().split(/\s+/);
  assert.deepEqual(words(await page.locator(".sheet").innerText()), words(sheet));
  await audit(page);
});

test("a link with a wrong token says so", async () => {
  const { matchId } = await site.create();
  const page = await site.visit(`#/match/${matchId}?token=wrong`);
  assert.match((await page.getByRole("alert").textContent()) ?? "", /token/);
});

test("a visitor takes an open seat, sees its clock, and resigns", async () => {
  const { matchId } = await site.create({
    players: [players.bot("greedy"), players.open()],
    clock: { decisionMs: 600_000 },
  });
  const page = await site.visit(`#/match/${matchId}`);
  await page.getByLabel("Your name").fill("Visitor");
  await page.getByRole("button", { name: "Take your seat" }).click();
  assert.match((await page.getByRole("timer").textContent()) ?? "", /^[56]\d\d s left$/);
  page.on("dialog", (question) => question.accept());
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("button", { name: "Resign" }).click();
  await page.getByRole("heading", { name: /greedy\W+won by walkover/ }).waitFor();
});

test("hidden tabs let go of their connections, and still say whose move it is", async () => {
  const seats = Array.from({ length: 8 }, () => players.reserved());
  const tickets = await site.create({ game: "golf-6", players: seats, awaitNonces: true });
  const first = await site.visit();
  await first.context().addInitScript(`Object.defineProperty(document, "hidden", { value: true })`);
  const tabs = [];
  for (const seat of seats.keys()) {
    const tab = await first.context().newPage();
    await tab.goto(new URL(seatLink(tickets, seat), first.url()).href);
    await tab.getByText("On the first tee").waitFor();
    tabs.push(tab);
  }
  for (const seat of seats.keys()) await site.join(tickets, seat);
  for (const tab of tabs) {
    await tab.getByText("Tee off: pick").waitFor();
    while (!(await tab.title()).startsWith("Your move")) await tab.waitForTimeout(50);
  }
});

test("with a clock running, a hole's result makes way for the next hole by itself", async () => {
  const tickets = await site.create({ holes: 2, clock: { decisionMs: 600_000 } });
  const page = await site.visit(seatLink(tickets));
  await page.getByText("Tee off: pick").waitFor();
  const seat = await site.join(tickets);
  for await (const decision of seat.decisions()) {
    if (decision.view.hole === 2) break;
    await seat.move(decision, decision.legalMoves[0]);
  }
  await page.getByText("Hole 2 of 2").waitFor();
  await page.getByText("Tee off: pick").waitFor();
});
