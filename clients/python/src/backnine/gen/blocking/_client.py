# Written by clients/python/generate. Do not edit.
# Its source is aio/_client.py.
"""The way in: games, matches, logs and bots on one server."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from backnine import v1
from backnine._players import checked
from backnine._sources import Game, LogFile, log_bytes, rules_source

from ._arena import ArenaOptions, run_arena
from ._bot import BatchStrategy, Bot, BotOptions, Strategy
from ._connection import Connection
from ._log import Log
from ._match import Match
from ._seat import HostedMatch, Seat, join

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Shorter than the silence after which a call is taken for lost.
_FEED_WAIT_MS = 30_000


class Client:
    """A server's client. It dials when first needed; close it, or use it as a context manager.

    `server` is `http://host:port`, `https://host:port` or `host:port`; the default is
    `$BACKNINE_SERVER`, or else `127.0.0.1:50051`. `key` is an API key; the default is
    `$BACKNINE_KEY`. `ca_file` is a PEM file to trust in place of the public authorities.
    `retry_for` is the seconds of outage after which a call or a stream gives up.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        key: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        retry_for: float = 60,
    ) -> None:
        self.connection = Connection(server, key, ca_file, retry_for)
        self._bots: set[Bot] = set()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up. Running bots return, and other calls fail."""
        self.connection.close()

    def list_games(self) -> Iterator[v1.Rules]:
        """The server's games."""
        method = self.connection.games.ListGames
        return self.connection.pages(method, v1.ListGamesRequest(), lambda page: page.games)

    def get_rules(self, game: Game) -> v1.GetRulesResponse:
        """A game's whole `rules`, and a `sheet` for people. This also checks house rules."""
        request = v1.GetRulesRequest(rules=rules_source(game))
        return self.connection.call(self.connection.games.GetRules, request)

    def score_hand(self, game: Game, hand: str) -> v1.ScoreHandResponse:
        """The `score` and `explanation` of a hand such as "7 7 3 12 / 7 7 3 0"."""
        request = v1.ScoreHandRequest(rules=rules_source(game), hand=hand)
        return self.connection.call(self.connection.games.ScoreHand, request)

    def create_match(
        self,
        game: Game,
        players: Iterable[v1.Player],
        *,
        holes: int | None = None,
        clock: v1.Clock | None = None,
        practice: v1.Practice | None = None,
        listed: bool = False,
        ephemeral: bool = False,
        await_nonces: bool = False,
        labels: Mapping[str, str] | None = None,
        managed: bool = False,
        timeout_bot: str = "",
        shared_controls: bool = False,
        request_id: str | None = None,
    ) -> HostedMatch:
        """Creates a match, with a `reserved()`, `open_seat()` or `bot()` for each seat.

        With `await_nonces` it starts only once reserved seats and remote bots have joined,
        so that each can prove the deals fair. Give a `request_id` of your own to repeat the call
        safely after your program restarts.
        """
        request = v1.CreateMatchRequest(
            request_id=request_id or secrets.token_urlsafe(24),
            rules=rules_source(game),
            players=checked(players),
            holes=holes,
            clock=clock,
            practice=practice,
            listed=listed,
            ephemeral=ephemeral,
            await_nonces=await_nonces,
            labels=labels,
            managed=managed,
            timeout_bot=timeout_bot,
            shared_controls=shared_controls,
        )
        created = self.connection.call(self.connection.matches.CreateMatch, request)
        return HostedMatch(self.connection, created.tickets)

    def join(
        self,
        match_id: str,
        token: str | None = None,
        *,
        name: str = "",
        seat: int | None = None,
        commitment: bytes | None = None,
        user_id: str = "",
    ) -> Seat:
        """With a seat's token, takes that seat or comes back to it; otherwise takes an open one.

        A seat that the match awaits adds a random nonce to the deals. The deals are checked
        against `commitment`, if the host gave you one, or else against the one shown now.
        """
        return join(self.match(match_id, token), name, seat, commitment, user_id)

    def join_or_create(
        self,
        game: Game,
        players: Iterable[v1.Player],
        *,
        pool: str = "",
        name: str = "",
        user_id: str = "",
        template: v1.CreateMatchRequest | None = None,
        request_id: str | None = None,
    ) -> Seat:
        """Takes an open seat among strangers who asked for the same match in the same `pool`.
        `template` holds the match's other settings, such as its holes and clock."""
        request = v1.JoinOrCreateRequest(
            request_id=request_id or secrets.token_urlsafe(24),
            pool=pool,
            template=template,
            name=name,
            user_id=user_id,
        )
        request.template.rules.CopyFrom(rules_source(game))
        del request.template.players[:]
        request.template.players.extend(checked(players))
        seated = self.connection.call(self.connection.matches.JoinOrCreate, request)
        return self.join(seated.match_id, seated.seat_token)

    def match(self, match_id: str, token: str | None = None) -> Match:
        """A match to watch or manage. A listed one, or one of this key's, needs no token."""
        return Match(self.connection, match_id, token)

    def list_matches(
        self,
        *,
        state: v1.MatchState.ValueType = v1.MATCH_STATE_UNSPECIFIED,
        game: str = "",
        user_id: str = "",
        to_move: bool = False,
        labels: Mapping[str, str] | None = None,
        ended_after: datetime | None = None,
    ) -> Iterator[v1.Match]:
        """The listed matches and this key's own, newest first. docs/lists.md has the filters."""
        request = v1.ListMatchesRequest(
            state=state, game=game, user_id=user_id, to_move=to_move, labels=labels
        )
        if ended_after:
            request.ended_after.FromDatetime(ended_after.astimezone())
        method = self.connection.matches.ListMatches
        return self.connection.pages(method, request, lambda page: page.matches)

    def changes(
        self, cursor: str = "", *, follow: bool = True
    ) -> Iterator[v1.ListChangesResponse]:
        """The account's feed, in pages of changed `matches` and `deleted_ids`. Save a page's
        `cursor` to go on from there. It waits for more for ever, unless `follow` is false."""
        request = v1.ListChangesRequest(cursor=cursor, wait_ms=_FEED_WAIT_MS if follow else 0)
        while True:
            page = self.connection.call(self.connection.matches.ListChanges, request)
            request.cursor = page.cursor
            if page.matches or page.deleted_ids:
                yield page
            elif not follow:
                return

    def advance_clock(self, ms: int) -> None:
        """Moves the clock of a server that has `--test-clock`. Due timeouts happen at once."""
        request = v1.AdvanceClockRequest(request_id=secrets.token_urlsafe(16), ms=ms)
        self.connection.call(self.connection.matches.AdvanceClock, request)

    def log(self, file: LogFile) -> Log:
        """A log file, to verify, review, step through or fork."""
        return Log(self.connection, v1.LogSource(file=log_bytes(file)), None)

    def import_log(self, file: LogFile, *, listed: bool = False) -> HostedMatch:
        """Stores a finished match under a new id."""
        request = v1.ImportLogRequest(
            request_id=secrets.token_urlsafe(24), file=log_bytes(file), listed=listed
        )
        stored = self.connection.call(self.connection.replays.ImportLog, request, slow=True)
        return HostedMatch(self.connection, stored.tickets)

    def list_bots(self) -> Iterator[v1.Bot]:
        """The bots that can be seated."""
        method = self.connection.bots.ListBots
        return self.connection.pages(method, v1.ListBotsRequest(), lambda page: page.bots)

    def run_bot(self, choose: Strategy, name: str, **options: Unpack[BotOptions]) -> None:
        """Plays every seat given to `name`, until the client is closed or has drained. An
        exception in `choose` ends the run, and is raised here. `$BACKNINE_BOT_NAME` overrides the
        name. On the main thread, Ctrl-C drains, and a second one quits."""
        with self._bot(name, options) as bot:
            bot.run(choose)

    def run_batch_bot(
        self, choose: BatchStrategy, name: str, **options: Unpack[BotOptions]
    ) -> None:
        """Like `run_bot`, but `choose` takes a list of decisions, and answers each in order."""
        with self._bot(name, options) as bot:
            bot.run_batches(choose)

    def drain(self) -> None:
        """Has the client's bots take no more matches. Each returns when its own are over."""
        for bot in list(self._bots):
            bot.drain()

    def run_arena(
        self, game: Game, bots: Sequence[str] | Mapping[str, str], **options: Unpack[ArenaOptions]
    ) -> v1.ArenaReport:
        """Plays built-in and connected bots against each other. A mapping's keys rename them."""
        return run_arena(self.connection, game, bots, options)

    @contextmanager
    def _bot(self, name: str, options: BotOptions) -> Iterator[Bot]:
        bot = Bot(self.connection, os.environ.get("BACKNINE_BOT_NAME") or name, options)
        self._bots.add(bot)
        try:
            yield bot
        finally:
            self._bots.remove(bot)


def run_bot(choose: Strategy, name: str, **options: Unpack[BotOptions]) -> None:
    """`Client.run_bot`, on the server that the environment names."""
    with Client() as client:
        client.run_bot(choose, name, **options)


def run_batch_bot(choose: BatchStrategy, name: str, **options: Unpack[BotOptions]) -> None:
    """`Client.run_batch_bot`, on the server that the environment names."""
    with Client() as client:
        client.run_batch_bot(choose, name, **options)
