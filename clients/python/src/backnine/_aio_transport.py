"""What the asyncio client does differently from the blocking one in _blocking_transport.py."""

from __future__ import annotations

import asyncio
import inspect
from asyncio import sleep
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import grpc
from grpc import aio as grpc_api

from backnine import _retry
from backnine.errors import BacknineError

__all__ = ["Reader", "RequestQueue", "Returned", "each", "grpc_api", "resolve", "sleep"]

T = TypeVar("T")
U = TypeVar("U")

Returned: TypeAlias = T | Awaitable[T]
"""What a user's function may return for a T: it may be a coroutine function."""


async def resolve(value: Returned[T]) -> T:
    return await value if inspect.isawaitable(value) else value


async def each(
    function: Callable[[T], Returned[U]], items: Sequence[T]
) -> AsyncGenerator[list[tuple[T, U]], None]:
    """Items with their results, in groups as they are ready. Coroutines run side by side."""
    done: list[tuple[T, U]] = []
    running: dict[asyncio.Future[U], T] = {}
    try:
        for item in items:
            result = function(item)
            if inspect.isawaitable(result):
                running[asyncio.ensure_future(result)] = item
            else:
                done.append((item, result))
        if done:
            yield done
        while running:
            ready, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            yield [(running.pop(task), task.result()) for task in ready]
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


class RequestQueue(Generic[T]):
    """The requests of a stream."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[T | None] = asyncio.Queue()

    def put(self, request: T | None) -> None:
        """Sends a request, or with None ends the requests."""
        self._queue.put_nowait(request)

    async def drain(self) -> AsyncIterator[T]:
        while (request := await self._queue.get()) is not None:
            yield request


class Reader(Generic[T]):
    """The responses of a stream."""

    def __init__(self, call: Any) -> None:
        self._call = call
        self._reading: asyncio.Future[T | BacknineError | None] | None = None

    async def read(self) -> T | None:
        """The next response, or None at the end."""
        reading = await self._wait(_retry.SILENCE_SECONDS)
        if not reading.done():
            raise _retry.silence()
        self._reading = None
        if isinstance(response := reading.result(), BacknineError):
            raise response
        return response

    async def poll(self, seconds: float) -> T | None:
        """The next response, if it comes that soon. A failure or the end is left for `read`."""
        reading = await self._wait(seconds)
        response = reading.result() if reading.done() else None
        if response is None or isinstance(response, BacknineError):
            return None
        self._reading = None
        return response

    async def _wait(self, seconds: float) -> asyncio.Future[T | BacknineError | None]:
        reading = self._reading = self._reading or asyncio.ensure_future(self._next())
        await asyncio.wait([reading], timeout=seconds)
        return reading

    async def _next(self) -> T | BacknineError | None:
        try:
            response: T = await self._call.read()
        except grpc.RpcError as failure:
            return _retry.translate(failure)
        except asyncio.CancelledError:
            # gRPC raises this when the channel is closed. The caller runs in another task,
            # so its own cancellation is not swallowed here.
            return _retry.dropped("the stream was cancelled")
        return None if response is grpc.aio.EOF else response

    def close(self) -> None:
        self._call.cancel()
