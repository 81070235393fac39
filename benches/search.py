"""The engine in a Python process, beside OpenSpiel's fastest card game for each job.

It needs the client with its `env` extra, an optimised engine, and open_spiel 2.0.2. Each round
measures Backnine and then every peer. It prints one JSON object of medians, in calls a second.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from backnine.engine import State
from backnine.env import BatchEnv
from training import random_actions

PEERS = ("crazy_eights", "gin_rummy", "hearts")
# States are copied and resampled this many decisions into a game.
DEPTH = 20

# Does some work, and says how many operations that was.
Job = Callable[[], int]


def repeated(operation: Callable[[], object]) -> Job:
    def job() -> int:
        for _ in range(100):
            operation()
        return 100

    return job


def ours() -> dict[str, Job]:
    def play() -> int:
        state, decisions = State("play-nine"), 0
        while not state.is_over:
            state.apply(random.choice(state.legal_actions()))
            decisions += 1
        return decisions

    def step() -> int:
        env.step(random_actions(env.batch.action_masks, generator))
        return env.matches

    dealt, state = State("play-nine", seed=1), State("play-nine", seed=1)
    for _ in range(DEPTH):
        state.apply(random.choice(state.legal_actions()))
    env, generator = BatchEnv("play-nine", [None, None], matches=4096), np.random.default_rng(0)
    return {
        "play": play,
        "clone": repeated(state.clone),
        "resample": repeated(lambda: state.resample(0)),
        "rollouts": lambda: state.rollouts(100).size,
        "rollouts_from_the_deal": lambda: dealt.rollouts(100).size,
        "observed": step,
    }


def theirs(name: str) -> dict[str, Job]:
    game = pyspiel.load_game(name)
    recall = not game.get_type().provides_observation_tensor
    buffer = make_observation(game, pyspiel.IIGObservationType(perfect_recall=recall))

    def play(state: Any, observed: bool = False, most: int = -1) -> int:
        """Chance nodes take time, but are not counted."""
        decisions = 0
        while (player := state.current_player()) != -4 and decisions != most:  # -4 is terminal.
            if player >= 0:
                decisions += 1
                if observed:
                    buffer.set_from(state, player)
            state.apply_action(random.choice(state.legal_actions()))
        return decisions

    while play(state := game.new_initial_state(), most=DEPTH) < DEPTH or state.current_player() < 0:
        pass
    sampler, player = pyspiel.UniformProbabilitySampler(0.0, 1.0), state.current_player()
    jobs = {
        "play": lambda: play(game.new_initial_state()),
        "clone": repeated(state.clone),
        "observed": lambda: play(game.new_initial_state(), observed=True),
    }
    if name != "crazy_eights":  # It cannot resample.
        jobs["resample"] = repeated(lambda: state.resample_from_infostate(player, sampler))
    return jobs


def rate(job: Job, seconds: float) -> float:
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        done += job()
    return done / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.4, help="for each job in each round")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    random.seed(0)
    sides, report = {"backnine": ours()} | {name: theirs(name) for name in PEERS}, {}
    for row in sides["backnine"]:
        jobs = {side: jobs[row] for side, jobs in sides.items() if row in jobs}
        rounds = [[rate(job, args.seconds) for job in jobs.values()] for _ in range(args.rounds)]
        medians = map(statistics.median, zip(*rounds, strict=True))
        rates: dict[str, float] = dict(zip(jobs, map(round, medians), strict=True))
        if peers := list(rates.values())[1:]:
            rates["ratio"] = round(rates["backnine"] / max(peers), 1)
        report[row] = rates
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
