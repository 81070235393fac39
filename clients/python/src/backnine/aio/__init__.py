"""The client for asyncio. It has the blocking one's names and arguments, and any function
that you pass may be a coroutine function. Players, moves and errors are in `backnine`."""

from backnine.aio._arena import ArenaOptions
from backnine.aio._bot import BotOptions
from backnine.aio._client import Client, run_batch_bot, run_bot
from backnine.aio._connection import Connection
from backnine.aio._log import Log
from backnine.aio._match import Match
from backnine.aio._seat import HostedMatch, Seat

__all__ = [
    "ArenaOptions",
    "BotOptions",
    "Client",
    "Connection",
    "HostedMatch",
    "Log",
    "Match",
    "Seat",
    "run_batch_bot",
    "run_bot",
]
