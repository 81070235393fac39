"""One random hole through each of the standard interfaces."""

from backnine.env import AECEnv, GymEnv

with GymEnv("skyjo", [None, "greedy", "random"]) as env:
    observation, info = env.reset(seed=1)
    terminated = truncated = False
    while not (terminated or truncated):
        action = env.action_space.sample(info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
    print("lead:", reward)

table = AECEnv("golf-4", [None, None, None])
table.reset(seed=1)
for agent in table.agent_iter():
    seen, reward, terminated, truncated, info = table.last()
    if terminated or truncated:
        print(agent, "leads by", reward)
        table.step(None)
    else:
        table.step(table.action_space(agent).sample(seen["action_mask"]))
table.close()
