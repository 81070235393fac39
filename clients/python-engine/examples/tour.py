"""A state's methods, and the same game in OpenSpiel."""

import random

import pyspiel

import backnine.openspiel  # noqa: F401
from backnine.engine import State

state = State("play-nine", seats=2, seed=1)
for _ in range(10):
    state.apply(random.choice(state.legal_actions()))

guess = state.resample(state.seat, seed=2)  # The same table, with other hidden cards.
leads = guess.rollouts(n=100, policy="greedy", seed=3).mean(axis=1)
for action, lead, cost in zip(state.legal_actions(), leads, state.analyse(), strict=True):
    print(f"{state.action_name(action):20} leads by {lead:+5.1f}, costs {cost:.2f}")
print(state.position())

game = pyspiel.load_game("backnine(game=skyjo,players=2)")
pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)
