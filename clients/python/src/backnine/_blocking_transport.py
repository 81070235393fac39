"""What the blocking client does differently from the asyncio one in _aio_transport.py."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from time import sleep
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

import grpc
import grpc as grpc_api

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

Returned: TypeAlias = Annotated[T, "as it is"]
"""What a user's function may return for a T."""

_FLUSH_SECONDS = 0.005


def resolve(value: T) -> T:
    return value


def from_any_thread(function: Callable[[], None]) -> Callable[[], None]:
    return function


class Lock:
    """A lock that can be tried without waiting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def try_acquire(self) -> bool:
        return self._lock.acquire(blocking=False)

    def acquire(self) -> None:
        self._lock.acquire()

    def release(self) -> None:
        self._lock.release()


class Workers(Generic[T, U]):
    """Calls a function on items, one after another."""

    def __init__(self, function: Callable[[T], U], key: Callable[[T], Hashable]) -> None:
        self._function = function

    def __enter__(self) -> Workers[T, U]:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def start(self, items: Sequence[T], deliver: Callable[[list[tuple[T, U]]], None]) -> None:
        """Delivers items with their results: quick ones together, and a slow one at once."""
        done = []
        due = time.monotonic() + _FLUSH_SECONDS
        for item in items:
            done.append((item, self._function(item)))
            if time.monotonic() > due:
                deliver(done)
                done, due = [], time.monotonic() + _FLUSH_SECONDS
        if done:
            deliver(done)

    def cancel(self, key: Hashable) -> None:
        """No work outlasts `start`."""


class RequestQueue(Generic[T]):
    """The requests of a stream."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[T | None] = queue.SimpleQueue()

    def put(self, request: T | None) -> None:
        """Sends a request, or with None ends the requests."""
        self._queue.put(request)

    def drain(self) -> Iterator[T]:
        while (request := self._queue.get()) is not None:
            yield request


class Reader(Generic[T]):
    """The responses of a stream. `arrived` is when the latest that was given out came in.
    gRPC has no timeout for one read, so a thread times it."""

    def __init__(self, call: Any) -> None:
        self._call = call
        self._reading_since: float | None = None
        self._silent = False
        self._ahead: queue.SimpleQueue[tuple[T | BacknineError | None, float]] | None = None
        self.arrived = time.monotonic()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="backnine-silence", daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(_retry.SILENCE_SECONDS / 30):
            since = self._reading_since
            if since is not None and time.monotonic() - since > _retry.SILENCE_SECONDS:
                self._give_up()

    def _give_up(self) -> None:
        self._silent = True
        self.close()

    def read_ahead(self) -> None:
        """From now on responses are read as they come. It is for streams that wait for answers."""

        def pump(ahead: queue.SimpleQueue[tuple[T | BacknineError | None, float]]) -> None:
            while True:
                ahead.put((response := self._next(), time.monotonic()))
                if response is None or isinstance(response, BacknineError):
                    return

        self._ahead = queue.SimpleQueue()
        threading.Thread(target=pump, args=[self._ahead], daemon=True).start()

    def read(self, seconds: float | None = None) -> T | None:
        """The next response, or None at the end. It fails after `seconds`, or the usual silence."""
        if seconds:
            timer = threading.Timer(seconds, self._give_up)
            timer.start()
            try:
                return self.read()
            finally:
                timer.cancel()
        ahead = self._ahead
        response, self.arrived = ahead.get() if ahead else (self._next(), time.monotonic())
        if isinstance(response, BacknineError):
            raise response
        return response

    def poll(self, seconds: float) -> T | None:
        """The next response, if it comes that soon. A failure or the end is left for `read`.

        It reads ahead from now on.
        """
        if self._ahead is None:
            self.read_ahead()
            return self.poll(seconds)
        try:
            response, arrived = self._ahead.get(timeout=seconds)
        except queue.Empty:
            return None
        if response is None or isinstance(response, BacknineError):
            self._ahead.put((response, arrived))
            return None
        self.arrived = arrived
        return response

    def _next(self) -> T | BacknineError | None:
        self._reading_since = time.monotonic()
        try:
            response: T | None = next(self._call, None)
        except grpc.RpcError as failure:
            return _retry.silence() if self._silent else _retry.translate(failure)
        except BaseException:
            # After an interrupt gRPC's read is still under way, and it allows no second one.
            self.close()
            raise
        finally:
            self._reading_since = None
        return response

    def close(self) -> None:
        self._closed.set()
        self._call.cancel()
