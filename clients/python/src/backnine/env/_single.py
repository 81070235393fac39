"""One match, an episode at a time, for the interfaces in which the caller does each reset."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from backnine.env._batch import Batch, BatchEnv
from backnine.env._layout import render

RENDER_MODES = ["ansi", "human"]


class Single:
    """The server starts the next episode by itself; this holds it back until a reset."""

    def __init__(self, env: BatchEnv) -> None:
        self.env = env
        self.over = False
        self._seeds = np.random.default_rng()

    def reset(self, seed: int | None) -> None:
        over, self.over = self.over, False
        if seed is not None:
            self.env.reset(seed)
            self._seeds = np.random.default_rng(seed)
        elif not over:
            self.env.reset(int(self._seeds.integers(1 << 63)))

    def step(self, action: int) -> Batch:
        if self.over:
            raise RuntimeError("the episode is over; call reset()")
        batch = self.env.step(np.reshape(action, -1))
        self.over = bool(batch.done[0])
        return batch

    def observation(self, seat: int) -> NDArray[np.int8]:
        batch = self.env.batch
        rows = batch.final_observations if self.over else batch.seat_observations
        return np.array(rows[0, self.env.own_seats.index(seat)])

    def action_mask(self, seat: int) -> NDArray[np.int8]:
        """As int8, which is what a Gymnasium space's `sample` takes."""
        deciding = not self.over and seat == self.env.batch.seats[0]
        return np.array(self.env.batch.action_masks[0] & deciding, np.int8)

    def log(self) -> bytes:
        return self.env.log(running=not self.over)

    def render(self, mode: str | None, seat: int) -> str | None:
        text = render(self.env.layout, self.env.rules, self.observation(seat))
        if mode == "human":
            print(text, end="\n\n")
        return text if mode == "ansi" else None


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise ValueError(f"render_mode is None, 'ansi' or 'human', not {mode!r}")
    return mode
