"""Which failures are retried, and after what pause: see docs/protocol.md#retries."""

from __future__ import annotations

import logging
import random
import time
from typing import Any

import grpc

from backnine import v1
from backnine.errors import BacknineError, RateLimitedError, UnavailableError

SILENCE_SECONDS = 45.0
"""Three missed heartbeats: a stream or a quick call that is silent for this long is dead."""

FIRST_UPDATE_SECONDS, CALLS_ONLY_SECONDS = 1.0, 300.0
"""How long a seat's stream may be silent at first, and how long no seat then opens another."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_log = logging.getLogger("backnine")
# Not the global generator: a retry must not shift a seeded bot's choices.
_jitter = random.Random()

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_REASONS = {number: name.removeprefix("ERROR_REASON_") for name, number in v1.ErrorReason.items()}
_DROPPED = {grpc.StatusCode.UNKNOWN, grpc.StatusCode.INTERNAL, grpc.StatusCode.CANCELLED}
# gRPC gives these failures the codes of a dropped connection, so only their text tells them apart.
_UNTRUSTED_WORDS = ("certificate_verify_failed", "hostname verification", "not in peer certificate")
_ENCODING_WORDS = ("serializing request", "deserializing response", "iterating requests")


def translate(failure: grpc.RpcError, *, timed_out: bool = False) -> BacknineError:
    """The exception for a failed call. `timed_out` says that this client's own timeout is up."""
    call: Any = failure
    reason = dict(tuple(call.trailing_metadata() or ())).get("backnine-reason", "")
    return _from_status(call.code(), reason, call.details() or "", timed_out)


def translate_failure(failure: v1.CallFailure) -> BacknineError:
    """The same for a call on a stream. A reason from a later release has only its number."""
    code = _CODES.get(failure.code, grpc.StatusCode.UNKNOWN)
    reason = _REASONS.get(failure.reason, str(failure.reason)) if failure.reason else ""
    return _from_status(code, reason, failure.message, timed_out=False)


def _from_status(
    code: grpc.StatusCode, reason: str, message: str, timed_out: bool
) -> BacknineError:
    words = "" if reason else message.lower()
    if any(word in words for word in _UNTRUSTED_WORDS):
        message = f"the server's certificate is not trusted; see `ca_file`: {message}"
    elif code == grpc.StatusCode.UNAVAILABLE:
        reason = "UNAVAILABLE"
    elif not reason:
        if code == grpc.StatusCode.DEADLINE_EXCEEDED and timed_out:
            return silence()
        if code in _DROPPED and not any(word in words for word in _ENCODING_WORDS):
            reason = "UNAVAILABLE"
        elif code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            reason = "LIMIT_REACHED"
    return BacknineError.from_status(code, reason, message or code.name)


def dropped(message: str) -> BacknineError:
    return BacknineError.from_status(grpc.StatusCode.UNAVAILABLE, "UNAVAILABLE", message)


def silence() -> BacknineError:
    return dropped(f"the server sent nothing for {SILENCE_SECONDS:g} s")


def next_ceiling(ceiling: float, attempt_seconds: float) -> float:
    """The longest that the next pause may be, given the last ceiling, which is 0 at first."""
    if attempt_seconds > _LONGEST_PAUSE:
        return _FIRST_PAUSE
    return min(max(2 * ceiling, _FIRST_PAUSE), _LONGEST_PAUSE)


class Backoff:
    """The pauses between the attempts of one call or stream."""

    def __init__(self, server: str, retry_for: float) -> None:
        self._server, self._retry_for = server, retry_for
        self._ceiling = 0.0
        self._attempt_start = time.monotonic()
        self.reset_timer()

    def reset_timer(self) -> None:
        """Gives a stream that works again the whole of `retry_for` for its next failure."""
        self._since: float | None = None
        self._warned = False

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
        if not self._warned and now - self._since >= 1:
            self._warned = True
            _log.warning("retrying %s for up to %g s: %s", self._server, self._retry_for, error)
        self._ceiling = next_ceiling(self._ceiling, now - self._attempt_start)
        pause = min(_jitter.uniform(self._ceiling / 2, self._ceiling), left)
        self._attempt_start = now + pause
        return pause
