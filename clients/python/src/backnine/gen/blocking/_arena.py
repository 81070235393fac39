# Written by clients/python/generate. Do not edit.
# Its source is aio/_arena.py.
"""An arena that a server runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypedDict

from backnine import _retry, v1
from backnine._blocking_transport import Returned, resolve
from backnine._sources import Game, rules_source

from ._connection import Connection


class ArenaOptions(TypedDict, total=False):
    """The keyword arguments of `arena` and `run_arena`; docs/arena.md explains them."""

    matches: int
    """The matches to play. Default: 1,000, or with `until_significant` at most 1,000,000."""
    seed: int
    """Fixes every deal. Every remote bot must be this key's."""
    holes: int
    seats: int
    gauntlet: bool
    until_significant: bool
    margin: float
    fresh_deals: bool
    remove_luck: bool
    clock: v1.Clock
    concurrency: int
    logs: str | os.PathLike[str]
    """A folder to write each match's log into."""
    on_update: Callable[[v1.ArenaReport], Returned[object]]
    """Called with the results so far, a few times a second."""


def run_arena(
    connection: Connection,
    game: Game,
    bots: Sequence[str] | Mapping[str, str],
    options: ArenaOptions,
) -> v1.ArenaReport:
    if unknown := options.keys() - ArenaOptions.__annotations__.keys():
        known = ", ".join(ArenaOptions.__annotations__)
        raise TypeError(f"an arena has no option {min(unknown)!r}; options: {known}")
    if isinstance(bots, str):
        raise TypeError(f"bots is a list of names, such as {bots.split(',')!r}")
    folder, on_update = options.get("logs"), options.get("on_update")
    request = v1.RunArenaRequest(
        rules=rules_source(game),
        bots=bots.values() if isinstance(bots, Mapping) else bots,
        names=bots.keys() if isinstance(bots, Mapping) else (),
        matches=options.get("matches", 1_000_000 if options.get("until_significant") else 1000),
        seed=options.get("seed"),
        holes=options.get("holes"),
        seats=options.get("seats", 0),
        gauntlet=options.get("gauntlet", False),
        until_significant=options.get("until_significant", False),
        margin=options.get("margin", 0),
        fresh_deals=options.get("fresh_deals", False),
        remove_luck=options.get("remove_luck"),
        clock=options.get("clock"),
        concurrency=options.get("concurrency", 0),
        logs=folder is not None,
    )
    save = _log_writer(folder, request.matches)
    # A lost stream is not retried: the server has dropped the arena with it.
    with closing(connection.stream(connection.arenas.RunArena, request)) as updates:
        for update in updates:
            save(update.logs)
            if on_update:
                resolve(on_update(update.report))
            if update.ended:
                return update.report
    raise _retry.dropped("the stream ended before the arena")


def _log_writer(
    folder: str | os.PathLike[str] | None, matches: int
) -> Callable[[Sequence[v1.ArenaLog]], None]:
    path, digits = Path(folder or ""), max(len(str(matches)), 4)
    if folder is not None:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.glob("match-*.jsonl")):
            raise FileExistsError(f"{path} holds another arena's logs; remove them or name another")

    def save(logs: Sequence[v1.ArenaLog]) -> None:
        for log in logs:
            (path / f"match-{log.number:0{digits}}.jsonl").write_bytes(log.file)

    return save
