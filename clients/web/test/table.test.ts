import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { moves, players } from "../../typescript/src/node.js";
import {
  audit,
  button,
  clickThroughHole,
  fromMenu,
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
  assert.match(
    (await hand.locator(".sum").textContent()) ?? "",
    /^Cards count 12\n.*bonus for pair × 2 \(7 7 7 7\): −10/s,
  );
  assert.equal(await hand.locator(".cancelled").count(), 6);
  await audit(page);
});

test("a reload and a server restart both resume the seat", async () => {
  const page = await site.visit(seatLink(await site.create({ practice })));
  await page.locator(".own .legal").first().click();
  await page.getByRole("button", { name: "slot 0: 7" }).waitFor();
  await page.reload();
  await page.getByText("Tee off: pick").waitFor();
  assert.equal((await ownCards(page))[0], "slot 0: 7");

  await site.server.kill();
  await page.locator(".own .legal").last().click();
  await page.getByText("Reconnecting").waitFor();
  await site.server.start();
  await page.getByText("Your turn").waitFor();
  assert.equal((await ownCards(page))[7], "slot 7: 0");
});

test("every kind of move can be made by keyboard alone", async () => {
  const page = await site.visit(seatLink(await site.create({ practice })));
  const press = async (prompt: string, ...keys: string[]) => {
    await page.getByText(prompt).waitFor();
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tee off: pick 2 cards to turn up", "ArrowRight", "Enter");
  await page.getByRole("button", { name: "slot 0: 7" }).waitFor();
  await press("Tee off: pick 1 more card", "ArrowDown", "Enter");
  await button(page, "Rules").click();
  await press("How to play", "Escape");
  await press("Your turn: draw or take the 5", "p", "ArrowDown");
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
  assert.equal(cards[5], "slot 5: 7");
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
      scores: [...document.querySelectorAll(".score")].map((score) => score.textContent).join(),
      line: document.querySelector("[role=log] p:last-child").textContent,
      ours: !!document.querySelector(".legal"),
      flying: !!document.querySelector(".flying"),
    })).observe(document.querySelector("[role=log]"), { childList: true })`);
  await page.locator('.legal[data-spot="0:2"]').click();
  await page.getByText("Your turn").waitFor();
  const shown: { line: string; scores: string; ours: boolean; flying: boolean }[] =
    await page.evaluate("shown");
  const lines = await page.locator("[role=log] p").allTextContents();
  assert.deepEqual(
    shown.map(({ line }) => line),
    lines.slice(lines.findIndex((line) => line.startsWith("You put"))),
  );
  assert.ok(shown.every(({ scores }) => !scores.includes("–")));
  const { view } = await site.client.match(tickets.matchId, tickets.seatTokens[0]).view();
  const scores = view?.grids.map(({ score }) => `showing ${score}`.replace("-", "−")) ?? [];
  assert.equal(shown.at(-1)?.scores, [...scores.slice(1), scores[0]].join());
  assert.ok(shown.slice(0, -1).every(({ ours, flying }) => !ours && flying));
});

test("cards that are left to memory show for three seconds, even if bots move at once", async () => {
  // Seat 0 is dealt 1 2 3 4, and draws a 7, which peeks.
  const decks = [{ cards: "1 2 3 4 5 5 6 6 13 7".split(" ") }];
  const page = await site.visit();
  await page.clock.install();
  const tickets = await site.create({ game: "cabo", practice: { ...practice, decks } });
  await open(page, seatLink(tickets));
  await button(page, "Menu").click();
  await page.getByLabel("Leave face-down cards to my memory").check();
  await page.keyboard.press("Escape");
  await page.clock.pauseAt(Date.now() + 60_000);
  const play = async (prompt: string, ...spots: string[]) => {
    for (const spot of spots) await page.locator(`.legal[data-spot="${spot}"]`).click();
    await page.clock.runFor(200);
    await see(page, prompt);
  };
  const after = async (ms: number) => {
    await page.clock.runFor(ms);
    return (await ownCards(page)).map((card) => /: (\d+)/.exec(card ?? "")?.[1] ?? "?").join(" ");
  };
  const commentary = () => page.locator("[role=log] p").allTextContents();

  await play("Tee off: pick 1 more", "0:0");
  assert.equal(await after(1500), "1 ? ? ?");
  assert.deepEqual(await commentary(), ["You looked at the 1 in slot 0."]);
  assert.equal(await after(1500), "? ? ? ?");
  assert.deepEqual(await commentary(), []);
  await play("Your turn", "0:1");
  assert.equal(await after(1500), "? 2 ? ?");
  await play("pick one of your cards to look at", "stock", "pile");
  await play("Your turn", "0:3");
  assert.equal(await after(500), "? 2 ? 4");
  assert.equal(await after(1000), "? ? ? 4");
  assert.equal(await after(2000), "? ? ? ?");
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

test("a hung server is reported, and the move is made once it answers", async () => {
  const page = await site.visit(seatLink(await site.create({ practice })));
  await see(page, "Tee off: pick 2");
  const held: (() => void)[] = [];
  let isHung = true;
  await page.route("**/*", (route) =>
    isHung ? held.push(() => route.continue()) : route.continue(),
  );
  await page.locator(".own .legal").first().click();
  await see(page, "Sending your move");
  await see(page, "Reconnecting");
  isHung = false;
  for (const release of held) release();
  await see(page, "Tee off: pick 1 more");
});

test("the second half of a double tap presses nothing", async () => {
  const tickets = await site.create({ game: "golf-4", practice: { seed: 1n, dealer: 1 } });
  const page = await site.visit(seatLink(tickets), { ...PHONE, doubleTaps: true });
  await page.locator(".stock .legal").click();
  // The clicks are far enough apart for the page to change, and their times are a double tap's.
  const mouse = await page.context().newCDPSession(page);
  const box = await button(page.locator(".choices"), "Discard").boundingBox();
  const at = {
    x: (box?.x ?? 0) + 20,
    y: (box?.y ?? 0) + 10,
    button: "left",
    clickCount: 1,
  } as const;
  const tap = async (timestamp: number) => {
    for (const type of ["mousePressed", "mouseReleased"] as const)
      await mouse.send("Input.dispatchMouseEvent", { ...at, type, timestamp });
  };
  const start = Date.now() / 1000;
  await tap(start);
  await button(page, "Knock").waitFor();
  await tap(start + 0.2);
  assert.equal(await button(page, "Knock").count(), 1);
  await tap(start + 1);
  await see(page, "You knocked");
});

test("a hole's result outlasts a reload, says who waits, and gives way when the match stops", async () => {
  const tickets = await site.create({
    holes: 3,
    players: [players.reserved("Slow"), players.reserved("Quick")],
  });
  const slow = await site.visit(`${seatLink(tickets)}&token=${tickets.hostToken}`, PHONE);
  const quick = await site.visit(seatLink(tickets, 1));
  for (const page of [slow, quick]) await see(page, "Tee off: pick");
  const seats = [await site.join(tickets, 0), await site.join(tickets, 1)];
  await Promise.all(seats.map((seat) => playOut(seat, "", ({ hole }) => hole === 2)));
  await button(quick, "Next hole").click();
  await quick.reload();
  for (const slot of [0, 1]) await quick.locator(`.legal[data-spot="1:${slot}"]`).click();
  await see(quick, "Waiting for Slow to tee off");
  await slow.reload();
  await see(slow, "It is dealt, and waits for your move");
  assert.match(await slow.title(), /^Your move/);
  await fromMenu(slow, "Stop the match");
  for (const page of [slow, quick])
    await page.getByRole("heading", { name: "The host stopped" }).waitFor();
  assert.equal(await button(slow, "Next hole").count(), 0);
});

test("a penalty says whose score caused it, also in a tie", async () => {
  const toml = `extends = "skyjo"
    name = "ties"
    grid = { rows = 1, columns = 2 }
    tee_off.cards = 1
    patterns = { triple = false }`;
  const tickets = await site.create({
    game: { toml },
    players: [players.reserved("Twin"), players.reserved("Twin")],
    practice: { seed: 1n, dealer: 1, decks: [{ cards: "3 4 3 4 12 12 12".split(" ") }] },
  });
  const keepCards = async (number: number) => {
    const seat = await site.join(tickets, number);
    await seat.play(
      ({ legalMoves }) =>
        legalMoves.find(({ kind }) => /flip/i.test(kind.case ?? "")) ?? moves.drawStock(),
    );
  };
  await Promise.all([0, 1].map(keepCards));
  await see(await site.visit(seatLink(tickets)), "went out with 7, but Twin#1 had the same: +7");
});

test("hidden tabs let go of their connections, and still say whose move it is", async () => {
  const first = await site.visit();
  await first.context().addInitScript(`Object.defineProperty(document, "hidden", { value: true })`);
  const tabs = [];
  // A browser has six connections for a server.
  for (let count = 0; count < 7; count++) {
    const tickets = await site.create({ players: [players.reserved(), players.open()] });
    const tab = await first.context().newPage();
    await tab.goto(new URL(seatLink(tickets), first.url()).href);
    await see(tab, "On the first tee");
    tabs.push({ tab, tickets });
  }
  for (const { tickets } of tabs) await site.client.join(tickets.matchId);
  for (const { tab } of tabs) await titled(tab, "Your move");
});
