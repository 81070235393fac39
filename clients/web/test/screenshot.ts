// Takes the README's picture: the middle of a seeded match, played by taking every hint.

import { players } from "../../typescript/src/node.js";
import { button, openSite, seatLink } from "./browser.js";

const site = await openSite();
try {
  const tickets = await site.create({
    players: [players.reserved("Host"), ...["greedy", "search", "expert"].map(players.bot)],
    holes: 9,
    practice: { seed: 1n },
  });
  const seat = await site.join(tickets);
  for await (const decision of seat.decisions()) {
    const { hole, held, grids } = decision.view;
    if (hole === 6 && held && grids[0].turns >= 4) break;
    const [{ move }] = (await seat.hint()).moves;
    if (move) await seat.move(decision, move);
  }
  const page = await site.visit(seatLink(tickets));
  await button(page, "That is me").click();
  await button(page, "Dismiss").click();
  await page.locator(".legal").first().waitFor();
  await page.screenshot({ path: "../../docs/table.png", animations: "disabled" });
} finally {
  await site.close();
}
