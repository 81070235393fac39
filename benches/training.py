"""Decisions a second from Python over gRPC, with observations and masks, under random play.

Every seat is the caller's, so each decision that counts crosses the socket both ways. It starts a
private server ($BACKNINE_BIN; use a release build), needs the Python client with its `env` extra,
and prints one JSON object.
"""

import argparse
import json
import statistics
import time

import numpy as np
from numpy.typing import NDArray

import backnine
from backnine.env import BatchEnv


def random_actions(masks: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.intp]:
    """One legal action in each match, all equally likely."""
    legal, counts = np.flatnonzero(masks), np.einsum("ij->i", masks.view(np.uint8))
    picks = counts.cumsum(dtype=np.intp) - 1 - (random.random(len(masks)) * counts).astype(np.intp)
    return np.asarray(legal[picks] % masks.shape[1])


def rate(env: BatchEnv, seconds: float) -> int:
    random, batch = np.random.default_rng(0), env.batch
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        batch = env.step(random_actions(batch.action_masks, random))
        steps += 1
    return round(steps * env.matches / elapsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="play-nine")
    parser.add_argument("--matches", type=int, default=4096, help="matches in each message")
    parser.add_argument("--seconds", type=float, default=1.5, help="timed seconds in each run")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with (
        backnine.PrivateServer(args=["--equal-priority"]) as server,
        BatchEnv(
            args.game, [None, None], matches=args.matches, seed=0, server=server.address
        ) as env,
    ):
        rate(env, args.seconds / 5)
        runs = [rate(env, args.seconds) for _ in range(args.runs)]
    rates = {"median": statistics.median(runs), "runs": runs}
    print(json.dumps({"game": args.game, "matches": args.matches, "decisions_per_second": rates}))


if __name__ == "__main__":
    main()
