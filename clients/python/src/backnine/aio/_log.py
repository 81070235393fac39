"""A match's log, on the server or in a file, and what the server can tell from it."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator
from pathlib import Path

from backnine import v1
from backnine.aio._connection import Connection
from backnine.errors import BacknineError

_FRAMES_PER_CALL = 1000


class Log:
    """Get one from `Match.log` or `Client.log`. A match yields its log once it is over;
    a practice match yields it to its host at any time."""

    def __init__(self, connection: Connection, source: v1.LogSource, token: str | None) -> None:
        self._connection = connection
        self.source = source
        self.token = token

    async def read(self) -> bytes:
        """The log file."""
        if self.source.HasField("file"):
            return self.source.file
        connection = self._connection
        request = v1.ExportLogRequest(match_id=self.source.match_id)
        backoff = connection.backoff()
        while True:
            pieces = connection.stream(connection.replays.ExportLog, request, token=self.token)
            try:
                return b"".join([piece.data async for piece in pieces])
            except BacknineError as error:
                await connection.pause(backoff, error)

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the log file. If it cannot be had, the path is left as it was."""
        Path(path).write_bytes(await self.read())  # noqa: ASYNC240

    async def verify(self) -> v1.VerifyLogResponse:
        """Has the server run every move through the rules again. Read `.valid`."""
        request = v1.VerifyLogRequest(log=self.source)
        method = self._connection.replays.VerifyLog
        return await self._connection.call(method, request, token=self.token, slow=True)

    async def review(self, seat: int | None = None) -> v1.ReviewMatchResponse:
        """What each decision cost, for one seat or for all."""
        request = v1.ReviewMatchRequest(log=self.source, seat=seat)
        method = self._connection.replays.ReviewMatch
        return await self._connection.call(method, request, token=self.token, slow=True)

    async def frames(
        self,
        from_seq: int = 1,
        count: int | None = None,
        *,
        seat: int | None = None,
        all_cards: bool = False,
    ) -> AsyncIterator[v1.Frame]:
        """Events with the table after each: as a spectator or a seat saw it, or all cards."""
        if all_cards and seat is not None:
            raise ValueError("pass seat or all_cards, not both")
        request = v1.GetFramesRequest(log=self.source, from_seq=from_seq)
        if all_cards:
            request.all_cards = True
        elif seat is not None:
            request.seat = seat
        method = self._connection.replays.GetFrames
        while count is None or count > 0:
            request.count = min(count or _FRAMES_PER_CALL, _FRAMES_PER_CALL)
            page = await self._connection.call(method, request, token=self.token, slow=True)
            for frame in page.frames:
                yield frame
            if not page.frames or page.frames[-1].event.seq >= page.last_seq:
                return
            request.from_seq = page.frames[-1].event.seq + 1
            count = None if count is None else count - len(page.frames)
