"""An arena among plain functions, on a private server."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from backnine import v1
from backnine._server import PrivateServer
from backnine._sources import Game
from backnine.errors import BacknineError
from backnine.gen.blocking._arena import ArenaOptions
from backnine.gen.blocking._bot import Bot, BotOptions, Strategy
from backnine.gen.blocking._client import Client

if TYPE_CHECKING:
    from typing_extensions import Unpack


def arena(
    game: Game,
    bots: Sequence[Strategy | str] | Mapping[str, Strategy | str],
    *,
    include_text: bool = False,
    observations: bool = False,
    **options: Unpack[ArenaOptions],
) -> v1.ArenaReport:
    """Plays functions and built-in bots against each other, and returns the results.

    A mapping's keys name the bots. Each function is called on a thread of its own, and its
    exception is raised here. `include_text` and `observations` are as for `run_bot`.
    """
    if isinstance(bots, str):
        raise TypeError(f"bots is a list, such as {bots.split(',')!r}")
    named = dict(bots) if isinstance(bots, Mapping) else _named(bots)
    with (
        PrivateServer() as server,
        ThreadPoolExecutor(max(len(named), 1)) as threads,
        Client(server.address, key=secrets.token_urlsafe(24), retry_for=0) as client,
    ):
        runs: list[Future[None]] = []

        def seat(bot: Strategy | str) -> str:
            if isinstance(bot, str):
                return bot
            name, ready = f"function-{len(runs)}", threading.Event()
            extras = BotOptions(
                # Its author chose this game for it, so it claims whatever moves the game has.
                moves=["pass", "choose"],
                include_text=include_text,
                observations=observations,
                on_ready=ready.set,
            )
            runs.append(threads.submit(Bot(client.connection, name, extras).run, bot))
            # A function that fails takes the arena with it.
            runs[-1].add_done_callback(lambda _: client.close())
            runs[-1].add_done_callback(lambda _: ready.set())
            ready.wait()
            return name

        try:
            return client.run_arena(game, {name: seat(it) for name, it in named.items()}, **options)
        except BacknineError:
            for run in runs:
                if run.done() and (failure := run.exception()):
                    raise failure from None
            raise


def _named(bots: Sequence[Strategy | str]) -> dict[str, Strategy | str]:
    """Each under its own name, with a number added to one that is taken."""
    named: dict[str, Strategy | str] = {}
    for number, bot in enumerate(bots, 1):
        name = bot if isinstance(bot, str) else getattr(bot, "__name__", type(bot).__name__)
        named[f"{name}#{number}" if name in named else name] = bot
    return named
