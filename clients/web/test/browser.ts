// Chromium, a server that serves dist/, and the steps that a visitor takes.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import {
  connect,
  type MatchOptions,
  players,
  type Seat,
  type Tickets,
  type View,
} from "../../typescript/src/node.js";
import { Server } from "../../typescript/test/server.js";

const phone = (width: number, height: number) => ({
  viewport: { width, height },
  isMobile: true,
  hasTouch: true,
});
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = phone(360, 640);
export const SIDEWAYS = phone(640, 360);

/** The browser in an environment variable, or else the first of these names on PATH. */
export function findBrowser(variable: string, ...names: string[]) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  const path = process.env[variable] || found;
  assert.ok(path, `put ${names[0]} on PATH, or its path in $${variable}`);
  return path;
}

/** A test clicks faster than a person, so the page is kept from taking that for double taps. */
export const UNCOUNTED_CLICKS =
  'Object.defineProperty(UIEvent.prototype, "detail", { value: 0 }); 0';

/** The headless shell builds no window around each visitor, which costs more than most tests. */
const CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

type VisitOptions = BrowserContextOptions & { pace?: string; doubleTaps?: boolean };

export async function openSite(server = new Server()) {
  await server.start("--web", resolve("dist"), "--test-clock");
  const browser = await chromium.launch({
    executablePath: findBrowser("CHROMIUM", ...CHROMIUMS),
    args: ["--disable-gpu", "--disable-quic"],
  });
  const client = connect({ server: server.url });
  const faults: string[] = [];

  return {
    server,
    client,

    /** A new visitor, who shares no storage with any other. */
    async visit(address = "", options: VisitOptions = {}) {
      const reducedMotion = options.pace ? "no-preference" : "reduce";
      const context = await browser.newContext({ ...DESKTOP, reducedMotion, ...options });
      context.setDefaultTimeout(60_000);
      await context.addInitScript(
        `localStorage.setItem("backnine.pace", "${options.pace ?? "Instant"}")`,
      );
      if (!options.doubleTaps) await context.addInitScript(UNCOUNTED_CLICKS);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on(
        "console",
        (line) => /Content.Security/.test(line.text()) && faults.push(line.text()),
      );
      page.on("dialog", (question) => question.accept());
      await page.goto(new URL(address, server.url).href);
      return page;
    },

    async create(options: Partial<MatchOptions> = {}) {
      const seats = [players.reserved("Host"), players.bot("greedy")];
      const usual = { game: "play-nine", players: seats, holes: 1 };
      return (await client.createMatch({ ...usual, ...options })).tickets;
    },

    /** A host, on the first tee of a match of one hole with free seats for friends. */
    async host(friends: number, setUp?: (page: Page) => Promise<unknown>) {
      const page = await this.visit();
      await page.getByLabel("Your name").fill("Host");
      await page.getByRole("combobox", { name: "Opponent 1" }).selectOption("a friend");
      for (let more = 1; more < friends; more++)
        await button(page, "Add an opponent").press("Enter");
      await page.getByLabel("Holes").selectOption("1");
      await setUp?.(page);
      await button(page, "Start match").click();
      return { host: page, invitation: await page.getByLabel("Invitation: one").inputValue() };
    },

    /** A new visitor, who opens an invitation and sits down. */
    async guest(invitation: string, name: string, options: BrowserContextOptions = {}) {
      const page = await this.visit(invitation, options);
      await page.getByLabel("Your name").fill(name);
      await button(page, "Take your seat").click();
      await page.getByText(`${name} (you)`).first().waitFor();
      return page;
    },

    /** The seat that a browser has, to play through the API. */
    async seatOf(page: Page) {
      const { matchId, seatToken } = await saved(page);
      return client.join(matchId, seatToken);
    },

    /** A reserved seat, to play through the API. */
    join({ matchId, seatTokens }: Tickets, seat = 0) {
      return client.join(matchId, seatTokens[seat]);
    },

    /** Closes every visitor's pages, and fails if any of them threw or broke the page's policy. */
    async leave() {
      for (const context of browser.contexts()) await context.close();
      assert.deepEqual(faults.splice(0), []);
    },

    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

export function seatLink({ matchId, seatTokens }: Tickets, seat = 0) {
  return `#/match/${matchId}?token=${seatTokens[seat]}`;
}

export function button(page: Page | Locator, name: string | RegExp) {
  return page.getByRole("button", { name });
}

/** Waits for a text, in which a name may stand between the marks that isolate it. */
export function see(page: Page | Locator, text: string) {
  const words = text
    .split(" ")
    .map((word) => word.replace(/[.*+?()[\]]/g, "\\$&").replace(/(?=\\\.|[,:])/g, "\u2069?"));
  return page
    .getByText(new RegExp(words.join("\u2069?\\s\u2068?")))
    .first()
    .waitFor();
}

export async function titled(page: Page, start: string) {
  while (!(await page.title()).startsWith(start)) await page.waitForTimeout(50);
}

export function open(page: Page, address: string) {
  return page.goto(new URL(address, page.url()).href);
}

export async function fromMenu(page: Page, name: string, player?: string) {
  await button(page, "Menu").press("Enter");
  const menu = page.getByRole("dialog");
  await button(
    player ? menu.getByRole("listitem").filter({ hasText: player }) : menu,
    name,
  ).click();
  if (player) await page.keyboard.press("Escape");
}

/** What a browser has saved of its latest match. */
export function saved(page: Page): Promise<Record<string, string>> {
  return page.evaluate(() => JSON.parse(localStorage["backnine.matches"])[0]);
}

export function ownCards(page: Page) {
  return page
    .locator(".own .spot")
    .evaluateAll((spots) => spots.map((spot) => spot.ariaLabel?.split(". ")[0]));
}

/** Plays by clicks until a hole's or the match's result is up, turning up a card every turn. */
export async function clickThroughHole(page: Page) {
  for (;;) {
    await page.locator(".legal, .result .hands").first().waitFor();
    if (await page.locator(".result").count()) return;
    const faceDown = page.locator('.own .legal[aria-label*="face down"]');
    const choices = [
      page.getByRole("button", { name: "Knock" }),
      page.locator(".stock .legal"),
      faceDown,
    ];
    for (const choice of [...choices, page.locator(".own .legal")]) {
      if ((await choice.count()) === 0) continue;
      await choice.first().click();
      break;
    }
  }
}

/** Plays a seat through the API, always taking a new card for the first face-down one. */
export async function playOut(seat: Seat, note = "", until?: (view: View) => unknown) {
  for await (const decision of seat.decisions()) {
    if (until?.(decision.view)) return;
    const slot = decision.slots.findIndex(({ faceUp }) => !faceUp);
    const swap = decision.legalMoves.find(
      ({ kind }) => kind.case === "swap" && kind.value.slot === slot,
    );
    await seat.move(decision, swap ?? decision.legalMoves[0], { note });
  }
}

const axe = readFileSync("node_modules/axe-core/axe.min.js", "utf8");

/** Fails if the page breaks one of axe-core's rules, or is wider than its window. */
export async function audit(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe} })(); undefined`);
  const found =
    await page.evaluate(`axe.run({ resultTypes: ["violations"] }).then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ": " + html)))`);
  assert.deepEqual(found, []);
  assert.equal(
    await page.evaluate("document.documentElement.scrollWidth"),
    page.viewportSize()?.width,
  );
}

/** Says what on the table is cut off, covered or out of the window, and how small cards have got. */
export function measureTable(
  page: Pick<Page, "evaluate">,
): Promise<{ faults: string[]; own: number; far: number }> {
  return page.evaluate(`(() => {
    const faults = [];
    const parts = ".board .spot, .board .name, .scores > *, .piles > div > span, .prompt > p, .choices > *, .timeline button, .timeline select";
    const boxes = [...document.querySelectorAll(parts)]
      .map((part) => ({ part, box: part.getBoundingClientRect(), name: part.ariaLabel ?? part.textContent }))
      .filter(({ box }) => box.height > 0);
    for (const [at, { part, box, name }] of boxes.entries()) {
      const frame = part.closest(".seat, .green, .timeline").getBoundingClientRect();
      const row = (part.closest(".seats") ?? part).getBoundingClientRect();
      for (const outer of [frame, row, new DOMRect(0, 0, innerWidth, innerHeight)]) {
        const over = Math.max(outer.left - box.left, outer.top - box.top, box.right - outer.right, box.bottom - outer.bottom);
        if (over > 1) faults.push("clipped: " + name);
      }
      for (const other of boxes.slice(at + 1)) {
        const wide = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const tall = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (wide > 1 && tall > 1) faults.push(name + " overlaps " + other.name);
      }
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    const width = (side) => document.querySelector(side + " .spot")?.getBoundingClientRect().width;
    return { faults, own: width(".own"), far: width(".far") };
  })()`);
}
