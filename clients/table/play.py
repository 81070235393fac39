"""One match in which the Python, TypeScript, Go and Java clients sit at one table.

The server is killed and restarted in the middle, and the log must verify. This program is
the Python seat: the match cannot pass the hole of the restart without it.
"""

import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import backnine
from backnine import v1

CLIENTS = Path(__file__).resolve().parents[1]
LANGUAGES = ["python", "typescript", "go", "java"]
HOLES, RESTART_HOLE, TIMEOUT_SECONDS = 4, 3, 600


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"table: {fault}")


@contextlib.contextmanager
def guest(seat: int, match: backnine.HostedMatch, server: str, folder: str) -> Iterator[None]:
    """Runs a language's example in a seat. If it fails or hangs, the match is aborted."""
    language = LANGUAGES[seat]
    process = subprocess.Popen(
        [CLIENTS / language / "example", "match"],
        cwd=folder,
        env=os.environ
        | {
            "BACKNINE_SERVER": server,
            "BACKNINE_MATCH": match.match_id,
            "BACKNINE_TOKEN": match.tickets.seat_tokens[seat],
        },
        start_new_session=True,
    )

    def supervise() -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(TIMEOUT_SECONDS)
        with contextlib.suppress(backnine.BacknineError):
            if match.view().match.state != v1.MATCH_STATE_ENDED:
                print(f"table: {language} quit or hung before the end", file=sys.stderr)
                match.abort()

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
        supervisor.join()
        require(process.poll() == 0, f"{language} ended with status {process.poll()}")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def play(seat: backnine.Seat, server: backnine.PrivateServer) -> None:
    restarted = False
    for decision in seat.decisions():
        with contextlib.suppress(backnine.errors.MatchOverError):
            seat.move(decision, random.choice(decision.legal_moves))
        # At tee-off all seats move at once, so the others are likely to be in mid-call.
        if decision.view.hole == RESTART_HOLE and not restarted:
            server.kill()
            server.start()
            restarted = True
    ended = seat.result()
    require(ended.reason == v1.END_REASON_COMPLETED, f"the match was not played out: {ended}")
    require(restarted, "the server was never restarted")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        backnine.PrivateServer(Path(folder, "table.db")) as server,
        backnine.Client(server.address) as client,
    ):
        players = map(backnine.reserved, LANGUAGES)
        match = client.create_match("play-nine", players, holes=HOLES, await_nonces=True)
        with contextlib.ExitStack() as guests:
            for index in range(1, len(LANGUAGES)):
                guests.enter_context(guest(index, match, server.address, folder))
            seat = match.join(0)
            play(seat, server)

        events = list(match.events())
        nonces = {event.joined.seat for event in events if event.joined.nonce}
        require(len(nonces) == len(LANGUAGES), f"only seats {sorted(nonces)} added a nonce")
        require(not any(e.timed_out or e.HasField("left") for e in events), "a seat did not play")
        verdict = client.log(match.log.export()).verify()
        require(verdict.valid and verdict.complete, verdict.summary)
        report = seat.check_fairness()
        print(f"table: {verdict.summary}; {report.shuffles} shuffles follow from the seed")


if __name__ == "__main__":
    main()
