"""Measures Backnine and its peers in turn, several times over, and prints medians and ratios.

It needs a release build in $BACKNINE_BIN; a Python with OpenSpiel and the client's `env` extra; and
Node 22, with `npm install` run in the peers' boardgame-io and colyseus folders.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
Figures = Iterator[tuple[str, float, float]]


def run(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def bench(part: str, *flags: str) -> Any:
    return run(os.environ["BACKNINE_BIN"], "bench", "--json", "--only", part, *flags)[part]


def against_openspiel(peers: Path) -> Figures:
    games = run(sys.executable, peers / "openspiel.py", "--seconds=0.5", "--runs=1")

    def fastest(loop: str) -> float:
        return float(max(game[loop]["median"] for game in games["decisions_per_second"].values()))

    flags = ["--game=play-nine", "--bots=random,random", "--threads=1", "--matches=200000"]
    arena = run(os.environ["BACKNINE_BIN"], "arena", "--json", *flags)
    yield "engine, decisions/s", arena["decisions"] / arena["seconds"], fastest("cpp_loop")
    training = run(sys.executable, HERE / "training.py", "--runs=1")["decisions_per_second"]
    yield "training, decisions/s", training["median"], fastest("python_buffer_observation")


def fsync_ms() -> float:
    """The median time to make one page durable, on the disk that `bench` uses."""
    with tempfile.TemporaryFile(dir=".") as file:
        times = []
        for _ in range(2000):
            start = time.perf_counter()
            os.pwrite(file.fileno(), os.urandom(4096), 0)
            os.fsync(file.fileno())
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def against_boardgame_io(peers: Path) -> Figures:
    load = ("node", peers / "boardgame-io" / "load.js")
    theirs = run(*load, "moves", "64", "5")
    for name, part, connections in (
        ("served", "served", 1),
        ("served, a connection a seat", "served", 128),
        ("remote bots", "bots", 1),
    ):
        ours = bench(part, "--seconds=5", f"--connections={connections}")
        for key in ("moves_per_second", "server_cpu_us_per_move", "p50_ms", "p99_ms"):
            yield f"{name}, {key}", ours[key], theirs[key]
    ours, theirs = bench("single", "--seconds=3"), run(*load, "moves", "1", "3")
    yield "one match, p50_ms", ours["p50_ms"], theirs["p50_ms"]
    yield "one match, p50_ms, less one fsync", ours["p50_ms"] - fsync_ms(), theirs["p50_ms"]
    key, theirs = "rss_bytes_per_match", run(*load, "idle", "5000")
    yield "bytes a live match", bench("memory")[key], theirs[key]
    yield "bytes a live match, all held in memory", bench("held")[key], theirs[key]


def against_colyseus(peers: Path) -> Figures:
    load = ("node", next((peers / "colyseus").glob("load.*js")))
    theirs = run(*load, "moves", "64", "5")
    for name, part, connections in (
        ("Colyseus: streamed, a connection a seat", "streamed", 128),
        ("Colyseus: streamed, one connection", "streamed", 1),
        ("Colyseus: remote bots", "bots", 1),
    ):
        ours = bench(part, "--seconds=5", f"--connections={connections}")
        for key in ("moves_per_second", "server_cpu_us_per_move"):
            yield f"{name}, {key}", ours[key], theirs[key]
    ours = bench("streamed", "--seconds=3", "--matches=1", "--connections=2", "--ephemeral")
    theirs = run(*load, "moves", "1", "3")
    yield "Colyseus: one ephemeral match, p50_ms", ours["p50_ms"], theirs["p50_ms"]


COMPARISONS = {
    "colyseus": against_colyseus,
    "boardgame-io": against_boardgame_io,
    "openspiel": against_openspiel,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=HERE / "peers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=COMPARISONS)
    args = parser.parse_args()
    rounds: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _ in range(args.rounds):
        for peer in args.only:
            for name, ours, theirs in COMPARISONS[peer](args.peers):
                rounds[name].append((ours, theirs))
    print(f"{'':66}{'Backnine':>16}{'peer':>16}{'ratio':>8}")
    for name, pairs in rounds.items():
        ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
        print(f"{name:66}{ours:16,.2f}{theirs:16,.2f}{ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
