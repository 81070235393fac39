"""Many matches, stepped at once. The other environments are thin layers over this one."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

import backnine
from backnine import v1
from backnine._sources import Game, rules_source
from backnine.env._layout import Layout
from backnine.env._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")

_EPISODES = {"hole": v1.EPISODE_KIND_HOLE, "match": v1.EPISODE_KIND_MATCH}
_REWARDS = {
    "lead": v1.REWARD_KIND_LEAD,
    "strokes": v1.REWARD_KIND_STROKES,
    "win": v1.REWARD_KIND_WIN,
}


class EnvOptions(TypedDict, total=False):
    """The keyword arguments that every environment takes."""

    episode: Literal["hole", "match"]
    """Default: a hole."""
    reward: Literal["lead", "strokes", "win"]
    """The others' mean strokes less one's own (default), minus one's strokes, or the win."""
    holes: int
    """Each match has this many holes, whatever the rules say."""
    server: str | None
    """Default: `$BACKNINE_SERVER`, or else a private server that ends with the environment."""
    key: str | None
    """An API key. Default: `$BACKNINE_KEY`."""
    ca_file: str | os.PathLike[str] | None
    """A PEM file to trust in place of the public authorities."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Every match at the caller's next decision. Where an episode has just ended, that is the
    first of the next. The arrays are read-only views of the server's bytes, and stay valid."""

    seats: NDArray[np.uint8]
    """[matches]: the seat that decides."""
    observations: NDArray[np.int8]
    """[matches, observation_size]: what that seat knows."""
    action_masks: NDArray[np.bool_]
    """[matches, actions]: its legal actions."""
    rewards: NDArray[np.float32]
    """[matches, seats]: what each seat earned in this step."""
    terminated: NDArray[np.bool_]
    """[matches]: an episode was played out."""
    truncated: NDArray[np.bool_]
    """[matches]: the cap on turns or holes ended one."""
    final_observations: NDArray[np.int8]
    """[episodes that ended, the caller's seats, observation_size], in order of match."""
    seat_observations: NDArray[np.int8]
    """With `observe_all`, [matches, the caller's seats, observation_size]; else it has no rows."""

    @property
    def done(self) -> NDArray[np.bool_]:
        """[matches]: an episode ended, one way or the other."""
        return self.terminated | self.truncated


class BatchEnv:
    """Runs `matches` matches side by side. Close it, or use it as a context manager.

    `players` has, for each seat, None if it is the caller's, or a built-in bot's name. The matches
    are dealt at once, and `batch` is always the latest.
    """

    def __init__(
        self,
        game: Game = "play-nine",
        players: Sequence[str | None] = (None, "greedy"),
        *,
        matches: int = 1,
        seed: int | None = None,
        observe_all: bool = False,
        **options: Unpack[EnvOptions],
    ) -> None:
        if unknown := options.keys() - EnvOptions.__annotations__.keys():
            known = ", ".join(EnvOptions.__annotations__)
            raise TypeError(f"an environment has no option {min(unknown)!r}; options: {known}")
        if matches < 1:
            raise ValueError(f"an environment needs at least one match, not {matches}")
        self.matches = matches
        self.own_seats = own_seats(players)
        """The caller's seats, in order."""
        self._seats = len(players)
        self._reset = v1.EnvReset(
            rules=rules_source(game),
            players=[backnine.reserved() if it is None else backnine.bot(it) for it in players],
            matches=matches,
            episode=_choice("episode", options.get("episode", "hole"), _EPISODES),
            reward=_choice("reward", options.get("reward", "lead"), _REWARDS),
            holes=options.get("holes"),
            observe_all=observe_all,
        )
        self._stream = Stream(options.get("server"), options.get("key"), options.get("ca_file"))
        try:
            self.reset(seed)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> BatchEnv:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the matches, and any private server."""
        self._stream.close()

    def reset(self, seed: int | None = None) -> Batch:
        """Starts new matches. With no seed the server draws one, which `self.seed` then holds."""
        self._reset.ClearField("seed")
        if seed is not None:
            if not 0 <= seed < 1 << 64:
                raise ValueError(f"a seed is from 0 to 2**64 - 1, not {seed}")
            self._reset.seed = operator.index(seed)
        response = self._stream.reset(self._reset)
        self.seed: int = response.info.seed
        self.rules: v1.Rules = response.info.rules
        self.layout = Layout(response.info.layout)
        return self._unpack(response.batch)

    def step(self, actions: ArrayLike) -> Batch:
        """Makes one action in every match. An illegal one raises, and then no match changes."""
        self.send(actions)
        return self.receive()

    def send(self, actions: ArrayLike) -> None:
        """The first half of `step`: the server works while the caller does something else."""
        given = np.asarray(actions)
        if given.shape != (self.matches,) or given.dtype.kind not in "iu":
            raise ValueError(
                f"a step takes one integer for each of the {self.matches} matches, "
                f"not {given.dtype} of shape {given.shape}"
            )
        packed = given.astype(np.uint8)
        if (wrapped := packed != given).any():
            index, last = wrapped.argmax(), len(self.layout.actions) - 1
            raise backnine.errors.InvalidMoveError(
                f"match {index}: action {given[index]} does not exist; actions run from 0 to {last}"
            )
        self._stream.send(v1.RunEnvRequest(step=v1.EnvStep(actions=packed.tobytes())))

    def receive(self) -> Batch:
        """The second half of `step`."""
        return self._unpack(self._stream.receive().batch)

    def log(self, match: int = 0, *, running: bool = False) -> bytes:
        """The log file of the last episode that ended at this index, or of the running one.
        It starts where the episode's match does."""
        export = v1.EnvExport(match_index=match, running=running)
        self._stream.send(v1.RunEnvRequest(export=export))
        return self._stream.receive().log

    def _unpack(self, message: v1.EnvBatch) -> Batch:
        def rows(data: bytes, dtype: Any, *shape: int) -> NDArray[Any]:
            return np.frombuffer(data, dtype).reshape((-1, *shape))

        size, own = self.layout.observation_size, len(self.own_seats)
        self.batch = Batch(
            seats=rows(message.seats, np.uint8),
            observations=rows(message.observations, np.int8, size),
            action_masks=rows(message.action_masks, np.bool_, len(self.layout.actions)),
            rewards=rows(message.rewards, "<f4", self._seats),
            terminated=rows(message.terminated, np.bool_),
            truncated=rows(message.truncated, np.bool_),
            final_observations=rows(message.final_observations, np.int8, own, size),
            seat_observations=rows(message.seat_observations, np.int8, own, size),
        )
        return self.batch


def own_seats(players: Sequence[str | None]) -> tuple[int, ...]:
    """The seats that are the caller's."""
    if isinstance(players, str):
        raise TypeError(f"players has an entry for each seat, such as [None, {players!r}]")
    return tuple(seat for seat, player in enumerate(players) if player is None)


def _choice(name: str, given: str, choices: dict[str, T]) -> T:
    if given not in choices:
        raise ValueError(f"{name} is one of {', '.join(map(repr, choices))}, not {given!r}")
    return choices[given]
