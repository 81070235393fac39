"""Measures a store as docs/performance.md describes, and prints one line of JSON for each figure.

It needs a release build in $BACKNINE_BIN and the Python client. The stores are SQLite files in a
folder, or databases named bench_* in a scratch PostgreSQL. Later runs reuse what `fill` made.
"""

import argparse
import gc
import gzip
import json
import multiprocessing
import random
import signal
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from rig import Client, Postgres, Sqlite, Store, Table, bearer, play_nine, player, serve, wait_until

from backnine import v1

Stores = Callable[[str], Store]
Figures = Iterator[tuple[str, Any]]

# A server with no keys takes any as an account's.
APP, OTHER = "a" * 32, "b" * 32

# The large store has the small one's matches, and 2,499 more with 99 copies each: 250,000 in all.
SMALL, CREATED, COPIES = 100, 2599, 99

# Only the oldest matches pass the rare filters, so a scan would read the whole store for them.
RARE = 50
WAITING, PLAYING, ENDED = v1.MATCH_STATE_WAITING, v1.MATCH_STATE_PLAYING, v1.MATCH_STATE_ENDED
EVER = {"seconds": 1}
FILTERS: dict[str, dict[str, Any]] = {
    "none": {},
    "state, common": {"state": ENDED},
    "state, rare": {"state": WAITING},
    "game, common": {"game": "play-nine"},
    "game, rare": {"game": "skyjo"},
    "user, common": {"user_id": "even"},
    "user, rare": {"user_id": "ann"},
    "to move, common": {"user_id": "even", "to_move": True},
    "to move, rare": {"user_id": "ann", "to_move": True},
    "label, common": {"labels": {"league": "odd"}},
    "label, rare": {"labels": {"league": "old"}},
    "ended after, common": {"ended_after": EVER},
    "ended after, rare": {"ended_after": EVER, "user_id": "ann"},
    "all, common": {"state": ENDED, "game": "play-nine", "user_id": "odd", "labels": {"app": "x"}},
    "all, rare": {"state": PLAYING, "game": "skyjo", "user_id": "ann", "labels": {"app": "x"}},
    "two common ones that never meet": {"user_id": "even", "labels": {"league": "odd"}},
}


def is_slow(number: int) -> bool:
    return number >= RARE and number % 5 < 2


def stored_match(number: int) -> v1.CreateMatchRequest:
    """Two in five wait for a move. Bots finish the rest, of which one in 15 has nine holes."""
    is_rare, parity = number < RARE, ("even", "odd")[number % 2]
    bot = "" if is_slow(number) or (is_rare and number % 3) else "random"
    users = ("ann" if is_rare else parity, f"user-{number // 10}")
    request = play_nine(*(player(bot, user) for user in users))
    request.holes = 1 if bot and number % 25 != 2 else 9
    request.request_id, request.listed = f"{number:032}", number % 4 == 0
    request.labels.update({"app": "x", "league": "old" if is_rare else parity})
    if is_rare:
        request.rules.game = "skyjo"
        if number % 3 == 1:
            request.players[1].CopyFrom(v1.Player(kind=v1.PLAYER_KIND_OPEN))
    return request


def read_feed(client: Client, cursor: str = "", wait_ms: int = 0) -> Any:
    request = v1.ListChangesRequest(cursor=cursor, wait_ms=wait_ms, page_size=500)
    return client.matches.ListChanges(request, metadata=bearer(APP))


def end_of_feed(client: Client) -> str:
    page = read_feed(client)
    while page.matches:
        page = read_feed(client, page.cursor)
    return str(page.cursor)


def wait_for_packing(store: Store) -> None:
    wait_until(lambda: not store.first_match("WHERE maintenance IS NOT NULL"))


def fill(stores: Stores) -> Figures:
    for name, ranges in (
        ("small", [range(SMALL)]),
        ("large", [range(SMALL), range(SMALL, CREATED)]),
    ):
        store = stores(name)
        store.reset()
        with serve(store) as node, ThreadPoolExecutor(32) as pool:
            for numbers in ranges:
                deque(pool.map(partial(Table, node, APP), map(stored_match, numbers)), 0)
            wait_until(partial(is_only_people_playing, node))
            wait_for_packing(store)
            end_of_feed(node)
    store.multiply(SMALL, CREATED, COPIES)
    yield "last match's number", store.first_match("ORDER BY number DESC")


def is_only_people_playing(client: Client) -> bool:
    request = v1.ListMatchesRequest(state=PLAYING, page_size=500)
    while True:
        page = client.matches.ListMatches(request, metadata=bearer(APP))
        if any(row.players[0].kind == v1.PLAYER_KIND_BOT for row in page.matches):
            return False
        if not page.next_page_token:
            return True
        request.page_token = page.next_page_token


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1e3


def spread(times: list[float]) -> dict[str, float]:
    times = sorted(times)
    places = {"p50_ms": len(times) // 2, "p99_ms": len(times) * 99 // 100, "max_ms": -1}
    return {"count": len(times)} | {name: round(times[at], 1) for name, at in places.items()}


def lists(stores: Stores) -> Figures:
    """The median time for a page of ten, asked of the two stores in turn."""
    with serve(stores("small")) as small, serve(stores("large")) as large:
        for name, fields in FILTERS.items():
            request = v1.ListMatchesRequest(page_size=10, **fields)
            calls = [
                partial(node.matches.ListMatches, request, metadata=bearer(APP))
                for node in (small, large)
            ]
            rows = [len(call().matches) for call in calls]
            times = zip(*([timed(call) for call in calls] for _ in range(100)), strict=True)
            few, many = (round(statistics.median(each), 2) for each in times)
            yield name, {"rows": rows, "ms": [few, many], "ratio": round(many / few, 2)}


def moves_during(client: Client, work: Callable[[], object]) -> dict[str, float]:
    """Another account moves against `greedy`, 2 ms after each answer, until the work is done."""
    times: list[float] = []
    with ThreadPoolExecutor() as pool:
        began, working, move = time.perf_counter(), pool.submit(work), None
        while not working.done():
            if move is None:
                table = Table(client, OTHER, play_nine(player(), player("greedy"), holes=1000))
            else:
                times.append(timed(partial(move, client)))
                time.sleep(0.002)
            move = table.next_move()
        working.result()
    return spread(times) | {"seconds": round(time.perf_counter() - began)}


def list_flat_out(address: str, seconds: float) -> None:
    client, until = Client(address), time.monotonic() + seconds
    requests = [v1.ListMatchesRequest(page_size=500, **fields) for fields in FILTERS.values()]
    while time.monotonic() < until:
        calls = [client.matches.ListMatches.future(it, metadata=bearer(APP)) for it in requests]
        for call in calls:
            call.result()


def holds(stores: Stores) -> Figures:
    """How long a move takes beside lists and a backup."""
    store = stores("large")
    with serve(store) as node, tempfile.TemporaryDirectory(dir=".") as folder:
        yield "idle", moves_during(node, partial(time.sleep, 5))
        # In a process of its own, it does not compete with the moves for Python's lock.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            work = partial(pool.apply, list_flat_out, (node.address, 5))
            yield "lists", moves_during(node, work)
        yield "backup", moves_during(node, partial(store.backup, Path(folder, "backup")))


def prune(stores: Stores) -> Figures:
    """How long a move takes while all the finished matches of a copy of the large store go."""
    store = stores("pruned")
    store.reset(like=stores("large"))
    finished = f"WHERE ended < {int(time.time() * 1000)} ORDER BY ended"
    with serve(store, "--prune-after=1s") as node:
        work = partial(wait_until, lambda: not store.first_match(finished) and store.is_tidy())
        yield "prune", moves_during(node, work)
    store.reset()


def feed_delays(store: Store, nodes: int) -> dict[str, float]:
    """From sending a move to reading of it: 100 moves a second, each in a match not in memory."""
    with serve(store) as node:
        numbers = random.sample([number for number in range(CREATED) if is_slow(number)], 500)
        tables = [Table(node, APP, stored_match(number)) for number in numbers]
        moves = {table.id: move for table in tables if (move := table.next_move())}
        cursor = end_of_feed(node)
    sent: dict[str, float] = {}
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        cluster = [stack.enter_context(serve(store)) for _ in range(nodes)]

        def send() -> None:
            for match_id, move in moves.items():
                time.sleep(random.uniform(0, 0.02))
                sent[match_id] = time.perf_counter()
                move(random.choice(cluster[1:] or cluster))

        sending, delays = pool.submit(send), list[float]()
        while len(delays) < len(moves):
            page = read_feed(cluster[0], cursor, wait_ms=10_000)
            assert page.matches, f"the feed missed a move: {sending.result()}"
            now, cursor = time.perf_counter(), page.cursor
            delays += [(now - sent[row.match_id]) * 1e3 for row in page.matches]
    return spread(delays)


def feed(stores: Stores) -> Figures:
    store = stores("large")
    yield "one node", feed_delays(store, 1)
    if isinstance(store, Postgres):
        yield "three nodes", feed_delays(store, 3)


def play_out(client: Client, bots: tuple[str, str], number: int) -> int:
    """Gives the size of the match's gzipped log."""
    request = play_nine(*(player(bot, f"user-{number + seat}") for seat, bot in enumerate(bots)))
    request.labels["league"] = "spring"
    table = Table(client, APP, request)
    while move := table.next_move():
        move(client)
    metadata = bearer(table.tickets.host_token)
    deque(client.matches.WatchMatch(v1.WatchMatchRequest(match_id=table.id), metadata=metadata), 0)
    pieces = client.replays.ExportLog(v1.ExportLogRequest(match_id=table.id), metadata=metadata)
    return len(gzip.compress(b"".join(piece.data for piece in pieces), compresslevel=6))


def disk(stores: Stores) -> Figures:
    """The growth for nine-hole matches with two users and a label, over their gzipped logs."""
    store = stores("disk")
    for bots in (("", ""), ("", "greedy"), ("greedy", "greedy")):
        store.reset()
        sizes = []
        # The first few give every table its first pages.
        for numbers in (range(10), range(10, 110)):
            with serve(store) as node, ThreadPoolExecutor(16) as pool:
                logs = list(pool.map(partial(play_out, node, bots), numbers))
                end_of_feed(node)
                wait_for_packing(store)
                wait_until(store.is_tidy)
            sizes.append(store.sizes())
        ratios = {key: round((sizes[1][key] - sizes[0][key]) / sum(logs), 2) for key in sizes[0]}
        name = " and ".join(bot or "a client" for bot in bots)
        yield name, {"gzipped_log_bytes": round(statistics.mean(logs))} | ratios


def frozen(stores: Stores) -> Figures:
    """A node gets SIGSTOP amid 16 moves. Another node is sent those again, and then 16 others."""
    store = stores("frozen")
    if not isinstance(store, Postgres):
        return
    store.reset()
    own: list[float] = []
    others: list[float] = []
    with serve(store) as victim, serve(store) as node, ThreadPoolExecutor(48) as pool:
        requests = (play_nine(player(), player("greedy"), holes=1000) for _ in range(32))
        tables, freezes = [Table(node, APP, request) for request in requests], 0
        # Many freezes miss the commit.
        for _ in range(500):
            moves = [move for table in tables if (move := table.next_move())]
            first_tries = [pool.submit(move, victim) for move in moves[:16]]
            time.sleep(random.uniform(0, 0.005))
            victim.process.send_signal(signal.SIGSTOP)
            try:
                again = [pool.submit(timed, partial(move, node)) for move in moves[:16]]
                others += [timed(partial(move, node)) for move in moves[16:]]
                own += [call.result() for call in again]
            finally:
                victim.process.send_signal(signal.SIGCONT)
            for call in first_tries:
                call.exception()
            freezes += max(own[-16:]) > 1000
            if freezes == 5:
                break
    yield "freezes", {"all": len(own) // 16, "in a commit": freezes}
    yield "its matches", spread(own)
    yield "other matches", spread(others)


def main() -> None:
    parts = {part.__name__: part for part in (fill, lists, holds, feed, prune, disk, frozen)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("place", help="a folder, or a PostgreSQL URL with no parameters")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    stores: Stores = partial(Postgres if "://" in args.place else Sqlite, args.place)
    gc.disable()
    for part in args.only:
        for name, figures in parts[part](stores):
            print(json.dumps({"part": part, "what": name, "figures": figures}), flush=True)


if __name__ == "__main__":
    main()
