"""Steps a thousand matches at once with a random policy, and saves one episode as a log."""

from pathlib import Path

import numpy as np

from backnine.env import BatchEnv

random = np.random.default_rng(0)
with BatchEnv("play-nine", [None, "greedy"], matches=1000, seed=1) as env:
    batch, leads = env.batch, []
    for _ in range(100):
        scores = random.random(batch.action_masks.shape)  # Your policy, on batch.observations.
        batch = env.step(np.where(batch.action_masks, scores, -1).argmax(axis=1))
        leads += batch.rewards[batch.done, 0].tolist()
    print(f"mean lead over {len(leads)} holes: {np.mean(leads):.1f}")
    Path("episode.jsonl").write_bytes(env.log(match=0))
