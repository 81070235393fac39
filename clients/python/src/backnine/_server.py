"""A server of one's own, as a child process."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

_READY = "listening on "
_START_SECONDS, _STOP_SECONDS = 60, 10


class PrivateServer:
    """Runs `backnine serve` on a free loopback port for the length of a `with` block.
    The server also stops when this process ends, even if it is killed.

    `store` is "memory" or a database's path. `binary` defaults to `$BACKNINE_BIN`, or else
    `backnine` on the PATH. `args` are further flags for `serve`. Give `address` to a client.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] = "memory",
        *,
        binary: str | os.PathLike[str] | None = None,
        args: Sequence[str] = (),
    ) -> None:
        wanted = os.fspath(binary or os.environ.get("BACKNINE_BIN") or "backnine")
        found = shutil.which(wanted)
        if not found:
            raise FileNotFoundError(
                f"there is no server program {wanted!r}; "
                "run `cargo install --path .` in a clone, or set BACKNINE_BIN"
            )
        self._command = [os.path.abspath(found), "serve", "--store", os.fspath(store), *args]
        self._process: subprocess.Popen[str] | None = None
        self.address = ""

    def __enter__(self) -> PrivateServer:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once the server listens: after `stop` or `kill`, at the same address."""
        if self._process:
            raise RuntimeError(f"the server is already running at {self.address}")
        listen = self.address.partition("://")[2] or "127.0.0.1:0"
        # A file, since a pipe that nobody reads would stall the server once it is full.
        with tempfile.TemporaryFile() as stderr:
            self._process = process = subprocess.Popen(
                [*self._command, "--listen", listen],
                # Not as a flag, which an older server would refuse.
                env=os.environ | {"BACKNINE_STOP_WITH_STDIN": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
            )
            impatience = threading.Timer(_START_SECONDS, process.kill)
            impatience.start()
            try:
                for line in process.stdout or ():
                    if line.startswith(_READY):
                        self.address = line.removeprefix(_READY).strip()
                        return
                stderr.seek(0)
                said = stderr.read()[-4000:].decode(errors="replace").strip()
                raise RuntimeError(f"{Path(self._command[0]).name} did not start: {said}")
            except BaseException:
                self.kill()
                raise
            finally:
                impatience.cancel()

    def stop(self) -> None:
        """Asks the server to stop, and kills it if it does not."""
        try:
            if self._process:
                self._process.terminate()
                self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self.kill()

    def kill(self) -> None:
        """Ends the server with no warning, as a crash would."""
        if process := self._process:
            self._process = None
            with process:
                process.kill()
