"""Play, watch and write bots for Golf card games on a Backnine server.

Start with `Client` or `run_bot`. `backnine.aio` has the same for asyncio.
"""

from backnine import errors, moves, v1
from backnine._decision import Answer, Decision
from backnine._local_arena import arena
from backnine._players import bot, open_seat, reserved
from backnine._server import PrivateServer
from backnine.errors import BacknineError
from backnine.gen.blocking._arena import ArenaOptions
from backnine.gen.blocking._bot import BotOptions
from backnine.gen.blocking._client import Client, run_batch_bot, run_bot
from backnine.gen.blocking._connection import Connection
from backnine.gen.blocking._log import Log
from backnine.gen.blocking._match import Match
from backnine.gen.blocking._seat import HostedMatch, Seat

__all__ = [
    "Answer",
    "ArenaOptions",
    "BacknineError",
    "BotOptions",
    "Client",
    "Connection",
    "Decision",
    "HostedMatch",
    "Log",
    "Match",
    "PrivateServer",
    "Seat",
    "arena",
    "bot",
    "errors",
    "moves",
    "open_seat",
    "reserved",
    "run_batch_bot",
    "run_bot",
    "v1",
]
