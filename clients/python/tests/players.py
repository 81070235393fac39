"""Ways to get a match played."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import backnine

AGAINST_GREEDY = [backnine.reserved("me"), backnine.bot("greedy")]


def anything(seed=1):
    rng = random.Random(seed)
    return lambda decision: rng.choice(decision.legal_moves)


def played(client, game="play-nine", choose=None, **options):
    """A finished match against greedy, and its seat 0."""
    options = {"holes": 1, "await_nonces": True, **options}
    match = client.create_match(game, AGAINST_GREEDY, **options)
    seat = match.join(0)
    seat.play(choose or anything())
    return match, seat


@contextlib.contextmanager
def running(address, choose, name, *, batches=False, key=None, **options):
    """A remote bot on a thread. Gives the future of its run."""
    ready = threading.Event()
    with ThreadPoolExecutor(1) as threads, backnine.Client(address, key=key) as client:
        run = client.run_batch_bot if batches else client.run_bot
        future = threads.submit(run, choose, name, on_ready=ready.set, **options)
        future.add_done_callback(lambda _: ready.set())
        ready.wait()
        yield future
