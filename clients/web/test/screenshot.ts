// Takes the README's picture: the middle of a seeded match, played by taking every hint.

import { players } from "../../typescript/src/node.js";
import { openSite, seatLink } from "./browser.js";

const site = await openSite();
try {
  const tickets = await site.create({
    players: [players.reserved("Ada"), ...["greedy", "search", "expert"].map(players.bot)],
    holes: 9,
    practice: { seed: 1n },
  });
  const table = site.client.table(tickets.matchId, tickets.seatTokens[0]);
  for await (const decision of table.decisions()) {
    const { hole, held, grids = [] } = decision.view ?? {};
    if (hole === 6 && held && grids[0].turns >= 4) break;
    const [{ move }] = (await table.hint()).moves;
    if (move) await table.move(decision, move);
  }
  const page = await site.visit(seatLink(tickets));
  await page.locator(".legal").first().waitFor();
  await page.screenshot({ path: "../../docs/table.png", animations: "disabled" });
} finally {
  await site.close();
}
