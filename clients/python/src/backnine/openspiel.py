"""Every Backnine game as an OpenSpiel game. Importing this module registers `backnine`.

It needs `open_spiel`, and the package in `clients/python-engine`. See docs/search.md.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from backnine import Decision, v1
from backnine.engine import State

__all__ = ["GolfGame", "GolfState", "from_decision"]

# Chance picks the seed of every shuffle a byte at a time, so a history fixes the whole game.
_SEED_BYTES, _BYTE_VALUES = 8, 256
_PARAMETERS: dict[str, Any] = {"game": "play-nine", "players": 2, "holes": 1}

_TYPE = pyspiel.GameType(
    short_name="backnine",
    long_name="Backnine Golf",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=16,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


class GolfGame(pyspiel.Game):  # type: ignore[misc]
    """`holes` holes of `game`, a name or a path, with no playoff. A player's return is its lead:
    the mean of the others' strokes, less its own. `rules` takes the place of `game`."""

    def __init__(self, params: dict[str, Any] | None = None, rules: v1.Rules | None = None) -> None:
        params = _PARAMETERS | (params or {})
        self.holes: int = params["holes"]
        self.example = State(rules or params["game"], params["players"], seed=0, holes=self.holes)
        self.rules, seats = self.example.rules, self.example.seats
        slots = self.rules.grid.rows * self.rules.grid.columns
        most = 2.0 * self.holes * _most_strokes(self.rules, slots, self.holes)
        turn = _most_decisions(self.rules, slots)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(self.example.action_mask()),
            max_chance_outcomes=_BYTE_VALUES,
            num_players=seats,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=self.holes * seats * (slots + turn * (self.rules.hole.max_turns + 1)),
        )
        super().__init__(_TYPE, info, params)

    def new_initial_state(self) -> GolfState:
        return GolfState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> _Observer:
        if params:
            raise ValueError(f"an observation takes no parameters, and was given {params}")
        own_cards = pyspiel.PrivateInfoType.SINGLE_PLAYER
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if kind.private_info != own_cards or not kind.public_info:
            raise ValueError("an observation holds what is public and one player's own cards")
        return _Observer(self.example.observation().size, with_actions=kind.perfect_recall)


class GolfState(pyspiel.State):  # type: ignore[misc]
    """An `engine.State` behind OpenSpiel's interface."""

    def __init__(self, game: GolfGame, engine: State | None = None) -> None:
        super().__init__(game)
        self.engine = engine
        """None until chance has picked the seed."""
        self.actions = b""
        self._seed = b""
        self._last_hole = game.holes + (engine.hole - 1 if engine else 0)
        self._totals_before = tuple(engine.totals) if engine else (0,) * game.num_players()

    def current_player(self) -> int:
        if self.engine is None:
            return int(pyspiel.PlayerId.CHANCE)
        seat = self.engine.seat
        return int(pyspiel.PlayerId.TERMINAL) if seat is None or self.is_terminal() else seat

    def is_terminal(self) -> bool:
        engine = self.engine
        return engine is not None and (engine.is_over or engine.hole > self._last_hole)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(value, 1 / _BYTE_VALUES) for value in range(_BYTE_VALUES)]

    def returns(self) -> list[float]:
        if self.engine is None or not self.is_terminal():
            return [0.0] * len(self._totals_before)
        strokes = np.subtract(self.engine.totals, self._totals_before)
        leads: list[float] = ((strokes.sum() - strokes) / (len(strokes) - 1) - strokes).tolist()
        return leads

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> GolfState:
        """A state that the player cannot tell from this one."""
        sample: GolfState = self.clone()
        if self.engine is not None:
            sample.engine = self.engine.resample(player, int(sampler() * 2**53))
        return sample

    def _legal_actions(self, player: int) -> list[int]:
        return self.engine.legal_actions() if self.engine else []

    def _apply_action(self, action: int) -> None:
        if self.engine is not None:
            self.engine.apply(action)
            self.actions += bytes([action])
            return
        self._seed += bytes([action])
        if len(self._seed) == _SEED_BYTES:
            game, seed = self.get_game(), int.from_bytes(self._seed, "little")
            self.engine = State(game.rules, game.num_players(), seed=seed)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed byte {action}"
        return str(self.get_game().example.action_name(action))

    def __str__(self) -> str:
        return str(self.engine) if self.engine else f"seed {self._seed.hex()}"


class _Observer:
    """The environments' observation. An information state adds every action so far."""

    def __init__(self, size: int, *, with_actions: bool) -> None:
        self._with_actions = with_actions
        self.tensor = np.zeros(size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: GolfState, player: int) -> None:
        self.tensor[:] = state.engine.observation(player) if state.engine else 0

    def string_from(self, state: GolfState, player: int) -> str:
        seen = state.engine.observation(player).tobytes().hex() if state.engine else ""
        return f"{player} {seen} {state.actions.hex() if self._with_actions else ''}".rstrip()


def from_decision(decision: Decision, seed: int | None = None) -> GolfState:
    """A state that fits a live decision, and ends with its hole. Its legal actions are the
    decision's legal moves, in order."""
    engine = decision.sample(seed)
    return GolfState(_one_hole(decision.rules.SerializeToString(), engine.seats), engine)


# A state needs its game to stay alive.
@functools.cache
def _one_hole(message: bytes, seats: int) -> GolfGame:
    rules = v1.Rules.FromString(message)
    return GolfGame({"game": rules.name, "players": seats}, rules)


def _most_decisions(rules: v1.Rules, slots: int) -> int:
    """A bound on the decisions in one turn."""
    power = max((2 * len(power.steps) for power in rules.powers), default=0)
    return 2 + power + slots * rules.turn.swap_several + rules.HasField("knocking")


def _most_strokes(rules: v1.Rules, slots: int, holes: int) -> float:
    """A bound on the size of one seat's strokes in a hole."""
    most = slots * max(abs(card.value) for card in rules.cards)
    for pattern in rules.patterns:
        groups = len(pattern.groups) + slots * (len(pattern.shapes) + bool(pattern.anywhere))
        most += groups * (abs(pattern.bonus) + max(map(abs, pattern.set_bonus), default=0))
    settled = 2.0 * most + rules.hole.penalty.add
    for rule in rules.adjustments:
        score = settled * (holes + 1 if rule.on == v1.ADJUSTED_SCORE_TOTAL else 1)
        settled += (score + abs(rule.set)) * (1 + abs(rule.multiply)) + abs(rule.add)
    return settled


pyspiel.register_game(_TYPE, GolfGame)
