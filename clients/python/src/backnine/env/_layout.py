"""What observations and actions mean, as the engine describes them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from backnine import Client, moves, v1
from backnine._sources import Game, rules_source

# The fields with an entry for each seat, and those that name a seat, whose last case is none.
_PER_SEAT = (
    "grids",
    "face_down",
    "playing",
    "unknown",
    "strokes",
    "leads",
    "chosen",
    "knowers",
    "times_met",
)
_SEAT_OR_NONE = ("turn", "went_out", "dealer")


class Layout:
    """The arrays of one game at one size of table. It can be pickled beside a policy."""

    def __init__(self, message: v1.Layout) -> None:
        self._message = message
        self.version: int = message.version
        self.observation_size: int = message.observation_size
        self.fields: dict[str, v1.ObservationField] = {it.name: it for it in message.fields}
        """The parts of an observation, in order, each with its description and bounds."""
        self.actions: tuple[v1.Move, ...] = tuple(message.actions)
        """The move that each action stands for."""
        self._tables = [(_span(field), self._table(field)) for field in message.fields]
        self.feature_size: int = self.features(np.zeros(self.observation_size)).size

    @classmethod
    def of(cls, client: Client, game: Game, seats: int = 0) -> Layout:
        """Asks a server, with no environment. `seats` defaults to the fewest that can play."""
        return cls(get_layout(client, game, seats))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._message == other._message

    def __reduce__(self) -> tuple[Callable[[bytes], Layout], tuple[bytes]]:
        return _parse, (self._message.SerializeToString(),)

    def __deepcopy__(self, memo: object) -> Layout:
        return self

    def __repr__(self) -> str:
        return (
            f"<layout {self.version}: {self.observation_size} entries, {len(self.actions)} actions>"
        )

    def observation_space(self) -> spaces.Space[Any]:
        """The space of one observation."""
        fields = self.fields.values()
        sizes = [math.prod(field.shape) for field in fields]
        low = np.repeat([field.low for field in fields], sizes).astype(np.int8)
        high = np.repeat([field.high for field in fields], sizes).astype(np.int8)
        return spaces.Box(low, high, dtype=np.int8)

    def field(self, observations: ArrayLike, name: str) -> NDArray[np.int8]:
        """One part of one or many observations, in its own shape, with no copy."""
        if name not in self.fields:
            raise KeyError(f"there is no field {name!r}; fields: {', '.join(self.fields)}")
        rows, field = self._checked(observations), self.fields[name]
        return rows[..., _span(field)].reshape((*rows.shape[:-1], *field.shape))

    def pad(self, observations: ArrayLike) -> NDArray[np.int8]:
        """Observations of the same game at a smaller table, in this layout. The missing seats come
        last, with no cards, as seats that do not play."""
        rows, seats = np.asarray(observations, np.int8), self.fields["playing"].shape[0]
        each = {it.name: math.prod(it.shape[1:]) for it in self._message.fields}
        seat_size = sum(each.get(name, 0) for name in _PER_SEAT)
        missing, rest = divmod(self.observation_size - sum(rows.shape[-1:]), seat_size)
        if rest or not 0 <= missing <= seats - 2:
            raise ValueError(
                f"observations of shape {rows.shape} are not of this game at {seats} seats or fewer"
            )
        if not missing:
            return rows
        padded, start = np.zeros((*rows.shape[:-1], self.observation_size), np.int8), 0
        padded[..., _span(self.fields["grids"])] = self.fields["grids"].high
        for name, field in self.fields.items():
            size = math.prod(field.shape) - (missing * each[name] if name in _PER_SEAT else 0)
            part, start = rows[..., start : start + size], start + size
            if name in _SEAT_OR_NONE:
                part = np.where(part == seats - missing, seats, part)
            padded[..., field.offset : field.offset + size] = part
        return padded

    def features(self, observations: ArrayLike) -> NDArray[np.float32]:
        """One or many observations as inputs for a network, all from -1 to 1.

        A category becomes one-hot, a card one-hot and its value, and a number is scaled. Last come
        the observer's slots that equal the pile's top card, and those that equal the held one.
        """
        rows = self._checked(observations)
        entries = rows.view(np.uint8)
        parts = [table.take(entries[..., span], axis=0) for span, table in self._tables]
        own = self.field(rows, "grids")[..., 0, :, :]
        for name in ("pile_top", "held"):
            card = self.field(rows, name)[..., None, None]
            parts.append((own == card) & (card < len(self._message.card_values)))
        flat = [part.reshape((*rows.shape[:-1], part.shape[-2] * part.shape[-1])) for part in parts]
        return np.concatenate(flat, axis=-1, dtype=np.float32)

    def _checked(self, observations: ArrayLike) -> NDArray[np.int8]:
        rows = np.asarray(observations, np.int8)
        if rows.shape[-1:] != (self.observation_size,):
            raise ValueError(
                f"an observation has {self.observation_size} entries in this layout, and these "
                f"have shape {rows.shape}; are they of another game or number of seats?"
            )
        return rows

    def _table(self, field: v1.ObservationField) -> NDArray[Any]:
        """The features of an entry, for each value of its byte."""
        entry = np.arange(256, dtype=np.uint8).view(np.int8)[:, None]
        if field.encoding == v1.ENCODING_NUMBER:
            return np.asarray(entry / max(-field.low, field.high, 1), np.float32)
        table: NDArray[Any] = (entry == np.arange(field.high + 1)).astype(np.float32)
        if field.encoding == v1.ENCODING_CARD:
            values = np.array(self._message.card_values, np.float32)
            column = np.zeros((256, 1), np.float32)
            column[: len(values), 0] = values / max(np.abs(values).max(), 1)
            table = np.hstack([table, column])
        return table


def get_layout(client: Client, game: Game, seats: int) -> v1.Layout:
    method = v1.EnvServiceStub(client.connection.channel).GetLayout
    request = v1.GetLayoutRequest(rules=rules_source(game), seats=seats)
    return client.connection.call(method, request).layout


def render(layout: Layout, rules: v1.Rules, observation: ArrayLike, mask: ArrayLike) -> str:
    """An observation for people: the observer's grid first, then the others in playing order, and
    any legal actions."""
    names = np.array([*(kind.name for kind in rules.cards), "?", "_"])
    lines = [
        f"{f'left +{step}' if step else 'you'}: {' / '.join(' '.join(row) for row in grid)}"
        for step, grid in enumerate(names[layout.field(observation, "grids")])
    ]
    pile, held = (names[layout.field(observation, name)] for name in ("pile_top", "held"))
    lines.append(f"pile: {pile}  held: {held}")
    for action in np.flatnonzero(mask).tolist():
        lines.append(f"action {action}: {moves.text(layout.actions[action])}")
    return "\n".join(lines)


def _span(field: v1.ObservationField) -> slice:
    return slice(field.offset, field.offset + math.prod(field.shape))


def _parse(data: bytes) -> Layout:
    return Layout(v1.Layout.FromString(data))
