"""Training: many matches at once as numpy arrays, and the Gymnasium and PettingZoo forms of that.

It needs the `env` extra, and runs in this process if the engine is installed.
See docs/training.md.
"""

try:
    import gymnasium

    from backnine.env._batch import Batch, BatchEnv, EnvOptions
    from backnine.env._bot import arrays, moves
    from backnine.env._gym import GymEnv, GymVectorEnv
    from backnine.env._layout import Layout
    from backnine.env._logs import Dataset, read_logs
    from backnine.env._zoo import AECEnv
except ModuleNotFoundError as missing:
    if missing.name not in ("gymnasium", "numpy", "pettingzoo"):
        raise
    raise ModuleNotFoundError(
        f'backnine.env needs {missing.name}; in a clone, run: pip install "./clients/python[env]"',
        name=missing.name,
    ) from None

__all__ = [
    "AECEnv",
    "Batch",
    "BatchEnv",
    "Dataset",
    "EnvOptions",
    "GymEnv",
    "GymVectorEnv",
    "Layout",
    "arrays",
    "moves",
    "read_logs",
]

gymnasium.register(
    "backnine/Golf-v1",
    entry_point="backnine.env:GymEnv",
    vector_entry_point="backnine.env:GymVectorEnv",
)
