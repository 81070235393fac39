"""Plays nine holes against two built-in bots, then checks the deals and saves the log."""

import random

import backnine

with backnine.Client() as client:
    players = [backnine.reserved("me"), backnine.bot("greedy"), backnine.bot("random")]
    match = client.create_match("play-nine", players, await_nonces=True)
    seat = match.join(0)

    for decision in seat.decisions():
        seat.move(decision, random.choice(decision.legal_moves))

    for hole in seat.view().scorecard:
        print(f"hole {hole.hole}:", *(score.strokes for score in hole.scores))
    print("totals:", *seat.result().totals)
    print(seat.check_fairness())
    seat.log.save("match.jsonl")
