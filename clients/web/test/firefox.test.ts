// Playwright drives only its own build of Firefox, so Puppeteer drives the system's.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { Server } from "../../typescript/test/server.js";
import { findBrowser, measureTable, UNCOUNTED_CLICKS } from "./browser.js";

const server = await new Server().start("--web", resolve("dist"));
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: findBrowser("FIREFOX", "firefox-esr", "firefox"),
  defaultViewport: { width: 1280, height: 800 },
  timeout: 120_000,
  extraPrefsFirefox: { "ui.prefersReducedMotion": 1 },
});
after(async () => {
  await browser.close();
  await server.stop();
});

test("in Firefox, a whole hole is played by clicks and then replayed", async () => {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const errors: unknown[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(server.url);
  await page.evaluate(UNCOUNTED_CLICKS);
  await page.evaluate('localStorage.setItem("backnine.pace", "Instant")');
  await page.locator("select[name=holes]").fill("1");
  await page.locator("button[type=submit]").click();
  await page.waitForSelector(".legal");
  assert.deepEqual((await measureTable(page)).faults, []);
  const choices = [".stock .legal", '.own .legal[aria-label*="face down"]', ".own .legal"];
  for (;;) {
    await page.waitForSelector(".legal, .winner");
    if (await page.$(".winner")) break;
    const found = await Promise.all(choices.map((choice) => page.$(choice)));
    await found.find(Boolean)?.click();
  }
  const texts = (selector: string) =>
    page.$$eval(selector, (all) => all.map((it) => it.textContent));
  const totals = await texts(".scorecard td:last-child");

  await page.locator("::-p-text(Replay and review)").click();
  await page.waitForSelector(".verdict");
  await page.waitForSelector(".plot");
  await page.keyboard.press("]");
  await page.waitForSelector(".prompt ::-p-text(win), .prompt ::-p-text(won)");
  assert.deepEqual(await texts(".scorecard td:last-child"), totals);
  assert.deepEqual((await measureTable(page)).faults, []);
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/firefox.png` });
  assert.deepEqual(errors, []);
});
