"""Decisions a second from Python over gRPC, with observations and masks, under random play.

Every seat is the caller's, so each decision that counts crosses the socket both ways. It starts a
private server ($BACKNINE_BIN; use a release build), needs the Python client with its `env` extra,
and prints one JSON object.
"""

import argparse
import json
import statistics
import time
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from backnine import PrivateServer
from backnine.env import BatchEnv

RANDOM = np.random.default_rng(0)


def any_actions(masks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The legal action with the highest lot. Sixteen bits make ties too rare to matter."""
    lots = RANDOM.bit_generator.random_raw(masks.size // 4 + 1).view(np.uint16)[: masks.size]
    return ((lots.reshape(masks.shape) | 1) * masks).argmax(axis=1)


def rate(envs: list[BatchEnv], seconds: float) -> int:
    """While Python chooses for one environment, the server steps the others."""
    decisions, start = 0, time.perf_counter()
    for env in envs:
        env.send(any_actions(env.batch.action_masks))
    while time.perf_counter() - start < seconds:
        for env in envs:
            env.send(any_actions(env.receive().action_masks))
            decisions += env.matches
    decisions += sum(len(env.receive().seats) for env in envs)
    return round(decisions / (time.perf_counter() - start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="play-nine")
    parser.add_argument("--envs", type=int, default=3, help="environments that take turns")
    parser.add_argument("--matches", type=int, default=4096, help="matches in each message")
    parser.add_argument("--seconds", type=float, default=1.5, help="timed seconds in each run")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with PrivateServer(args=["--equal-priority"]) as server, ExitStack() as owned:
        envs = [
            owned.enter_context(
                BatchEnv(
                    args.game, [None, None], matches=args.matches, seed=seed, server=server.address
                )
            )
            for seed in range(args.envs)
        ]
        rate(envs, args.seconds / 5)
        runs = [rate(envs, args.seconds) for _ in range(args.runs)]
    rates = {"median": statistics.median(runs), "runs": runs}
    print(json.dumps({**vars(args), "decisions_per_second": rates}))


if __name__ == "__main__":
    main()
