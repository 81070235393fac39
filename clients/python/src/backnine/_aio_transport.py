"""What the asyncio client does differently from the blocking one in _blocking_transport.py."""

from __future__ import annotations

import asyncio
import inspect
import sys
import time
from asyncio import sleep
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

import grpc
from grpc import aio as grpc_api

from backnine import _retry
from backnine.errors import BacknineError

__all__ = [
    "Lock",
    "Reader",
    "RequestQueue",
    "Returned",
    "Workers",
    "from_any_thread",
    "grpc_api",
    "resolve",
    "sleep",
]

T = TypeVar("T")
U = TypeVar("U")

Returned: TypeAlias = T | Awaitable[T]
"""What a user's function may return for a T: it may be a coroutine function."""


async def resolve(value: Returned[T]) -> T:
    return await value if inspect.isawaitable(value) else value


def from_any_thread(function: Callable[[], None]) -> Callable[[], None]:
    """The function in a form that another thread or a signal handler may call."""
    loop = asyncio.get_running_loop()

    def call() -> None:
        loop.call_soon_threadsafe(function)

    return call


class Lock:
    """A lock that can be tried without waiting, which asyncio's own cannot."""

    def __init__(self) -> None:
        self._free = asyncio.Event()
        self._free.set()

    def try_acquire(self) -> bool:
        free = self._free.is_set()
        self._free.clear()
        return free

    async def acquire(self) -> None:
        while not self.try_acquire():
            await self._free.wait()

    def release(self) -> None:
        self._free.set()


class Workers(Generic[T, U]):
    """Calls a function on items. Coroutines run side by side while their starter goes on, and an
    exception in one ends the `async with` block."""

    def __init__(self, function: Callable[[T], Returned[U]], key: Callable[[T], Hashable]) -> None:
        self._function, self._key = function, key
        self._running: dict[Hashable, asyncio.Future[U]] = {}
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Workers[T, U]:
        self._owner: Any = asyncio.current_task()
        return self

    async def __aexit__(self, *exception: object) -> None:
        tasks, self._running = self._running.values(), {}
        for task in tasks:
            task.cancel()
        if self._failure and sys.version_info >= (3, 11):
            self._owner.uncancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._failure:
            raise self._failure from self._failure.__cause__

    def start(self, items: Sequence[T], deliver: Callable[[list[tuple[T, U]]], None]) -> None:
        """Delivers items with their results, in groups as they are ready. An item cancels the
        work on any earlier one with its key."""
        done: list[tuple[T, U]] = []

        def flush() -> None:
            ready, done[:] = done[:], []
            if ready:
                deliver(ready)

        def finish(item: T, task: asyncio.Future[U]) -> None:
            if task.cancelled():
                return
            failure = task.exception()
            if self._running.get(self._key(item)) is task:
                del self._running[self._key(item)]
                if failure:
                    self._fail(failure)
                else:
                    done.append((item, task.result()))
                    task.get_loop().call_soon(flush_later)

        def flush_later() -> None:
            try:
                flush()
            except Exception as failure:
                self._fail(failure)

        for item in items:
            if self._running:
                self.cancel(self._key(item))
            result = self._function(item)
            if inspect.isawaitable(result):
                task = self._running[self._key(item)] = asyncio.ensure_future(result)
                task.add_done_callback(partial(finish, item))
            else:
                done.append((item, result))
        flush()

    def cancel(self, key: Hashable) -> None:
        """Stops the work on the item with this key, if there is any."""
        if task := self._running.pop(key, None):
            task.cancel()

    def _fail(self, failure: BaseException) -> None:
        if self._failure is None:
            self._failure = failure
            self._owner.cancel()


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


class _KeepStatus:
    """Wraps the core of a grpc.aio call. A write fails if the server has just ended the stream, and
    grpc.aio then puts INTERNAL in place of the server's status (grpc/grpc#36066). That reads as a
    lost connection, so a replaced bot would come back and replace its successor."""

    def __init__(self, core: Any) -> None:
        self._core = core

    def __getattr__(self, name: str) -> Any:
        return getattr(self._core, name)

    def set_internal_error(self, message: str) -> None:
        """Leaves the failure to the reader, which gets the real status or times out."""


class Reader(Generic[T]):
    """The responses of a stream. `arrived` is when the latest that was given out came in."""

    def __init__(self, call: Any) -> None:
        if isinstance(call, grpc_api.StreamStreamCall) and hasattr(call, "_cython_call"):
            call._cython_call = _KeepStatus(call._cython_call)
        self._call: Any = call
        self._reading: asyncio.Future[tuple[T | BacknineError | None, float]] | None = None
        self._ahead: asyncio.Queue[tuple[T | BacknineError | None, float]] | None = None
        self._pump: asyncio.Future[None] | None = None
        self.arrived = time.monotonic()

    def read_ahead(self) -> None:
        """From now on responses are read as they come. It is for streams that wait for answers."""

        async def pump(ahead: asyncio.Queue[tuple[T | BacknineError | None, float]]) -> None:
            while True:
                ahead.put_nowait((response := await self._next(), time.monotonic()))
                if response is None or isinstance(response, BacknineError):
                    return

        self._ahead = asyncio.Queue()
        self._pump = asyncio.ensure_future(pump(self._ahead))

    async def read(self, seconds: float | None = None) -> T | None:
        """The next response, or None at the end. It fails after `seconds`, or the usual silence."""
        reading = await self._wait(seconds or _retry.SILENCE_SECONDS)
        if not reading.done():
            raise _retry.silence()
        self._reading = None
        response, self.arrived = reading.result()
        if isinstance(response, BacknineError):
            raise response
        return response

    async def poll(self, seconds: float) -> T | None:
        """The next response, if it comes that soon. A failure or the end is left for `read`."""
        reading = await self._wait(seconds)
        response, arrived = reading.result() if reading.done() else (None, 0.0)
        if response is None or isinstance(response, BacknineError):
            return None
        self._reading, self.arrived = None, arrived
        return response

    async def _wait(self, seconds: float) -> asyncio.Future[tuple[T | BacknineError | None, float]]:
        reading = self._reading = self._reading or asyncio.ensure_future(self._take())
        await asyncio.wait([reading], timeout=seconds)
        return reading

    async def _take(self) -> tuple[T | BacknineError | None, float]:
        return await self._ahead.get() if self._ahead else (await self._next(), time.monotonic())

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
