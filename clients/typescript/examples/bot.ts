// A bot that puts low cards in place of unknown or higher ones.
import { slotOf } from "backnine";
import { runBot } from "backnine/bot";

await runBot({
  name: "lowball",
  decide({ view, seat, legalMoves }) {
    const offered = (view.held ?? view.pile.at(-1))?.value ?? 0;
    const worth = (slot = 0): number => view.grids[seat]?.slots[slot]?.card?.value ?? 6;
    const [best] = legalMoves
      .filter(({ kind }) => kind.case === "swap" || kind.case === "takeDiscard")
      .sort((a, b) => worth(slotOf(b)) - worth(slotOf(a)));
    const gain = best ? worth(slotOf(best)) - offered : 0;
    if (best && gain >= 2) return { move: best, note: `saves about ${gain}` };
    const pass = legalMoves.find(({ kind }) => kind.case !== "swap" && kind.case !== "takeDiscard");
    return pass ?? legalMoves[0];
  },
});
