"""An exception for each reason why a call can fail."""

from __future__ import annotations

from typing import ClassVar

import grpc


class BacknineError(Exception):
    """A call failed. Its text says what was wrong, and what would work.

    A reason that is newer than this package raises this class itself.
    """

    _by_reason: ClassVar[dict[str, type[BacknineError]]] = {}

    reason: str = ""
    """The protocol's word for the cause, such as "ILLEGAL_MOVE"; empty if it gave none."""
    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN
    """The call's status."""
    retried: bool = False
    """An earlier attempt failed too, and may have taken effect."""

    def __init_subclass__(cls, reason: str = "") -> None:
        if reason:
            cls.reason = reason
            cls._by_reason[reason] = cls

    @classmethod
    def from_status(cls, code: grpc.StatusCode, reason: str, message: str) -> BacknineError:
        """The exception for a status and its `backnine-reason` trailer."""
        error = cls._by_reason.get(reason, BacknineError)(message)
        error.code, error.reason = code, reason
        return error


class InvalidRequestError(BacknineError, reason="INVALID_REQUEST"):
    """A field is missing, malformed or past its limit."""


class InvalidRulesError(BacknineError, reason="INVALID_RULES"):
    """The rules do not make a game."""


class InvalidHandError(BacknineError, reason="INVALID_HAND"):
    """The hand cannot occur in the game."""


class InvalidMoveError(BacknineError, reason="INVALID_MOVE"):
    """The move is never legal in this game."""


class InvalidLogError(BacknineError, reason="INVALID_LOG"):
    """The log cannot be read, or does not verify."""


class RequestIdReusedError(BacknineError, reason="REQUEST_ID_REUSED"):
    """The request id was used before, with other content."""


class IllegalMoveError(BacknineError, reason="ILLEGAL_MOVE"):
    """The move is not legal now."""


class MatchOverError(BacknineError, reason="MATCH_OVER"):
    """The match is over."""


class MatchRunningError(BacknineError, reason="MATCH_RUNNING"):
    """The match must be over first."""


class MatchWaitingError(BacknineError, reason="MATCH_WAITING"):
    """The match is still waiting for players."""


class SeatTakenError(BacknineError, reason="SEAT_TAKEN"):
    """No such seat is free."""


class NotPracticeError(BacknineError, reason="NOT_PRACTICE"):
    """Only a practice match allows this."""


class StaleDecisionError(BacknineError, reason="STALE_DECISION"):
    """The decision is not the seat's pending one."""


class StreamReplacedError(BacknineError, reason="STREAM_REPLACED"):
    """A newer stream took over the bot's name."""


class GameNotFoundError(BacknineError, reason="GAME_NOT_FOUND"):
    """There is no such game."""


class MatchNotFoundError(BacknineError, reason="MATCH_NOT_FOUND"):
    """There is no such match."""


class BotNotFoundError(BacknineError, reason="BOT_NOT_FOUND"):
    """No such bot plays this game."""


class BadCredentialsError(BacknineError, reason="BAD_CREDENTIALS"):
    """The call needs a token or a key, and has no valid one."""


class NotAllowedError(BacknineError, reason="NOT_ALLOWED"):
    """The token or key does not allow this."""


class BotNameTakenError(BacknineError, reason="BOT_NAME_TAKEN"):
    """The bot's name belongs to another key."""


class LimitReachedError(BacknineError, reason="LIMIT_REACHED"):
    """A limit in docs/limits.md is reached."""


class RateLimitedError(BacknineError, reason="RATE_LIMITED"):
    """The server refused the call as one too many, for all of `retry_for`."""


class UnavailableError(BacknineError, reason="UNAVAILABLE"):
    """The server was out of reach for all of `retry_for`. The call may have taken effect."""


class MatchDamagedError(BacknineError, reason="MATCH_DAMAGED"):
    """The stored match is damaged."""


class InternalError(BacknineError, reason="INTERNAL"):
    """A fault in the server."""
