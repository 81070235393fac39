"""Many matches, stepped at once. The other environments are thin layers over this one."""

from __future__ import annotations

import importlib.util
import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

import backnine
from backnine import v1
from backnine._sources import Game, rules_source
from backnine.env._layout import Layout
from backnine.env._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from backnine.env._local import Arrays, LocalMatches

T = TypeVar("T")

Players: TypeAlias = Sequence[str | Sequence[str] | None]
"""For each seat: None if it is the caller's, a built-in bot's name, or several names, of which
each match draws one."""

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
    teacher: bool
    """Gives `expert`'s cost for every action."""
    pad_to: int | None
    """Observations take the layout of this many seats, so that one network fits smaller tables."""
    position: str | None
    """Every episode starts at this position, with the unseen cards dealt anew."""
    server: str | None
    """Default: `$BACKNINE_SERVER`; or else none, if the engine is installed; or else a private
    server that ends with the environment."""
    key: str | None
    """An API key. Default: `$BACKNINE_KEY`."""
    ca_file: str | os.PathLike[str] | None
    """A PEM file to trust in place of the public authorities."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Every match at the caller's next decision. Where an episode has just ended, that is the
    first of the next. The arrays are read-only, and stay valid."""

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
    action_costs: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """With `teacher`, [matches, actions]: the strokes that each action gives up, or infinity if
    it is illegal; else it has no rows."""

    @property
    def done(self) -> NDArray[np.bool_]:
        """[matches]: an episode ended, one way or the other."""
        return self.terminated | self.truncated


class BatchEnv:
    """Runs `matches` matches side by side. Close it, or use it as a context manager.

    `players` has, for each seat, None if it is the caller's, or a built-in bot's name, or a list
    of names to draw from. The matches are dealt at once, and `batch` is always the latest.

    With `next_step_autoreset`, the step that ends an episode shows its last observation. The next
    step ignores that match's action, and shows the next episode.
    """

    def __init__(
        self,
        game: Game = "play-nine",
        players: Players = (None, "greedy"),
        *,
        matches: int = 1,
        seed: int | Sequence[int] | None = None,
        observe_all: bool = False,
        next_step_autoreset: bool = False,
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
        self._pad_to = options.get("pad_to")
        if self._pad_to is not None and self._pad_to < self._seats:
            raise ValueError(f"pad_to is at least the {self._seats} seats, not {self._pad_to}")
        reset = v1.EnvReset(
            rules=rules_source(game),
            matches=matches,
            episode=_choice("episode", options.get("episode", "hole"), _EPISODES),
            reward=_choice("reward", options.get("reward", "lead"), _REWARDS),
            holes=options.get("holes"),
            observe_all=observe_all,
            teacher=options.get("teacher", False),
            position=options.get("position") or "",
            next_step_autoreset=next_step_autoreset,
        )
        for seat, player in enumerate(players):
            if player is None:
                reset.players.append(backnine.reserved())
            elif isinstance(player, str):
                reset.players.append(backnine.bot(player))
            else:
                reset.players.append(backnine.bot(""))
                reset.opponents.add(seat=seat, bots=player)
        # As bytes, since this package's messages cannot be pickled.
        self._reset, self._info = reset.SerializeToString(), b""
        self._runner = _runner(options)
        try:
            self.reset(seed)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> BatchEnv:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def rules(self) -> v1.Rules:
        """The rules of the matches."""
        return v1.EnvInfo.FromString(self._info).rules

    @property
    def has_matches(self) -> bool:
        """False once it is closed, and over a server until a broken or copied one is reset."""
        return self._runner.has_matches

    def close(self) -> None:
        """Ends the matches, and any private server."""
        self._runner.close()

    def reset(
        self, seed: int | Sequence[int] | None = None, *, position: str | None = None
    ) -> Batch:
        """Starts new matches. With no seed one is drawn, which `self.seed` then holds. With a seed
        for each match, each plays as the only match of an environment with that seed.

        Until the next reset, every episode starts at `position`, if one is given."""
        reset = v1.EnvReset.FromString(self._reset)
        reset.position = position or reset.position
        if isinstance(seed, Iterable) and np.ndim(seed):
            reset.match_seeds.extend(map(_checked_seed, seed))
            if not reset.match_seeds:
                raise ValueError(f"{self.matches} matches need {self.matches} seeds, not 0")
        elif seed is not None:
            reset.seed = _checked_seed(seed)
        info, batch = self._runner.reset(reset)
        self.seed: int = info.seed
        info.ClearField("seed")
        if (described := info.SerializeToString()) != self._info:
            padded = self._pad_to and self._runner.layout(info.rules, self._pad_to)
            self.layout = Layout(padded or info.layout)
            self._info, self._size = described, info.layout.observation_size
        return self._unpack(batch)

    def step(self, actions: ArrayLike) -> Batch:
        """Makes one action in every match. An illegal one raises, and then no match changes."""
        self.send(actions)
        return self.receive()

    def send(self, actions: ArrayLike) -> None:
        """The first half of `step`: a server works while the caller does something else."""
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
        self._runner.send(packed.tobytes())

    def receive(self) -> Batch:
        """The second half of `step`."""
        return self._unpack(self._runner.receive())

    def log(self, match: int = 0, *, running: bool = False) -> bytes:
        """The log file of the last episode that ended at this index, or of the running one.
        It starts where the episode's match does."""
        return self._runner.log(v1.EnvExport(match_index=match, running=running))

    def _unpack(self, message: v1.EnvBatch | Arrays) -> Batch:
        def rows(data: bytes, dtype: Any, *shape: int) -> NDArray[Any]:
            return np.frombuffer(data, dtype).reshape((-1, *shape))

        def observations(data: bytes, *shape: int) -> NDArray[np.int8]:
            plain = rows(data, np.int8, *shape, self._size)
            return self.layout.pad(plain) if self._pad_to else plain

        actions, own = len(self.layout.actions), len(self.own_seats)
        self.batch = Batch(
            seats=rows(message.seats, np.uint8),
            observations=observations(message.observations),
            action_masks=rows(message.action_masks, np.bool_, actions),
            rewards=rows(message.rewards, "<f4", self._seats),
            terminated=rows(message.terminated, np.bool_),
            truncated=rows(message.truncated, np.bool_),
            final_observations=observations(message.final_observations, own),
            seat_observations=observations(message.seat_observations, own),
            action_costs=rows(message.action_costs, "<f4", actions),
        )
        return self.batch


def own_seats(players: Players) -> tuple[int, ...]:
    """The seats that are the caller's."""
    if isinstance(players, str):
        raise TypeError(f"players has an entry for each seat, such as [None, {players!r}]")
    return tuple(seat for seat, player in enumerate(players) if player is None)


def _runner(options: EnvOptions) -> Stream | LocalMatches:
    server = options.get("server")
    named = server or os.environ.get("BACKNINE_SERVER")
    if named or not importlib.util.find_spec("backnine_engine"):
        return Stream(server, options.get("key"), options.get("ca_file"))
    from backnine.env._local import LocalMatches

    return LocalMatches()


def _checked_seed(seed: Any) -> int:
    if not 0 <= seed < 1 << 64:
        raise ValueError(f"a seed is from 0 to 2**64 - 1, not {seed}")
    return operator.index(seed)


def _choice(name: str, given: str, choices: dict[str, T]) -> T:
    if given not in choices:
        raise ValueError(f"{name} is one of {', '.join(map(repr, choices))}, not {given!r}")
    return choices[given]
