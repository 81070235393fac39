import random

import backnine
from backnine import v1


def coin(decision: backnine.Decision) -> v1.Move:
    return random.choice(decision.legal_moves)


report = backnine.arena("golf-4", [coin, "greedy"], matches=20, holes=1)
for bot in report.bots:
    print(f"{bot.name}: {bot.lead.value:+.1f} strokes a hole")
