"""Logs as training data."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backnine import v1
from backnine.env._layout import Layout


@dataclass(frozen=True, eq=False)
class Dataset:
    """Decisions from logs, a row each, with the arrays that an environment would have given."""

    observations: NDArray[np.int8]
    """[decisions, observation_size]: what the seat knew."""
    action_masks: NDArray[np.bool_]
    """[decisions, actions]: its legal actions."""
    actions: NDArray[np.uint8]
    """[decisions]: the action that it took."""
    action_costs: NDArray[np.float32]
    """With `costs`, [decisions, actions]: as a teacher gives them; else it has no rows."""
    leads: NDArray[np.float32]
    """[decisions]: the seat's lead in that hole; NaN if it did not finish the hole."""
    seats: NDArray[np.uint8]
    """[decisions]: the seat."""
    logs: NDArray[np.intp]
    """[decisions]: the index in `paths` of its log."""
    events: NDArray[np.uint32]
    """[decisions]: the number of its move's event."""
    paths: tuple[Path, ...]
    layout: Layout

    def __len__(self) -> int:
        return len(self.actions)


def read_logs(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    player: str | None = None,
    costs: bool = False,
    pad_to: int | None = None,
) -> Dataset:
    """Every decision in these logs, or folders of logs, or only those of the named `player`.

    Moves that the clock made are left out, as are those that a fork inherited. The logs must have
    one layout, after padding to `pad_to` seats. It needs the engine, and uses every core.
    """
    from backnine.engine import State, _decisions
    from backnine.env import _local

    def layout_of(path: Path, message: bytes) -> Layout:
        if pad_to is None:
            return Layout(v1.Layout.FromString(message))
        return Layout(_local.layout(State.from_log(path, 0).rules, pad_to))

    def read(path: Path) -> tuple[bytes, dict[str, NDArray[Any]]]:
        try:
            return _decisions(path, player, costs)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    files = _files([paths] if isinstance(paths, str | os.PathLike) else paths)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        messages, parts = zip(*threads.map(read, files), strict=True)
    layout, sizes = layout_of(files[0], messages[0]), {}
    for path, message, part in zip(files, messages, parts, strict=True):
        if message not in sizes:
            if layout_of(path, message) != layout:
                raise ValueError(
                    f"{path} has another layout than {files[0]}; "
                    "read one game at a time, and give pad_to if the tables differ in size"
                )
            sizes[message] = v1.Layout.FromString(message).observation_size
        part["observations"] = layout.pad(part["observations"].reshape(-1, sizes[message]))
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if player is not None and not joined["actions"].size:
        raise ValueError(f"no player called {player!r} made a move in these logs")
    for name in ("action_masks", "action_costs"):
        joined[name] = joined[name].reshape(-1, len(layout.actions))
    logs = np.repeat(np.arange(len(files)), [len(part["actions"]) for part in parts])
    return Dataset(**joined, logs=logs, paths=files, layout=layout)


def _files(paths: Iterable[str | os.PathLike[str]]) -> tuple[Path, ...]:
    files: list[Path] = []
    for path in map(Path, paths):
        found = sorted(filter(_is_log, path.iterdir())) if path.is_dir() else [path]
        if not found:
            raise ValueError(f"{path} has no .jsonl or .jsonl.gz file")
        files += found
    if not files:
        raise ValueError("there are no logs to read")
    return tuple(files)


def _is_log(path: Path) -> bool:
    return not path.name.startswith(".") and path.name.lower().endswith((".jsonl", ".jsonl.gz"))
