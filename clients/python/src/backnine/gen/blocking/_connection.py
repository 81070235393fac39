# Written by clients/python/generate. Do not edit.
# Its source is aio/_connection.py.
"""A channel to a server, with retries for its calls."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Callable
from contextlib import closing
from typing import Any, Generic, TypeVar

import grpc

from backnine import _retry, v1
from backnine._blocking_transport import Reader, RequestQueue, Returned, grpc_api, resolve, sleep
from backnine._settings import Address, bearer, match_header
from backnine.errors import BacknineError

Request = TypeVar("Request")
Response = TypeVar("Response")


class Connection:
    """The way to any RPC that `Client` does not wrap: make a stub on `channel`, and pass
    its method to `call`, `stream` or `open`. A `token` takes the place of the key."""

    def __init__(
        self,
        server: str | None,
        key: str | None,
        ca_file: str | os.PathLike[str] | None,
        retry_for: float,
    ) -> None:
        address = Address.parse(server, wants_tls=bool(ca_file))
        credentials, options = address.credentials(ca_file), address.channel_options()
        # The scheme keeps a host called "unix" or "xds" from being read as one.
        target = f"dns:///{address}"
        self.channel = (
            grpc_api.secure_channel(target, credentials, options)
            if credentials
            else grpc_api.insecure_channel(target, options)
        )
        self.key = key or os.environ.get("BACKNINE_KEY") or None
        self.closed = False
        self.games = v1.GameServiceStub(self.channel)
        self.matches = v1.MatchServiceStub(self.channel)
        self.replays = v1.ReplayServiceStub(self.channel)
        self.bots = v1.BotServiceStub(self.channel)
        self.arenas = v1.ArenaServiceStub(self.channel)
        self._server, self._retry_for = str(address), retry_for
        # Until then, by the monotonic clock, seats open no stream.
        self._calls_until = 0.0

    def close(self) -> None:
        self.closed = True
        self.channel.close()

    def backoff(self) -> _retry.Backoff:
        return _retry.Backoff(self._server, self._retry_for)

    def pause(self, backoff: _retry.Backoff, error: BacknineError) -> None:
        """Waits before another attempt, or raises the error if there should be none."""
        self._require_open()
        sleep(backoff.pause_after(error))

    def call(
        self,
        method: grpc_api.UnaryUnaryMultiCallable[Request, Response],
        request: Request,
        *,
        token: str | None = None,
        slow: bool = False,
    ) -> Response:
        """Makes a call that is safe to repeat. Only a `slow` one may take over 45 seconds."""
        return self._retrying(lambda: self._call_once(method, request, token, slow=slow))

    def _retrying(self, attempt: Callable[[], Returned[Response]]) -> Response:
        backoff = self.backoff()
        while True:
            try:
                return resolve(attempt())
            except BacknineError as failure:
                error = failure
            self.pause(backoff, error)

    def _call_once(
        self,
        method: grpc_api.UnaryUnaryMultiCallable[Request, Response],
        request: Request,
        token: str | None,
        *,
        slow: bool = False,
    ) -> Response:
        timeout = None if slow else _retry.SILENCE_SECONDS
        start, metadata = time.monotonic(), self._metadata(token, request)
        try:
            return method(request, metadata=metadata, timeout=timeout)
        except grpc.RpcError as failure:
            # gRPC's timer is not this clock, and may fire a little early by it.
            timed_out = timeout is not None and time.monotonic() - start > 0.9 * timeout
            raise _retry.translate(failure, timed_out=timed_out) from None

    def stream(
        self,
        method: grpc_api.UnaryStreamMultiCallable[Request, Response],
        request: Request,
        *,
        token: str | None = None,
    ) -> Generator[Response, None]:
        """Reads a server's stream once, with no retry."""
        reader: Reader[Response] = Reader(method(request, metadata=self._metadata(token, request)))
        with closing(reader):
            while (response := reader.read()) is not None:
                yield response

    def open(
        self,
        method: grpc_api.StreamStreamMultiCallable[Request, Response],
        *,
        token: str | None = None,
    ) -> Duplex[Request, Response]:
        """Opens a two-way stream, with no retry. The caller closes it."""
        return self._open(method, token, None)

    def _open(
        self,
        method: grpc_api.StreamStreamMultiCallable[Request, Response],
        token: str | None,
        about: object,
    ) -> Duplex[Request, Response]:
        """The stream goes to the node that has the match of the request `about`."""
        requests: RequestQueue[Request] = RequestQueue()
        return Duplex(method(requests.drain(), metadata=self._metadata(token, about)), requests)

    def pages(
        self, method: Any, request: Any, items: Callable[[Any], list[Response]]
    ) -> Generator[Response, None]:
        """Every item of a paged list."""
        while True:
            page = self.call(method, request)
            for item in items(page):
                yield item
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _metadata(self, token: str | None, request: object = None) -> tuple[tuple[str, str], ...]:
        self._require_open()
        return bearer(token or self.key) + match_header(request)

    def _require_open(self) -> None:
        if self.closed:
            raise BacknineError.from_status(grpc.StatusCode.CANCELLED, "", "the client is closed")


class Duplex(Reader[Response], Generic[Request, Response]):
    """A two-way stream."""

    def __init__(self, call: Any, requests: RequestQueue[Request]) -> None:
        super().__init__(call)
        self._requests = requests

    def send(self, request: Request) -> None:
        """Queues a request. If the stream is broken, the next `read` says so."""
        self._requests.put(request)

    def close(self) -> None:
        super().close()
        self._requests.put(None)
