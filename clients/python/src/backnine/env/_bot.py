"""A trained policy as a remote bot: decisions to arrays, and actions back to moves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from backnine import Decision, v1


def arrays(decisions: Sequence[Decision]) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    """The decisions' observations and action masks, a row each, as an environment gives them."""
    shapes = {(len(it.observation), len(it.action_mask)) for it in decisions}
    if (0, 0) in shapes:
        raise ValueError("the decisions have no arrays; run the bot with observations=True")
    if len(shapes) != 1:
        raise ValueError("arrays need one or more decisions, all of one game and number of seats")
    ((size, actions),) = shapes
    observations = bytearray().join(decision.observation for decision in decisions)
    masks = bytearray().join(decision.action_mask for decision in decisions)
    return (
        np.frombuffer(observations, np.int8).reshape(-1, size),
        np.frombuffer(masks, np.bool_).reshape(-1, actions),
    )


def moves(decisions: Sequence[Decision], actions: ArrayLike) -> list[v1.Move]:
    """The move that each decision's action stands for."""
    chosen = []
    for decision, action in zip(decisions, np.ravel(actions).tolist(), strict=True):
        mask = decision.action_mask
        if not (0 <= action < len(mask) and mask[action]):
            legal = [index for index, allowed in enumerate(mask) if allowed]
            raise ValueError(f"action {action} is not legal in {decision!r}; legal: {legal}")
        chosen.append(decision.legal_moves[mask.count(1, 0, action)])
    return chosen
