import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { connect, players } from "../../typescript/src/node.js";
import { Server } from "../../typescript/test/server.js";
import { button, fromMenu, open, openSite, see } from "./browser.js";

const server = new Server();
const key = server.createKey();
const site = await openSite(server);
afterEach(() => site.leave());
after(() => site.close());

test("a server with keys asks the host for one, and an invited friend for none", async () => {
  const { host, invitation } = await site.host(1, async (page) => {
    await button(page, "Start match").press("Enter");
    await page.getByLabel("API key", { exact: true }).press("Escape");
    await page.getByRole("alert").getByText("This server needs an API key for that").waitFor();
    await button(page, "Start match").press("Enter");
    await page.getByLabel("API key", { exact: true }).fill("a wrong key, of some length");
    await page.keyboard.press("Enter");
    await see(page, "That key was not accepted");
    await page.keyboard.press("Escape");
    await page.evaluate((good) => localStorage.setItem("backnine.key", good), ` ${key} `);
  });
  const friend = await site.guest(invitation, "Guest");
  await fromMenu(host, "Stop the match");
  await friend.getByRole("link", { name: "Replay and review" }).click();
  await friend.locator(".verdict").waitFor();
  await friend.locator(".plot").waitFor();
});

test("a key in the browser lists nothing unlisted, and a revoked one hides nothing listed", async () => {
  const keyed = connect({ server: server.url, key });
  const create = (name: string, listed: boolean) =>
    keyed.createMatch({
      game: "golf-4",
      players: [players.reserved(name), players.open()],
      listed,
    });
  const [{ matchId }] = [await create("Public", true), await create("Private", false)];
  const page = await site.visit();
  for (const saved of [key, "a revoked key, of some length"]) {
    await page.evaluate((it) => localStorage.setItem("backnine.key", it), saved);
    await open(page, `#/match/${matchId}`);
    await see(page, "On the first tee");
    await open(page, "#/");
    await page.getByRole("link", { name: /Public/ }).waitFor();
    assert.equal(await page.getByText("Private").count(), 0);
  }
  await open(page, `#/match/${matchId}`);
  await page.getByLabel("Your name").fill("Stranger");
  await button(page, "Take your seat").click();
  await page.getByRole("alert").getByText("Ask a player for the invitation.").waitFor();
});
