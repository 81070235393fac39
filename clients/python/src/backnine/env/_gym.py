"""Gymnasium environments: one seat against built-in bots, in one match or in many."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from backnine._sources import Game
from backnine.env._batch import BatchEnv, EnvOptions, Players, own_seats
from backnine.env._layout import Layout
from backnine.env._single import RENDER_MODES, Single, checked_render_mode, position_option
from backnine.errors import IllegalMoveError, InvalidMoveError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Observation: TypeAlias = Any
"""An int8 array; with `dict_observations`, a dict of that and the mask."""
Info: TypeAlias = dict[str, Any]

# A policy that ignores the mask could otherwise repeat one illegal action for ever.
_MAX_ILLEGAL = 100


class GymEnv(gymnasium.Env[Observation, Any]):
    """One match. `info["action_mask"]` and `action_masks()` give the legal actions.

    Gymnasium lets a policy take any action, so an illegal one changes nothing, earns
    `illegal_reward`, and is explained in `info["illegal"]`; 100 in a row truncate the episode.
    With `illegal_reward=None` it raises. With `dict_observations`, an observation is a dict of
    `observations` and `action_mask`, as RLlib wants it.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: Game = "play-nine",
        players: Players = (None, "greedy"),
        *,
        illegal_reward: float | None = -1.0,
        render_mode: str | None = None,
        dict_observations: bool = False,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._seat = only_seat(players)
        self._single = Single(BatchEnv(game, players, matches=1, observe_all=True, **options))
        self._illegal_reward, self._illegal_streak = illegal_reward, 0
        self.layout = self._single.env.layout
        self._as_dict = dict_observations
        self.observation_space = _observation_space(self.layout, dict_observations)
        self.action_space = spaces.Discrete(len(self.layout.actions))

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._single.reset(seed, options)
        self._illegal_streak = 0
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        try:
            batch = self._single.step(action)
        except (IllegalMoveError, InvalidMoveError) as error:
            if self._illegal_reward is None:
                raise
            self._illegal_streak += 1
            observation, info = self._observe()
            stuck = self._illegal_streak >= _MAX_ILLEGAL
            return observation, self._illegal_reward, False, stuck, info | {"illegal": str(error)}
        self._illegal_streak = 0
        observation, info = self._observe()
        reward = float(batch.rewards[0, self._seat])
        return observation, reward, bool(batch.terminated[0]), bool(batch.truncated[0]), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that MaskablePPO looks for."""
        return self._single.action_mask(self._seat).view(np.bool_)

    def log(self) -> bytes:
        """The log file of the episode's match, up to now."""
        return self._single.log()

    def render(self) -> Any:
        return self._single.render(self.render_mode, self._seat)

    def close(self) -> None:
        self._single.env.close()

    def _observe(self) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        mask = self._single.action_mask(self._seat)
        observation = _observation(self._single.observation(self._seat), mask, self._as_dict)
        return observation, {"action_mask": mask, **self._single.teaching(self._seat)}


class GymVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Many matches at once. An illegal action raises, and changes nothing.

    By default an episode that ends is reset in the same step, and `info["final_obs"]` has its last
    observation. With `autoreset_mode=AutoresetMode.NEXT_STEP` it is reset in the next step, which
    ignores its action.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        game: Game = "play-nine",
        players: Players = (None, "greedy"),
        *,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        render_mode: None = None,
        dict_observations: bool = False,
        **options: Unpack[EnvOptions],
    ) -> None:
        self._seat = only_seat(players)
        mode = AutoresetMode(autoreset_mode)
        if mode == AutoresetMode.DISABLED:
            raise ValueError("episodes reset by themselves, in the SAME_STEP or the NEXT_STEP")
        if render_mode is not None:
            raise ValueError("a vector environment does not render; GymEnv does")
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self._next_step, self._as_dict = mode == AutoresetMode.NEXT_STEP, dict_observations
        self._env = BatchEnv(
            game, players, matches=num_envs, next_step_autoreset=self._next_step, **options
        )
        self.num_envs = num_envs
        self.layout = self._env.layout
        self.single_observation_space = _observation_space(self.layout, dict_observations)
        self.single_action_space = spaces.Discrete(len(self.layout.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """With a list of seeds, each match is that of a `GymEnv` with its seed."""
        if options and "reset_mask" in options:
            raise ValueError("episodes reset by themselves; reset() restarts all of them")
        position = position_option(options)
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            self._env.reset(self._seed_or_drawn(seed), position=position)
        else:
            super().reset(seed=next((int(it) for it in seed if it is not None), None))
            self._env.reset([self._seed_or_drawn(it) for it in seed], position=position)
        return self._observe()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        batch = self._env.step(actions)
        observations, info = self._observe()
        if not self._next_step and (done := batch.done).any():
            final = np.full(self.num_envs, None, object)
            no_action = np.zeros(len(self.layout.actions), np.int8)
            rows = batch.final_observations[:, 0].copy()
            last = (_observation(row, no_action, self._as_dict) for row in rows)
            final[done] = np.fromiter(last, object)
            info |= {"final_obs": final, "_final_obs": done}
            info |= {"final_info": {}, "_final_info": done.copy()}
        rewards = batch.rewards[:, self._seat].copy()
        return observations, rewards, batch.terminated.copy(), batch.truncated.copy(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions of every match."""
        return self._env.batch.action_masks.copy()

    def log(self, match: int = 0, *, running: bool = False) -> bytes:
        """The log file of the last episode that ended at this index, or of the running one."""
        return self._env.log(match, running=running)

    def close_extras(self, **kwargs: Any) -> None:
        # Older Gymnasiums also close an environment whose constructor failed.
        if hasattr(self, "_env"):
            self._env.close()

    def _observe(self) -> tuple[Observation, Info]:
        # Copies, since wrappers and learners write to what they are given.
        masks, everywhere = self.action_masks().view(np.int8), np.ones(self.num_envs, np.bool_)
        batch = self._env.batch
        info: Info = {"action_mask": masks, "_action_mask": everywhere}
        if batch.action_costs.size:
            info |= {"action_costs": batch.action_costs.copy(), "_action_costs": everywhere.copy()}
        return _observation(batch.observations.copy(), masks, self._as_dict), info

    def _seed_or_drawn(self, seed: int | None) -> int:
        return int(self.np_random.integers(1 << 63)) if seed is None else seed


def _observation_space(layout: Layout, as_dict: bool) -> spaces.Space[Any]:
    plain, mask = layout.observation_space(), spaces.Box(0, 1, (len(layout.actions),), np.int8)
    return spaces.Dict(observations=plain, action_mask=mask) if as_dict else plain


def _observation(plain: NDArray[np.int8], mask: NDArray[np.int8], as_dict: bool) -> Observation:
    return {"observations": plain, "action_mask": mask.copy()} if as_dict else plain


def only_seat(players: Players) -> int:
    seats = own_seats(players)
    if len(seats) != 1:
        raise ValueError(
            f"this environment plays one seat, so one player is None, not {len(seats)}; "
            "AECEnv and BatchEnv play several"
        )
    return seats[0]
