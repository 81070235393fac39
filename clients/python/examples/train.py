"""Trains a policy on a CPU, then seats it as a remote bot in arenas against random and greedy."""

import argparse
import os
import pickle
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import backnine
import backnine.env

Policy = Callable[[NDArray[np.int8], NDArray[np.bool_]], NDArray[Any]]


def train_ppo(game: str, steps: int, path: Path) -> None:
    """MaskablePPO, from sb3-contrib."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

    from backnine.env.sb3 import Features, VecEnv

    matches = VecEnv(backnine.env.GymVectorEnv(game, [None, "greedy"], num_envs=512))
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(VecMonitor(matches), norm_obs=False),
        policy_kwargs={
            "features_extractor_class": Features,
            "features_extractor_kwargs": {"layout": matches.layout},
            "net_arch": [128, 64],
        },
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        learning_rate=lambda remaining: 2e-3 * remaining,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.005,
        stats_window_size=5000,
        seed=1,
        verbose=1,
    )
    model.learn(steps, log_interval=20).save(path)
    matches.close()


def load_ppo(path: Path) -> Policy:
    from sb3_contrib import MaskablePPO

    model = MaskablePPO.load(path)
    return lambda rows, masks: model.predict(rows, action_masks=masks, deterministic=True)[0]


def train_linear(game: str, steps: int, path: Path) -> None:
    """A linear actor and critic in plain numpy: weaker, but it learns in seconds."""
    random = np.random.default_rng(1)
    with backnine.env.BatchEnv(game, matches=128, reward="strokes", seed=1) as env:
        layout, batch = env.layout, env.batch
        actor = np.zeros((layout.feature_size, len(layout.actions)), np.float32)
        critic = np.zeros(layout.feature_size, np.float32)
        mean_card = np.average(
            [kind.value for kind in env.rules.cards],
            weights=[kind.count for kind in env.rules.cards],
        )

        def worth(rows: NDArray[np.int8]) -> NDArray[Any]:
            """The grid's likely score, which the critic only has to correct."""
            known, unknown = (layout.field(rows, name)[:, 0] for name in ("strokes", "unknown"))
            return np.asarray(layout.features(rows) @ critic - known - mean_card * unknown)

        for _ in range(steps // env.matches):
            features, expected = layout.features(batch.observations), worth(batch.observations)
            scores = np.where(batch.action_masks, features @ actor, -np.inf)
            actions = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)

            batch = env.step(actions)
            surprise = batch.rewards[:, 0] + ~batch.done * worth(batch.observations) - expected
            taken = np.eye(len(layout.actions))[actions]
            critic += 0.03 / env.matches * surprise @ features
            actor += 0.1 / env.matches * features.T @ ((taken - chances) * surprise[:, None])
    path.write_bytes(pickle.dumps((layout, actor)))


def load_linear(path: Path) -> Policy:
    layout, actor = pickle.loads(path.read_bytes())
    return lambda rows, masks: np.where(masks, layout.features(rows) @ actor, -np.inf).argmax(1)


def play(game: str, policy: Policy) -> None:
    def choose(decisions: Sequence[backnine.Decision]) -> list[backnine.v1.Move]:
        observations, action_masks = backnine.env.arrays(decisions)
        return backnine.env.moves(decisions, policy(observations, action_masks))

    backnine.run_batch_bot(choose, name="trained", games=[game], observations=True)


def arena(game: str, rival: str, flags: list[str]) -> None:
    me = shlex.join([sys.executable, __file__, *sys.argv[1:], "--play"])
    command = [os.environ.get("BACKNINE_BIN", "backnine"), "arena", "--game", game, "--seed", "1"]
    command += ["--connect-timeout", "2m"]  # PyTorch can take a while to load.
    subprocess.run([*command, "--bots", f"cmd:{me},{rival}", *flags], check=True)


def main() -> None:
    learners = {
        "ppo": (train_ppo, load_ppo, 5_000_000, "policy.zip"),
        "linear": (train_linear, load_linear, 300_000, "policy.pickle"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", choices=learners, default="ppo")
    parser.add_argument("--game", default="play-nine")
    parser.add_argument("--steps", type=int, help="decisions to learn from")
    parser.add_argument("--matches", type=int, default=400, help="matches in each arena")
    parser.add_argument("--json", action="store_true", help="print the arenas' results as JSON")
    parser.add_argument("--play", action="store_true", help="only run the saved policy as a bot")
    args = parser.parse_args()
    train, load, steps, file = learners[args.learner]

    if args.play:
        play(args.game, load(Path(file)))
    else:
        train(args.game, args.steps or steps, Path(file))
        for rival in ("random", "greedy"):
            arena(args.game, rival, ["--matches", str(args.matches), *["--json"] * args.json])


if __name__ == "__main__":
    main()
