"""Rules and logs, from the forms in which people have them to the protocol's."""

from __future__ import annotations

import gzip
import os
from pathlib import Path
from typing import TypeAlias

from backnine import v1

Game: TypeAlias = str | os.PathLike[str] | v1.Rules | v1.RulesSource
"""A game's name, the path of a TOML rules file, or rules."""

LogFile: TypeAlias = str | os.PathLike[str] | bytes
"""The path or the bytes of a log, plain or gzipped."""


def rules_source(game: Game) -> v1.RulesSource:
    if isinstance(game, v1.RulesSource):
        return game
    if isinstance(game, v1.Rules):
        return v1.RulesSource(rules=game)
    if isinstance(game, str) and not game.lower().endswith(".toml"):
        return v1.RulesSource(game=game)
    return v1.RulesSource(toml=Path(game).read_text(encoding="utf-8-sig"))


def log_bytes(file: LogFile) -> bytes:
    data = file if isinstance(file, bytes) else Path(file).read_bytes()
    # A long match's log only fits in one message when it is packed.
    if len(data) > 1 << 20 and not data.startswith(b"\x1f\x8b"):
        return gzip.compress(data, compresslevel=1, mtime=0)
    return data
