"""An environment's matches in this process, behind the same methods as a `Stream`."""

from __future__ import annotations

import secrets
from typing import NamedTuple

from backnine_engine import _Env, _layout, _RefusedError

from backnine import v1
from backnine.env._stream import refusal_error


class Arrays(NamedTuple):
    """The fields of a `v1.EnvBatch`, without the cost of a message."""

    seats: bytes
    observations: bytes
    action_masks: bytes
    rewards: bytes
    terminated: bytes
    truncated: bytes
    final_observations: bytes
    seat_observations: bytes
    action_costs: bytes


class LocalMatches:
    """It can be copied and pickled, and works in a forked child."""

    def __init__(self) -> None:
        self._env: _Env | None = None
        self._actions: bytes | None = None
        self._closed = False

    @property
    def has_matches(self) -> bool:
        return self._env is not None

    def close(self) -> None:
        self._env, self._closed = None, True

    def reset(self, reset: v1.EnvReset) -> tuple[v1.EnvInfo, Arrays]:
        if self._closed:
            raise RuntimeError("the environment is closed")
        if not reset.HasField("seed"):
            reset.seed = secrets.randbits(64)
        try:
            self._env, self._actions = _Env(reset.SerializeToString()), None
        except _RefusedError as refused:
            raise _error(refused) from None
        return v1.EnvInfo.FromString(self._env.info()), Arrays(*self._env.take_batch())

    def layout(self, rules: v1.Rules, seats: int) -> v1.Layout:
        return layout(rules, seats)

    def send(self, actions: bytes) -> None:
        self._idle()
        self._actions = actions

    def receive(self) -> Arrays:
        if self._env is None or self._actions is None:
            raise RuntimeError("no step is under way; call send() first")
        actions, self._actions = self._actions, None
        try:
            self._env.step(actions)
        except _RefusedError as refused:
            raise _error(refused) from None
        return Arrays(*self._env.take_batch())

    def log(self, export: v1.EnvExport) -> bytes:
        try:
            return self._idle().log(export.match_index, export.running)
        except _RefusedError as refused:
            raise _error(refused) from None

    def _idle(self) -> _Env:
        if self._env is None:
            raise RuntimeError("the environment is closed")
        if self._actions is not None:
            raise RuntimeError("the last step's answer was not read; call receive() or reset()")
        return self._env


def layout(rules: v1.Rules, seats: int) -> v1.Layout:
    try:
        return v1.Layout.FromString(_layout(rules.SerializeToString(), seats))
    except _RefusedError as refused:
        raise _error(refused) from None


def _error(refused: _RefusedError) -> Exception:
    return refusal_error(v1.EnvRefusal.FromString(refused.args[0]))
