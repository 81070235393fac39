"""Which failures pass by themselves, and how long to wait for that."""

from __future__ import annotations

import logging
import random
import time
from typing import Any

import grpc

from backnine.errors import BacknineError, RateLimitedError, UnavailableError

SILENCE_SECONDS = 45.0
"""Three missed heartbeats: a stream or a quick call that is silent for this long is dead."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_log = logging.getLogger("backnine")
# Not the global generator: a retry must not shift a seeded bot's choices.
_jitter = random.Random()

_DROPPED = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED}
# gRPC reports some broken connections as UNKNOWN or INTERNAL, and only its words tell.
_DROPPED_WORDS = ("stream removed", "rst_stream", "socket closed", "ping timeout")
_UNTRUSTED_WORDS = ("certificate_verify_failed", "hostname verification", "not in peer certificate")


def translate(failure: grpc.RpcError) -> BacknineError:
    """The exception for a failed call."""
    call: Any = failure
    code, message = call.code(), call.details() or ""
    reason = dict(tuple(call.trailing_metadata() or ())).get("backnine-reason", "")
    if not reason:
        words = message.lower()
        if any(word in words for word in _UNTRUSTED_WORDS):
            message = f"the server's certificate is not trusted; see `ca_file`: {message}"
        elif code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return silence()
        elif code in _DROPPED or any(word in words for word in _DROPPED_WORDS):
            reason = "UNAVAILABLE"
        elif code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            reason = "LIMIT_REACHED"
    return BacknineError.from_status(code, reason, message or code.name)


def dropped(message: str) -> BacknineError:
    return BacknineError.from_status(grpc.StatusCode.UNAVAILABLE, "UNAVAILABLE", message)


def silence() -> BacknineError:
    return dropped(f"the server sent nothing for {SILENCE_SECONDS:g} s")


class Backoff:
    """The pauses of one outage, which lasts from a first failure until `reset`."""

    def __init__(self, server: str, retry_for: float) -> None:
        self._server, self._retry_for = server, retry_for
        self.reset()

    def reset(self) -> None:
        self._since: float | None = None
        self._ceiling = _FIRST_PAUSE
        self._told = False

    def pause_after(self, error: BacknineError) -> float:
        """The seconds until the next attempt. Raises the error if there should be none."""
        error.retried = self._since is not None
        if not isinstance(error, UnavailableError | RateLimitedError):
            raise error
        now = time.monotonic()
        if self._since is None:
            self._since = now
        left = self._since + self._retry_for - now
        if left <= 0:
            error.args = (f"gave up on {self._server} after {self._retry_for:g} s: {error}",)
            raise error
        if not self._told and now - self._since >= 1:
            self._told = True
            _log.warning("retrying %s for up to %g s: %s", self._server, self._retry_for, error)
        pause = _jitter.uniform(self._ceiling / 2, self._ceiling)
        self._ceiling = min(self._ceiling * 2, _LONGEST_PAUSE)
        return min(pause, left)
