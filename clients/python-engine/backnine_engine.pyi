"""Backnine's engine. Import `State` from `backnine.engine`; the rest is for the client's use."""

import os
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from backnine import v1

__all__ = ["State", "_Env", "_RefusedError", "_decisions", "_layout", "_restore", "_sample"]

_Game: TypeAlias = str | os.PathLike[str] | v1.Rules
_LogFile: TypeAlias = str | os.PathLike[str] | bytes

@final
class State:
    """A match with all its cards, at its next decision. It can be copied and pickled.

    Actions are those of the environments. A seed that is left out is drawn from `random`. A bad
    argument raises `ValueError`, and changes nothing.
    """

    def __new__(
        cls,
        game: _Game,
        seats: int | None = None,
        *,
        seed: int | None = None,
        holes: int | None = None,
    ) -> State:
        """Deals the cards that a practice match with this seed gets.

        `game` is a built-in game's name, the path of a rules file, or rules. `seats` defaults to
        the fewest that can play.
        """

    @staticmethod
    def parse(position: str, game: _Game | None = None, *, seed: int | None = None) -> State:
        """A state at a position, with the unseen cards dealt at random. House rules need `game`."""

    @staticmethod
    def from_log(log: _LogFile, at: int | None = None) -> State:
        """The true state at the first decision after event `at`, or after the log's last."""

    @property
    def seat(self) -> int | None:
        """The seat that decides; None once the match is over."""

    @property
    def seats(self) -> int:
        """How many seats the table has."""

    @property
    def is_over(self) -> bool: ...
    @property
    def hole(self) -> int:
        """The hole, from 1."""

    @property
    def totals(self) -> list[int]:
        """Each seat's strokes in the holes scored so far."""

    @property
    def rules(self) -> v1.Rules: ...
    def legal_actions(self) -> list[int]:
        """In rising order, which is also that of a decision's `legal_moves`."""

    def action_name(self, action: int) -> str:
        """The move as a person types it, such as "swap 3"."""

    def apply(self, action: int) -> None:
        """Makes the deciding seat's move, and all that follows up to the next decision."""

    def observation(self, seat: int | None = None) -> NDArray[np.int8]:
        """What a seat knows, as an environment gives it; by default, the deciding seat."""

    def action_mask(self) -> NDArray[np.bool_]:
        """The legal actions, as an environment gives them."""

    def table(self, seat: int | None = None) -> str:
        """The table as a seat sees it, for people. `str(state)` shows every grid's cards."""

    def position(self) -> str:
        """All that the deciding seat knows, in one line."""

    def log(self) -> bytes:
        """The log file so far, of a state that `State()` dealt and that was never resampled."""

    def clone(self) -> State: ...
    def resample(self, seat: int | None = None, seed: int | None = None) -> State:
        """A copy in which all that the seat has not seen is dealt anew, later holes too."""

    def rollouts(
        self, n: int = 1000, policy: str = "greedy", seed: int | None = None
    ) -> NDArray[np.float32]:
        """[legal actions, n]: the deciding seat's lead in this hole, after each action.

        Each column deals anew what that seat has not seen, and a built-in bot then plays every
        seat. The actions in a column share their cards. `n` is at most 1,000,000.
        """

    def analyse(self) -> NDArray[np.float32]:
        """[legal actions]: the strokes of lead that `expert` expects each to give up."""

    def __copy__(self) -> State: ...
    def __deepcopy__(self, _memo: object, /) -> State: ...

class _RefusedError(Exception): ...

@final
class _Env:
    def __new__(cls, reset: bytes, saved: bytes | None = None) -> _Env: ...
    def info(self) -> bytes: ...
    def step(self, actions: bytes) -> None: ...
    def take_batch(self) -> tuple[bytes, ...]: ...
    def log(self, index: int, running: bool) -> bytes: ...
    def __deepcopy__(self, _memo: object, /) -> _Env: ...

def _decisions(
    log: _LogFile, player: str | None, costs: bool
) -> tuple[bytes, dict[str, NDArray[Any]]]: ...
def _layout(rules: bytes, seats: int) -> bytes: ...
def _restore(origin: tuple[Any, ...], steps: bytes) -> State: ...
def _sample(rules: bytes, view: bytes, seed: int | None) -> State: ...
