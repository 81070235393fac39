"""A determinized search: it deals the hidden cards many ways, and plays each move out in all.

Usage: search_bot.py [DEALS]
"""

import sys

import numpy as np

import backnine

DEALS = int(sys.argv[1]) if len(sys.argv) > 1 else 300


def choose(decision: backnine.Decision) -> backnine.Answer:
    state = decision.sample(seed=decision.decision_id)
    # A row for each legal move, in order: the lead that it got in each deal.
    leads = state.rollouts(n=DEALS, policy="greedy", seed=decision.decision_id)
    means = leads.mean(axis=1)
    best = int(np.argmax(means))
    return decision.legal_moves[best], f"expects a lead of {means[best]:+.1f}"


backnine.run_bot(choose, name="rollouts")
