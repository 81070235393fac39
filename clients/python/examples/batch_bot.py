"""A bot that takes whole batches, with the arrays that a trained policy would read."""

import random
from collections.abc import Sequence

import backnine


def choose(decisions: Sequence[backnine.Decision]) -> list[backnine.Answer]:
    answers: list[backnine.Answer] = []
    for decision in decisions:
        # A policy would score decision.observation here, for the whole batch at once.
        scores = [random.random() for legal in decision.action_mask if legal]
        answers.append(decision.legal_moves[scores.index(max(scores))])
    return answers


backnine.run_batch_bot(choose, name="batched", observations=True, max_decisions=1024)
