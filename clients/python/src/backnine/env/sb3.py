"""For Stable-Baselines3, which has a vector interface of its own. It needs the `sb3` extra."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common import torch_layers, vec_env

from backnine.env import GymVectorEnv, Layout

__all__ = ["Features", "VecEnv"]

_Indices: TypeAlias = int | Iterable[int] | None


class VecEnv(vec_env.VecEnv):  # type: ignore[misc]
    """A `GymVectorEnv` as Stable-Baselines3 wants it, with the masks that MaskablePPO asks for."""

    def __init__(self, env: GymVectorEnv) -> None:
        if env.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
            raise ValueError("Stable-Baselines3 needs the default, same-step autoreset")
        self.env = env
        self.layout = env.layout
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for each, costs in zip(infos, info.get("action_costs", ()), strict=False):
            each["action_costs"] = costs
        for index in np.flatnonzero(done):
            infos[index]["terminal_observation"] = info["final_obs"][index]
            infos[index]["TimeLimit.truncated"] = bool(truncated[index])
        return observations, rewards, done, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: _Indices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: _Indices = None) -> None:
        raise NotImplementedError("the matches run in the engine, and have no attributes to set")

    def env_method(self, method_name: str, *, indices: _Indices = None, **kwargs: Any) -> list[Any]:
        """Offers `action_masks` and `log`."""
        if method_name == "action_masks":
            return list(self.env.action_masks()[list(self._get_indices(indices))])
        if method_name == "log":
            return [self.env.log(index, **kwargs) for index in self._get_indices(indices)]
        raise AttributeError(f"a match has no method {method_name!r}; it has action_masks and log")

    def env_is_wrapped(self, wrapper_class: type, indices: _Indices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class Features(torch_layers.BaseFeaturesExtractor):  # type: ignore[misc]
    """`Layout.features` as a policy's first stage, so that a saved model takes raw observations."""

    def __init__(self, observation_space: spaces.Box, layout: Layout) -> None:
        super().__init__(observation_space, layout.feature_size)
        self._layout = layout

    def forward(self, observations: Any) -> Any:
        return observations.new_tensor(self._layout.features(observations.cpu().numpy()))
