// Chromium, a server that serves dist/, and the steps that a visitor takes.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import {
  connect,
  type MatchOptions,
  players,
  type Seat,
  type Tickets,
} from "../../typescript/src/node.js";
import { Server } from "../../typescript/test/server.js";

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true };

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  const path = process.env.CHROMIUM || found;
  assert.ok(path, "put Chromium on PATH, or its path in $CHROMIUM");
  return path;
}

export async function openSite(server = new Server()) {
  await server.start("--web", resolve("dist"));
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  const client = connect({ server: server.url });
  const faults: string[] = [];

  return {
    server,
    client,

    /** A new visitor, who shares no storage with any other. */
    async visit(address = "", options: BrowserContextOptions & { pace?: string } = {}) {
      const reducedMotion = options.pace ? "no-preference" : "reduce";
      const context = await browser.newContext({ ...DESKTOP, reducedMotion, ...options });
      context.setDefaultTimeout(60_000);
      await context.addInitScript(
        `localStorage.setItem("backnine.pace", "${options.pace ?? "Instant"}")`,
      );
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on(
        "console",
        (line) => /Content.Security/.test(line.text()) && faults.push(line.text()),
      );
      await page.goto(new URL(address, server.url).href);
      return page;
    },

    async create(options: Partial<MatchOptions> = {}) {
      const seats = [players.reserved("Host"), players.bot("greedy")];
      const usual = { game: "play-nine", players: seats, holes: 1 };
      return (await client.createMatch({ ...usual, ...options })).tickets;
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
export async function playOut(seat: Seat, note = "") {
  for await (const decision of seat.decisions()) {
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
