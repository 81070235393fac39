"""What a player's function is given, and what it gives back."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from backnine import moves, v1

if TYPE_CHECKING:
    from backnine.engine import State

Answer: TypeAlias = v1.Move | tuple[v1.Move, str]
"""A move, or a move and a note for the log."""

_NOTE_BYTES = 1024


class Decision:
    """One seat's pending choice, with all that the seat may know."""

    # Bots make one of these for each decision, so fields are read only when asked for.
    __slots__ = ("_arrived", "_decision", "_message", "match_id", "rules")

    def __init__(
        self, message: v1.BotDecision, rules: v1.Rules, arrived: float | None = None
    ) -> None:
        self._arrived = time.monotonic() if arrived is None else arrived
        self._message = message
        self._decision = message.decision
        self.match_id: str = message.match_id
        self.rules = rules

    @property
    def decision_id(self) -> int:
        """No two decisions of a match share one."""
        return self._decision.decision_id

    @property
    def seat(self) -> int:
        """The seat that decides."""
        return self._decision.seat

    @property
    def legal_moves(self) -> Sequence[v1.Move]:
        """Every move that will be accepted; never empty."""
        return self._decision.legal_moves

    @property
    def legal(self) -> list[str]:
        """The legal moves in words, such as "swap 3"."""
        return [moves.text(move) for move in self.legal_moves]

    @property
    def text(self) -> str:
        """What just happened, the table and the legal moves, in words. It needs `include_text`."""
        if not self._message.text:
            raise ValueError("the decision has no text; ask for decisions with include_text=True")
        return self._message.text

    def parse(self, reply: str) -> v1.Move:
        """The legal move that a reply names; see `moves.parse`."""
        return moves.parse(reply, self.legal_moves)

    @property
    def view(self) -> v1.View:
        """The table as the seat sees it."""
        return self._decision.view

    @property
    def slots(self) -> Sequence[v1.Slot]:
        """The seat's own grid, row by row."""
        return self.view.grids[self.seat].slots

    @property
    def events(self) -> Sequence[v1.SeenEvent]:
        """What happened since the seat's previous decision."""
        return self._message.events

    @property
    def time_left_ms(self) -> int | None:
        """The time from now until the server moves for the seat; None with no clock."""
        if not self._decision.HasField("time_left_ms"):
            return None
        return max(self._decision.time_left_ms - int(1000 * (time.monotonic() - self._arrived)), 0)

    @property
    def observation(self) -> bytes:
        """For a bot that asked for observations: the array that training gives."""
        return self._message.observation

    @property
    def action_mask(self) -> bytes:
        """For a bot that asked for observations: its set entries are the legal moves, in order."""
        return self._message.action_mask

    def sample(self, seed: int | None = None) -> State:
        """A whole match that fits the view, with the unseen cards dealt at random. Its legal
        actions are `legal_moves`, in order. It needs the engine; see docs/search.md."""
        from backnine.engine import _sample

        return _sample(self.rules.SerializeToString(), self.view.SerializeToString(), seed)

    def __repr__(self) -> str:
        return (
            f"<decision {self.decision_id} of seat {self.seat} "
            f"in match {self.match_id}, after event {self.view.seq}>"
        )


def split(answer: object) -> tuple[v1.Move, str]:
    """A player's answer as a move and a note. A long note is cut, rather than cost the move."""
    match answer:
        case v1.Move():
            return answer, ""
        case (v1.Move() as move, str() as note):
            return move, note.encode(errors="replace")[:_NOTE_BYTES].decode(errors="ignore")
        case str() | (str(), _):
            raise TypeError(f"an answer is a move, not text; use decision.parse on {answer!r}")
    raise TypeError(
        f"an answer is one of decision.legal_moves, or (move, note) with a str note; got {answer!r}"
    )
