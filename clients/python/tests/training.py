"""A stand-in for a policy."""

import numpy as np

_random = np.random.default_rng(0)


def pick(masks):
    """A random legal action for each mask."""
    return (masks * (1 + _random.random(masks.shape))).argmax(axis=-1)
