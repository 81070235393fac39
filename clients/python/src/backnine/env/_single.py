"""One match, an episode at a time, for the interfaces in which the caller does each reset."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backnine.env._batch import Batch, BatchEnv
from backnine.env._layout import render

RENDER_MODES = ["ansi", "human"]


class Single:
    """A `BatchEnv` starts the next episode by itself; this holds it back until a reset."""

    def __init__(self, env: BatchEnv) -> None:
        self.env = env
        self.over = False
        self._position: str | None = None
        # None until there is a seed, so that copies of an unseeded environment play apart.
        self._seeds: np.random.Generator | None = None

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        position = position_option(options)
        if seed is not None:
            self.env.reset(seed, position=position)
            self._seeds = np.random.default_rng(seed)
        elif not (self.over and position == self._position and self.env.has_matches):
            drawn = int(self._seeds.integers(1 << 63)) if self._seeds else None
            self.env.reset(drawn, position=position)
        self.over, self._position = False, position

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
        return np.array(self.env.batch.action_masks[0] & self._decides(seat), np.int8)

    def teaching(self, seat: int) -> dict[str, NDArray[np.float32]]:
        """For an `info`: with a teacher, `action_costs`."""
        costs, illegal = self.env.batch.action_costs, np.float32("inf")
        if not costs.size:
            return {}
        return {"action_costs": np.where(self._decides(seat), costs[0], illegal)}

    def log(self) -> bytes:
        return self.env.log(running=not self.over)

    def render(self, mode: str | None, seat: int) -> str | None:
        mask = self.action_mask(seat)
        text = render(self.env.layout, self.env.rules, self.observation(seat), mask)
        if mode == "human":
            print(text, end="\n\n")
        return text if mode == "ansi" else None

    def _decides(self, seat: int) -> bool:
        return not self.over and seat == self.env.batch.seats[0]


def position_option(options: Mapping[str, Any] | None) -> str | None:
    """The only option of a reset."""
    if unknown := (options or {}).keys() - {"position"}:
        raise ValueError(f"a reset has no option {unknown.pop()!r}; it has only 'position'")
    return (options or {}).get("position")


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise ValueError(f"render_mode is None, 'ansi' or 'human', not {mode!r}")
    return mode
