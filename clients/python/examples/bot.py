"""A bot that puts a card wherever it saves the most strokes."""

import backnine
from backnine import moves, v1


def choose(decision: backnine.Decision) -> backnine.Answer:
    def saving(move: v1.Move) -> float:
        slot, view = moves.slot(move), decision.view
        if slot is None or moves.kind(move) not in ("swap", "take_discard"):
            return 2 if moves.kind(move) == "draw_stock" else 0
        old, new = decision.slots[slot], view.held if view.HasField("held") else view.pile[-1]
        return (old.card.value if old.HasField("card") else 5.5) - new.value

    best = max(decision.legal_moves, key=saving)
    return best, f"saves {saving(best)}"


backnine.run_bot(choose, name="thrifty")
