"""Ctrl-C for running bots: the first lets them finish their matches, and the second quits."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_drains: list[Callable[[], None]] = []
_previous: Any = None


class _Quit(KeyboardInterrupt, SystemExit):
    """Is caught as a KeyboardInterrupt, and otherwise ends the program with no traceback."""

    code = 130


@contextmanager
def draining_on_interrupt(drain: Callable[[], None]) -> Iterator[None]:
    """Does nothing off the main thread, or in a program that handles Ctrl-C itself."""
    global _previous
    handler = signal.getsignal(signal.SIGINT)
    is_asyncio_s = getattr(getattr(handler, "func", None), "__module__", "") == "asyncio.runners"
    if threading.current_thread() is not threading.main_thread() or not (
        _drains or is_asyncio_s or handler is signal.default_int_handler
    ):
        yield
        return
    if not _drains:
        _previous = signal.signal(signal.SIGINT, _first)
    _drains.append(drain)
    try:
        yield
    finally:
        _drains.remove(drain)
        if not _drains and signal.getsignal(signal.SIGINT) in (_first, _second):
            signal.signal(signal.SIGINT, _previous)


def _first(*_: object) -> None:
    signal.signal(signal.SIGINT, _second)
    logging.getLogger("backnine").warning("finishing the bot's matches; Ctrl-C again quits")
    for drain in _drains:
        drain()


def _second(*_: object) -> None:
    raise _Quit
