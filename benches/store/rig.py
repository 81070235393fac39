"""Stores of either kind, servers on them, and matches to play there."""

import os
import random
import shutil
import sqlite3
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import grpc

from backnine import v1
from backnine.gen.v1.match_service_pb2_grpc import MatchServiceStub
from backnine.gen.v1.replay_service_pb2_grpc import ReplayServiceStub

BINARY = os.environ["BACKNINE_BIN"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def bearer(secret: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {secret}"),)


def wait_until(is_done: Callable[[], bool]) -> None:
    while not is_done():
        time.sleep(0.5)


class Sqlite:
    def __init__(self, folder: str, name: str) -> None:
        self.address = str(Path(folder, f"{name}.db"))

    def reset(self, like: "Store | None" = None) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(self.address + suffix).unlink(missing_ok=True)
        if like:
            shutil.copy(like.address, self.address)
            os.sync()

    def first_match(self, clause: str) -> int:
        """The number of the first match that a clause selects; 0 if there is none."""
        with closing(sqlite3.connect(self.address)) as connection:
            row = connection.execute(f"SELECT number FROM matches {clause} LIMIT 1").fetchone()
            return int(row[0]) if row else 0

    def multiply(self, after: int, last: int, copies: int) -> None:
        """Copies every row of the matches whose numbers are in a range, under new ids."""
        with closing(sqlite3.connect(self.address)) as connection, connection:
            for shift in range(last, last * copies + 1, last):
                connection.executescript(f"""BEGIN;
                    INSERT INTO matches (number, change, id, owner, state, ended, summary, seq, due,
                        entries, turn)
                    SELECT number + {shift}, number + {shift}, randomblob(16), owner, state, ended,
                        summary, seq, due, entries, turn
                    FROM matches WHERE number > {after} AND number <= {last};
                    INSERT INTO records SELECT match + {shift}, seq, data
                    FROM records WHERE match > {after} AND match <= {last}; COMMIT""")
            connection.execute(f"""
                INSERT INTO entries SELECT term, end_ms, match + value * {last}
                FROM entries, json_each('{list(range(1, copies + 1))}') WHERE match > {after}""")
            connection.execute(f"UPDATE usage SET bytes = bytes * {copies + 1}")

    def is_tidy(self) -> bool:
        with closing(sqlite3.connect(self.address)) as connection:
            return bool(connection.execute("PRAGMA freelist_count").fetchone()[0] <= 8)

    def backup(self, to: Path) -> None:
        run(BINARY, "backup", "--store", self.address, to)

    def sizes(self) -> dict[str, int]:
        return {"file": Path(self.address).stat().st_size}


class Postgres:
    def __init__(self, url: str, name: str) -> None:
        self.server, self.name = url, f"bench_{name}"
        self.address = f"{url.rsplit('/', 1)[0]}/{self.name}"

    def sql(self, statement: str, url: str = "") -> str:
        return run("psql", "-XAtq", url or self.address, "--command", statement).strip()

    def reset(self, like: "Store | None" = None) -> None:
        self.sql(f"DROP DATABASE IF EXISTS {self.name} (FORCE)", self.server)
        template = like.name if isinstance(like, Postgres) else "template1"
        self.sql(f"CREATE DATABASE {self.name} TEMPLATE {template} STRATEGY file_copy", self.server)

    def first_match(self, clause: str) -> int:
        return int(self.sql(f"SELECT number FROM backnine.matches {clause} LIMIT 1") or 0)

    def multiply(self, after: int, last: int, copies: int) -> None:
        new_id, number = "substr(sha256(id || int4send(copy)), 1, 16)", f"number + copy * {last}"
        each = f", generate_series(1, {copies}) copy WHERE number > {after}"
        self.sql(f"""SET search_path = backnine;
            INSERT INTO records SELECT {new_id}, seq, data FROM records
            JOIN matches USING (id) {each};
            INSERT INTO matches (id, number, owner, state, ended, summary, config, entries)
            OVERRIDING SYSTEM VALUE
            SELECT {new_id}, {number}, owner, state, ended, summary, config, entries
            FROM matches {each} ORDER BY 2;
            INSERT INTO heads SELECT {new_id}, seq, due_ms, {number}, owner, turn, {number}
            FROM heads {each};
            INSERT INTO entries SELECT term, end_ms, {number} FROM entries {each};
            UPDATE usage SET bytes = bytes * {copies + 1}""")
        self.sql("VACUUM ANALYZE")

    def is_tidy(self) -> bool:
        return True

    def backup(self, to: Path) -> None:
        run("pg_dump", "--schema=backnine", "--format=custom", "--file", to, self.address)

    def sizes(self) -> dict[str, int]:
        total = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
                   WHERE relnamespace = 'backnine'::regnamespace AND relkind = 'r'"""
        sizes = {}
        for vacuum in ("VACUUM", "VACUUM FULL"):
            self.sql(vacuum)
            sizes[f"after {vacuum}"] = int(self.sql(total))
        return sizes


Store = Sqlite | Postgres


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.matches: Any = MatchServiceStub(channel)
        self.replays: Any = ReplayServiceStub(channel)


class Node(Client):
    def __init__(self, store: Store, *flags: str) -> None:
        limits = ("--max-matches-per-key=250000", "--abandon-after=1year", "--log=error")
        command = (BINARY, "serve", "--listen=127.0.0.1:0", "--store", store.address)
        self.process = subprocess.Popen([*command, *limits, *flags], stdout=subprocess.PIPE)
        assert self.process.stdout
        super().__init__(self.process.stdout.readline().decode().strip().split("//")[1])


@contextmanager
def serve(store: Store, *flags: str) -> Iterator[Node]:
    node = Node(store, *flags)
    try:
        yield node
    finally:
        node.process.terminate()
        node.process.wait()


def player(bot: str = "", user_id: str = "") -> v1.Player:
    kind = v1.PLAYER_KIND_BOT if bot else v1.PLAYER_KIND_RESERVED
    return v1.Player(kind=kind, name=bot, user_id=user_id)


def play_nine(*players: v1.Player, holes: int = 9) -> v1.CreateMatchRequest:
    rules = v1.RulesSource(game="play-nine")
    return v1.CreateMatchRequest(
        request_id=uuid.uuid4().hex, rules=rules, players=players, holes=holes
    )


class Table:
    """A match whose reserved seats move at random."""

    def __init__(self, client: Client, key: str, request: v1.CreateMatchRequest) -> None:
        self.client = client
        self.tickets = client.matches.CreateMatch(request, metadata=bearer(key)).tickets
        self.id: str = self.tickets.match_id
        self.decision: v1.Decision | None = None

    def next_move(self) -> Callable[[Client], None] | None:
        """A function that sends one and the same request to any node; none if the match is over."""
        for token in filter(None, self.tickets.seat_tokens):
            if self.decision is None:
                request = v1.GetViewRequest(match_id=self.id)
                self.note(self.client.matches.GetView(request, metadata=bearer(token)))
        if self.decision is None:
            return None
        move = v1.SubmitMoveRequest(
            match_id=self.id,
            request_id=uuid.uuid4().hex,
            decision_id=self.decision.decision_id,
            move=random.choice(self.decision.legal_moves),
        )
        metadata = bearer(self.tickets.seat_tokens[self.decision.seat])
        return lambda client: self.note(client.matches.SubmitMove(move, metadata=metadata))

    def note(self, answer: v1.GetViewResponse | v1.SubmitMoveResponse) -> None:
        self.decision = answer.decision if answer.HasField("decision") else None
