"""A seat's watch and moves on one `PlayMatches` stream: see docs/protocol.md#one-stream."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing, suppress

from backnine import _retry, v1
from backnine._aio_transport import Lock
from backnine.errors import BacknineError

from ._connection import Connection, Duplex

Stream = Duplex[v1.PlayMatchesRequest, v1.PlayMatchesResponse]

_WATCH_ID = 0


class SeatStream:
    """One attempt at a watch. It has no reader of its own: whoever waits for an answer holds the
    lock and reads, and a move keeps the updates that it meets for the watch."""

    def __init__(self, connection: Connection, token: str | None) -> None:
        self.token = token
        self._connection = connection
        # Set from the first update until the stream is closed.
        self._stream: Stream | None = None
        self._lock = Lock()
        self._backlog: deque[v1.PlayMatchesResponse] = deque()
        self._last_id = _WATCH_ID
        self._broken: BacknineError | None = None

    async def watch(
        self, request: v1.WatchMatchRequest
    ) -> AsyncGenerator[v1.WatchMatchResponse, None]:
        """Updates from the stream if it gives a first one in time, or else from `WatchMatch`."""
        connection = self._connection
        if time.monotonic() >= connection._calls_until:
            stream = connection._open(connection.matches.PlayMatches, self.token, request)
            with closing(stream):
                stream.send(v1.PlayMatchesRequest(call_id=_WATCH_ID, watch=request))
                if update := await self._first_update(stream):
                    self._stream = stream
                    try:
                        while not update.ended:
                            yield update
                            update = await self._next_update(stream)
                    finally:
                        self._stream = None
                    await self._finish(stream)
                    yield update
                    return
        updates = connection.stream(connection.matches.WatchMatch, request, token=self.token)
        async with aclosing(updates):
            async for update in updates:
                yield update

    async def move(self, request: v1.SubmitMoveRequest) -> v1.SubmitMoveResponse | None:
        """None if the stream is busy or gives no answer. The move must then go as a call."""
        stream = self._stream
        if stream is None or not self._lock.try_acquire():
            return None
        try:
            if self._broken:
                return None
            self._last_id += 1
            stream.send(v1.PlayMatchesRequest(call_id=self._last_id, move=request))
            deadline = time.monotonic() + _retry.SILENCE_SECONDS
            while (answer := await self._read(stream)) and answer.call_id != self._last_id:
                if time.monotonic() > deadline:
                    self._break(stream, "a move got no answer")
        finally:
            self._lock.release()
        if answer and answer.HasField("failure"):
            raise _retry.translate_failure(answer.failure)
        return answer.moved if answer else None

    async def _first_update(self, stream: Stream) -> v1.WatchMatchResponse | None:
        start, answer = time.monotonic(), None
        with suppress(BacknineError):
            answer = await stream.read(_retry.FIRST_UPDATE_SECONDS)
        if answer and answer.HasField("update"):
            self._connection._calls_until = 0
            return answer.update
        # A refusal is quick, so only silence is worth remembering.
        if time.monotonic() - start > 0.9 * _retry.FIRST_UPDATE_SECONDS:
            self._connection._calls_until = time.monotonic() + _retry.CALLS_ONLY_SECONDS
        return None

    async def _next_update(self, stream: Stream) -> v1.WatchMatchResponse:
        await self._lock.acquire()
        try:
            while not self._backlog:
                if self._broken:
                    raise self._broken
                await self._read(stream)
            answer = self._backlog.popleft()
        finally:
            self._lock.release()
        if answer.HasField("failure"):
            raise _retry.translate_failure(answer.failure)
        return answer.update

    async def _read(self, stream: Stream) -> v1.PlayMatchesResponse | None:
        """The next answer, which is also kept if it is the watch's. None once it is broken."""
        if self._broken:
            return None
        try:
            answer = await stream.read()
        except BacknineError as error:
            self._break(stream, str(error))
            return None
        if answer is None:
            self._break(stream, "the stream ended before the match")
        elif answer.call_id == _WATCH_ID:
            self._backlog.append(answer)
        return answer

    def _break(self, stream: Stream, cause: str) -> None:
        """Whatever ends a whole stream is retried: it says nothing about the calls on it."""
        self._broken = _retry.dropped(cause)
        stream.close()

    async def _finish(self, stream: Stream) -> None:
        """Lets the server end the stream, which it would otherwise count as cancelled."""
        if self._lock.try_acquire():
            stream._requests.put(None)
            with suppress(BacknineError):
                await stream.read(_retry.FIRST_UPDATE_SECONDS)
