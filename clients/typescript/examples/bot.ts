// A bot that puts low cards in place of unknown or higher ones.
import { moves } from "backnine";
import { runBot } from "backnine/bot";

await runBot({
  name: "lowball",
  choose({ view, slots, legalMoves }) {
    const offered = (view.held ?? view.pile.at(-1))?.value ?? 0;
    const worth = (slot = 0): number => slots[slot]?.card?.value ?? 6;
    const [best] = legalMoves
      .filter(({ kind }) => kind.case === "swap" || kind.case === "takeDiscard")
      .sort((a, b) => worth(moves.slot(b)) - worth(moves.slot(a)));
    const gain = best ? worth(moves.slot(best)) - offered : 0;
    if (best && gain >= 2) return { move: best, note: `saves about ${gain}` };
    const pass = legalMoves.find(({ kind }) => kind.case !== "swap" && kind.case !== "takeDiscard");
    return pass ?? legalMoves[0];
  },
});
