# Written by clients/python/generate. Do not edit.
# Its source is aio/_log.py.
"""A match's log, on the server or in a file, and what the server can tell from it."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from backnine import v1
from backnine._players import checked
from backnine._sources import log_bytes
from backnine.errors import BacknineError

from ._connection import Connection

if TYPE_CHECKING:
    from ._seat import HostedMatch

_FRAMES_PER_CALL = 1000


class Log:
    """Get one from `Match.log` or `Client.log`. A match yields its log once it is over;
    a practice match yields it to its host at any time."""

    def __init__(self, connection: Connection, source: v1.LogSource, token: str | None) -> None:
        self._connection = connection
        self._source = source
        self._token = token

    def export(self) -> bytes:
        """The log file."""
        if self._source.HasField("file"):
            return self._source.file
        connection = self._connection
        request = v1.ExportLogRequest(match_id=self._source.match_id)
        backoff = connection.backoff()
        while True:
            pieces = connection.stream(connection.replays.ExportLog, request, token=self._token)
            try:
                return b"".join([piece.data for piece in pieces])
            except BacknineError as error:
                connection.pause(backoff, error)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the log file. If it cannot be had, the path is left as it was."""
        Path(path).write_bytes(self.export())  # noqa: ASYNC240

    def verify(self) -> v1.VerifyLogResponse:
        """Has the server run every move through the rules again. Read `.valid`."""
        request = v1.VerifyLogRequest(log=self._source)
        method = self._connection.replays.VerifyLog
        return self._connection.call(method, request, token=self._token, slow=True)

    def review(self, seat: int | None = None) -> v1.ReviewMatchResponse:
        """What each decision cost, for one seat or for all."""
        request = v1.ReviewMatchRequest(log=self._source, seat=seat)
        method = self._connection.replays.ReviewMatch
        return self._connection.call(method, request, token=self._token, slow=True)

    def frames(
        self,
        from_seq: int = 1,
        count: int | None = None,
        *,
        seat: int | None = None,
        all_cards: bool = False,
        include_text: bool = False,
    ) -> Iterator[v1.Frame]:
        """Events with the table after each: as a spectator or a seat saw it, or all cards."""
        if all_cards and seat is not None:
            raise ValueError("pass seat or all_cards, not both")
        request = v1.GetFramesRequest(
            log=self._source, from_seq=from_seq, include_text=include_text
        )
        if all_cards:
            request.all_cards = True
        elif seat is not None:
            request.seat = seat
        method = self._connection.replays.GetFrames
        while count is None or count > 0:
            request.count = min(count or _FRAMES_PER_CALL, _FRAMES_PER_CALL)
            page = self._connection.call(method, request, token=self._token, slow=True)
            for frame in page.frames:
                yield frame
            if not page.frames or page.frames[-1].event.seq >= page.last_seq:
                return
            request.from_seq = page.frames[-1].event.seq + 1
            count = None if count is None else count - len(page.frames)

    def fork(
        self,
        seq: int,
        players: Iterable[v1.Player],
        *,
        redeal_for: int | None = None,
        seed: int | None = None,
        clock: v1.Clock | None = None,
        listed: bool = False,
    ) -> HostedMatch:
        """Starts a practice match from event `seq`. With `redeal_for`, all that that seat had
        not seen is dealt again."""
        # A match has a log and a log makes matches, so one of the two imports must wait.
        from ._seat import HostedMatch

        connection, source = self._connection, self._source
        # One call has one bearer: the key must create, so the token fetches the log first.
        if self._token and connection.key:
            source = v1.LogSource(file=log_bytes(self.export()))
        request = v1.ForkMatchRequest(
            request_id=secrets.token_urlsafe(24),
            log=source,
            seq=seq,
            players=checked(players),
            redeal_for=redeal_for,
            seed=seed,
            clock=clock,
            listed=listed,
        )
        method, token = connection.replays.ForkMatch, connection.key or self._token
        forked = connection.call(method, request, token=token, slow=True)
        return HostedMatch(connection, forked.tickets)
