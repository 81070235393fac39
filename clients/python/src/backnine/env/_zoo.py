"""The PettingZoo environment: one match, in which several seats are the caller's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from backnine._sources import Game
from backnine.env._batch import BatchEnv, EnvOptions, Players
from backnine.env._single import RENDER_MODES, Single, checked_render_mode

if TYPE_CHECKING:
    from typing_extensions import Unpack


class AECEnv(pettingzoo.AECEnv):  # type: ignore[misc]
    """An agent `seat_N` for each player that is None. An observation is a dict of `observation`
    and `action_mask`, as in PettingZoo's own card games. An illegal action raises."""

    metadata = {  # noqa: RUF012
        "name": "backnine_v1",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        game: Game = "play-nine",
        players: Players = (None, None),
        *,
        render_mode: str | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        super().__init__()
        self.render_mode = checked_render_mode(render_mode)
        self._single = Single(BatchEnv(game, players, matches=1, observe_all=True, **options))
        self.layout = self._single.env.layout
        self._seats = {f"seat_{seat}": seat for seat in self._single.env.own_seats}
        self.possible_agents = list(self._seats)
        actions = len(self.layout.actions)
        self.action_spaces: dict[str, spaces.Space[Any]] = {}
        self.observation_spaces: dict[str, spaces.Dict] = {}
        for agent in self._seats:
            self.action_spaces[agent] = spaces.Discrete(actions)
            self.observation_spaces[agent] = spaces.Dict(
                observation=self.layout.observation_space(),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        # PettingZoo's own api_test passes an option called "options".
        self._single.reset(
            seed, {key: it for key, it in (options or {}).items() if key != "options"}
        )
        self.agents = list(self._seats)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._select()

    def observe(self, agent: str) -> dict[str, NDArray[np.int8]]:
        seat, single = self._seats[agent], self._single
        return {"observation": single.observation(seat), "action_mask": single.action_mask(seat)}

    def step(self, action: Any) -> None:
        if self._single.over:
            self._was_dead_step(action)
            return
        batch = self._single.step(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        for agent, seat in self._seats.items():
            self.rewards[agent] = float(batch.rewards[0, seat])
            self.terminations[agent] = bool(batch.terminated[0])
            self.truncations[agent] = bool(batch.truncated[0])
        self._accumulate_rewards()
        self._select()

    def log(self) -> bytes:
        """The log file of the episode's match, up to now."""
        return self._single.log()

    def render(self) -> str | None:
        return self._single.render(self.render_mode, self._seats[self.agent_selection])

    def close(self) -> None:
        self._single.env.close()

    def _select(self) -> None:
        self.infos = {agent: self._single.teaching(seat) for agent, seat in self._seats.items()}
        if not self._single.over:
            self.agent_selection = f"seat_{self._single.env.batch.seats[0]}"
        if self.render_mode == "human":
            self.render()
