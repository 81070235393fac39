"""Labels from `expert`: for the decisions in a folder of logs, and for an environment's."""

import numpy as np

from backnine.env import BatchEnv, read_logs

data = read_logs("logs", player="greedy", costs=True)
paid = data.action_costs[np.arange(len(data)), data.actions]
print(f"{len(data)} decisions of greedy cost {paid.mean():.2f} strokes each")

with BatchEnv("play-nine", [None, ["greedy", "random"]], matches=4, teacher=True) as env:
    for _ in range(10):
        best = env.batch.action_costs.argmin(axis=1)  # The labels of env.batch.observations.
        env.step(best)
