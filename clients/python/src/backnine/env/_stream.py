"""An environment's stream, and the private server behind it when there is no other."""

from __future__ import annotations

import contextlib
import os
import weakref
from typing import Any

import grpc

from backnine import Client, PrivateServer, _retry, v1
from backnine.env._layout import get_layout
from backnine.errors import BacknineError, InvalidRequestError
from backnine.gen.blocking._connection import Duplex

_CODES = {
    "ILLEGAL_MOVE": grpc.StatusCode.FAILED_PRECONDITION,
    "MATCH_RUNNING": grpc.StatusCode.FAILED_PRECONDITION,
    "GAME_NOT_FOUND": grpc.StatusCode.NOT_FOUND,
    "BOT_NOT_FOUND": grpc.StatusCode.NOT_FOUND,
    "LIMIT_REACHED": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "INTERNAL": grpc.StatusCode.INTERNAL,
}


class Stream:
    """One request and one answer at a time. The matches live only as long as the stream, so a copy
    has the same settings, and no matches until it is reset."""

    def __init__(
        self, server: str | None, key: str | None, ca_file: str | os.PathLike[str] | None
    ) -> None:
        self._settings, self._process = (server, key, ca_file), os.getpid()
        with contextlib.ExitStack() as owned:
            server = server or os.environ.get("BACKNINE_SERVER")
            self._private: PrivateServer | None = None
            if not server:
                # At the usual low priority, a learner's busy threads would starve the steps.
                self._private = owned.enter_context(PrivateServer(args=["--equal-priority"]))
                server = self._private.address
            self.client = owned.enter_context(Client(server, key=key, ca_file=ca_file))
            self._call = owned.enter_context(contextlib.ExitStack())
            # A script that never closes its environment must not leave a server running.
            self.close = weakref.finalize(self, _close_in, os.getpid(), owned.pop_all())
        self._duplex: Duplex[v1.RunEnvRequest, v1.RunEnvResponse] | None = None
        self._waiting = False

    def __reduce__(self) -> tuple[type[Stream], tuple[Any, ...]]:
        return Stream, self._settings

    @property
    def has_matches(self) -> bool:
        return self._duplex is not None

    def reset(self, reset: v1.EnvReset) -> tuple[v1.EnvInfo, v1.EnvBatch]:
        response = self._reset(reset)
        # Field 8 is the last that the first release knew.
        for field, _ in reset.ListFields():
            if field.number > max(response.info.last_reset_field, 8):
                self._hang_up()
                raise InvalidRequestError(f"this server is too old for {field.name}; upgrade it")
        return response.info, response.batch

    def layout(self, rules: v1.Rules, seats: int) -> v1.Layout:
        return get_layout(self.client, rules, seats)

    def send(self, actions: bytes) -> None:
        self._send(v1.RunEnvRequest(step=v1.EnvStep(actions=actions)))

    def receive(self) -> v1.EnvBatch:
        return self._receive().batch

    def log(self, export: v1.EnvExport) -> bytes:
        self._send(v1.RunEnvRequest(export=export))
        return self._receive().log

    def _reset(self, reset: v1.EnvReset) -> v1.RunEnvResponse:
        """A reset needs nothing from the old stream, so only a reset is retried."""
        self._check_process()
        connection = self.client.connection
        backoff, restarted = connection.backoff(), False
        while True:
            try:
                if self._duplex is None or self._waiting or connection.closed:
                    self._hang_up()
                    self._duplex = connection.open(v1.EnvServiceStub(connection.channel).RunEnv)
                    self._call.callback(self._duplex.close)
                self._send(v1.RunEnvRequest(reset=reset))
                return self._receive()
            except BacknineError as error:
                connection.pause(backoff, error)
            if self._private and not restarted:
                # Ctrl-C, or a notebook's interrupt, also stops the server.
                self._private.stop()
                self._private.start()
                restarted = True

    def _send(self, request: v1.RunEnvRequest) -> None:
        self._check_process()
        if not self.close.alive:
            raise RuntimeError("the environment is closed")
        if self._duplex is None:
            raise RuntimeError("the stream broke or was copied, so it has no matches; call reset()")
        if self._waiting:
            raise RuntimeError("the last step's answer was not read; call receive() or reset()")
        self._waiting = True
        self._duplex.send(request)

    def _receive(self) -> v1.RunEnvResponse:
        self._check_process()
        if self._duplex is None or not self._waiting:
            raise RuntimeError("no step is under way; call send() first")
        try:
            while (response := self._duplex.read()) and not response.HasField("kind"):
                pass
            if response is None:
                raise _retry.dropped("the server ended the stream")
        except BaseException:
            # After an interrupt too: the answer may be half read.
            self._hang_up()
            raise
        self._waiting = False
        if response.HasField("refusal"):
            raise refusal_error(response.refusal)
        return response

    def _check_process(self) -> None:
        if self._process != os.getpid():
            raise RuntimeError(
                "a stream to a server does not survive a fork; make the environment in the child, "
                "or install clients/python-engine and name no server"
            )

    def _hang_up(self) -> None:
        self._call.close()
        self._duplex, self._waiting = None, False


def _close_in(process: int, owned: contextlib.ExitStack) -> None:
    # A forked worker inherits this, and must leave its parent's server alone.
    if os.getpid() == process:
        owned.close()


def refusal_error(refusal: v1.EnvRefusal) -> BacknineError:
    known = refusal.reason in v1.ErrorReason.values()
    reason = v1.ErrorReason.Name(refusal.reason).removeprefix("ERROR_REASON_") if known else ""
    code = _CODES.get(reason, grpc.StatusCode.INVALID_ARGUMENT)
    return BacknineError.from_status(code, reason, refusal.message)
