import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import jsQR from "jsqr";
import type { Page } from "playwright-core";
import { players } from "../../typescript/src/node.js";
import { audit, button, open, openSite, PHONE, saved, seatLink, see } from "./browser.js";

const site = await openSite();
afterEach(() => site.leave());
after(() => site.close());

async function scan(page: Page, label: string) {
  const picture = (await page.getByRole("img", { name: label }).screenshot()).toString("base64");
  const { data, width, height } = await page.evaluate(async (png) => {
    const image = await createImageBitmap(
      new Blob([Uint8Array.from(atob(png), (it) => it.charCodeAt(0))]),
    );
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas?.drawImage(image, 0, 0);
    const { width, height } = image;
    return { width, height, data: canvas?.getImageData(0, 0, width, height).data };
  }, picture);
  return jsQR(data as Uint8ClampedArray, width, height)?.data;
}

const ownName = (page: Page) => page.locator(".own .name bdi").textContent();

test("one invitation seats a whole group, each person once, and a latecomer only watches", async () => {
  const { host, invitation } = await site.host(2);
  assert.equal(await scan(host, "The invitation as a QR code"), invitation);
  await audit(host);
  const first = await site.guest(invitation, "First", PHONE);
  await open(first, "#/");
  await open(first, invitation);
  await see(first, "Waiting for 1 more player");
  assert.equal(await button(first, "Take your seat").count(), 0);
  await audit(first);
  const second = await site.guest(invitation, "Second");
  await open(host, invitation);
  assert.deepEqual(await Promise.all([host, first, second].map(ownName)), [
    "Host",
    "First",
    "Second",
  ]);

  const late = await site.visit(invitation);
  await see(late, "The seats are taken by Host, First, and Second");
  assert.equal(await late.locator("button.spot").count(), 0);
  for (const page of [host, first, late]) assert.doesNotMatch(page.url(), /token/);
});

test("another seat's link never replaces one's own, and a seat in use says whose it is", async () => {
  const seats = [players.reserved("Owner"), players.reserved()];
  const tickets = await site.create({ players: seats, awaitNonces: true });
  const owner = await site.guest(seatLink(tickets), "Owner");
  const other = await site.visit(seatLink(tickets, 1));
  await button(other, "Take your seat").waitFor();
  await site.guest(seatLink(tickets, 1), "Friend");
  await open(owner, seatLink(tickets, 1));
  await see(owner, "That link is for the seat of Friend");
  await open(owner, "#/");
  await owner.getByRole("link", { name: /Your move/ }).click();
  assert.equal(await ownName(owner), "Owner");

  await see(other, "This seat is taken by Friend");
  assert.equal(await other.locator(".card").count(), 0);
  assert.equal(await other.evaluate("localStorage['backnine.matches']"), undefined);
});

test("moving to another device is asked about, and takes the host's controls along", async () => {
  const { host, invitation } = await site.host(1);
  await site.guest(invitation, "Guest");
  await button(host, "Menu").click();
  assert.equal(await host.getByLabel("Link for watchers").inputValue(), invitation);
  await host.getByText("Move to another device").click();
  await audit(host);
  const phone = await site.visit(await scan(host, "Your private link as a QR code"), PHONE);
  await button(phone, "That is me").click();
  assert.equal(await ownName(phone), "Host");
  await button(phone, "Menu").click();
  await button(phone, "Stop the match").waitFor();
});

test("a host's token is never handed to watchers, even if the first release saved it as theirs", async () => {
  const { matchId, hostToken, seatTokens } = await site.create({
    players: [players.reserved("A"), players.reserved("B")],
  });
  const linked = await site.visit(`#/match/${matchId}?token=${hostToken}`);
  const old = await site.visit();
  const entry = { matchId, title: "Old", time: 1, seat: 1, seatTokens, spectatorToken: hostToken };
  await old.evaluate((it) => localStorage.setItem("backnine.matches", it), JSON.stringify([entry]));
  await open(old, `#/match/${matchId}`);
  assert.equal(await ownName(old), "B");
  for (const page of [linked, old]) {
    await button(page, "Menu").click();
    await button(page, "Stop the match").waitFor();
    assert.equal(await page.getByLabel("Link for watchers").count(), 0);
    assert.equal((await saved(page)).spectatorToken, undefined);
  }
});

test("an unlisted match's bare address offers its free seats, and afterwards explains itself", async () => {
  const { matchId } = await site.create({ players: [players.open(), players.open()] });
  const address = `#/match/${matchId}`;
  const page = await site.visit(address);
  await see(page, "Waiting for 2 more players");
  await site.client.join(matchId, undefined, { name: "Early" });
  await see(page, "Early");
  await page.getByLabel("Your name").fill("ü".repeat(40));
  await button(page, "Take your seat").click();
  assert.equal(await ownName(page), "ü".repeat(32));
  await page.reload();
  await see(page, "Tee off: pick");

  const stranger = await site.visit(address);
  await see(stranger, "This match is private");
  await open(stranger, `${address}?token=wrong`);
  await see(stranger, "This link is incomplete");
});
