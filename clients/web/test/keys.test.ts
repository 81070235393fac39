import { after, test } from "node:test";
import { Server } from "../../typescript/test/server.js";
import { openSite } from "./browser.js";

const server = new Server();
const key = server.createKey();
const site = await openSite(server);
after(() => site.close());

test("a server with keys asks the host for one, and an invited friend for none", async () => {
  const host = await site.visit();
  await host.getByRole("combobox", { name: "Opponent 1" }).selectOption("a friend");
  await host.getByRole("button", { name: "Start match" }).click();
  await host.getByLabel("API key", { exact: true }).fill("a wrong key, of some length");
  await host.keyboard.press("Enter");
  await host.getByText("That key was not accepted").waitFor();
  await host.getByLabel("API key", { exact: true }).fill(` ${key} `);
  await host.keyboard.press("Enter");

  const friend = await site.visit(await host.getByLabel("Link for Player 2").inputValue());
  await friend.getByRole("button", { name: "Take your seat" }).click();
  await friend.getByText("Tee off: pick").waitFor();
  host.on("dialog", (question) => question.accept());
  await host.getByRole("button", { name: "Menu" }).click();
  await host.getByRole("button", { name: "Stop the match" }).click();
  await friend.getByRole("link", { name: "Replay and review" }).click();
  await friend.locator(".verdict").waitFor();
  await friend.locator(".plot").waitFor();
  await site.leave();
});
