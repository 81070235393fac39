"""Bots, against a real server."""

import asyncio
import queue
import signal
import subprocess
import sys
import threading
import time

import pytest
from players import anything, running

import backnine
import backnine.aio
from backnine import errors, fairness, moves, v1


def seated(client, name, game="play-nine", **options):
    players = [backnine.bot(name), backnine.bot("greedy")]
    return client.create_match(game, players, holes=1, **options)


def test_a_bot_gets_each_match_s_rules_and_outcome(server, client):
    games, outcomes, pick = {}, queue.Queue(), anything()

    def choose(decision):
        games[decision.match_id] = decision.rules.name
        return pick(decision), "because"

    with running(server.address, choose, "plain", on_outcome=outcomes.put) as run:
        assert any(bot.name == "plain" and bot.connected for bot in client.list_bots())
        matches = {game: seated(client, "plain", game) for game in ("play-nine", "rook-golf")}
        kinds = sorted(outcomes.get().WhichOneof("kind") for _ in range(4))
    assert run.result() is None
    assert kinds == ["hole_scored"] * 2 + ["match_ended"] * 2
    assert games == {match.match_id: game for game, match in matches.items()}
    assert b'"because"' in matches["play-nine"].log.export()


def test_a_bot_can_hold_both_seats_of_a_match(server, client):
    with running(server.address, anything(), "twin"):
        match = client.create_match("play-nine", [backnine.bot("twin")] * 2, holes=2)
        assert match.result().reason == v1.END_REASON_COMPLETED


def test_a_batch_bot_gets_the_arrays_that_it_asked_for(server, client):
    seen, pick = [], anything()

    def choose(decisions):
        seen.extend(decisions)
        return map(pick, decisions)

    with running(server.address, choose, "batch", batches=True, observations=True):
        for match in [seated(client, "batch") for _ in range(5)]:
            assert match.result().reason == v1.END_REASON_COMPLETED
    assert all(d.observation and sum(d.action_mask) == len(d.legal_moves) for d in seen)


@pytest.mark.parametrize("fault", [ZeroDivisionError("mine"), errors.UnavailableError("mine")])
def test_a_bot_s_exception_ends_the_run_and_names_the_decision(server, client, caplog, fault):
    def choose(decision):
        raise fault

    name = f"raises-{type(fault).__name__}"
    with running(server.address, choose, name) as run:
        match = seated(client, name)
        assert run.exception() is fault
    assert match.match_id in caplog.text


@pytest.mark.parametrize(
    ("name", "choose", "batches", "words"),
    [
        ("wordy", lambda decision: decision.legal[0], False, "use decision.parse on 'flip 0'"),
        ("forgetful", lambda decision: None, False, "one of decision.legal_moves"),
        ("short", lambda decisions: [], True, "0 answers to 1 decisions"),
    ],
)
def test_what_is_no_answer_says_what_would_be(server, client, name, choose, batches, words):
    with running(server.address, choose, name, batches=batches) as run:
        seated(client, name)
        assert words in str(run.exception())


def test_a_refusal_is_shown_and_the_bot_plays_on(server, client, caplog):
    wrong, pick = [moves.draw_stock()], anything()
    with running(server.address, lambda d: wrong.pop() if wrong else pick(d), "sloppy"):
        match = seated(client, "sloppy")
        assert match.result().reason == v1.END_REASON_COMPLETED
    assert f"of match {match.match_id} was refused" in caplog.text


def test_an_invitation_is_answered_with_a_nonce_that_the_deals_use(server, client):
    receipts = {}
    with running(server.address, anything(), "wary", on_receipt=receipts.__setitem__):
        match = seated(client, "wary", await_nonces=True)
        match.result()
    receipt = receipts[match.match_id]
    assert len(receipt.nonces[0]) == 32
    (caveat,) = fairness.check(match.log.export(), receipt).caveats
    assert "every event" in caveat


def test_a_replaced_bot_stops_and_another_key_cannot_take_its_name(server):
    with running(server.address, anything(), "mine") as old:
        with running(server.address, anything(), "mine", key="another-key-of-some-length") as other:
            assert isinstance(other.exception(), errors.BotNameTakenError)
        with running(server.address, anything(), "mine"):
            assert isinstance(old.exception(), errors.StreamReplacedError)


def test_a_misspelt_option_is_named(client):
    with pytest.raises(TypeError, match=r"'game'; options: games"):
        client.run_bot(anything(), "typo", game="play-nine")


def test_an_asyncio_bot_plays_until_its_client_closes(server, monkeypatch):
    monkeypatch.setenv("BACKNINE_BOT_NAME", "from-environment")
    pick = anything()

    async def choose(decision):
        await asyncio.sleep(0)
        return pick(decision)

    async def main():
        async with backnine.aio.Client(server.address) as client:
            ready = asyncio.Event()
            run = asyncio.create_task(client.run_bot(choose, "ignored", on_ready=ready.set))
            await ready.wait()
            match = await seated(client, "from-environment")
            assert (await match.result()).reason == v1.END_REASON_COMPLETED
        assert await run is None

    asyncio.run(main())


def test_a_bot_declines_seats_and_takes_no_more_matches_than_its_limit(server, client):
    asked, gate, pick = queue.Queue(), threading.Event(), anything()

    def choose(decision):
        asked.put(decision.rules.name)
        gate.wait()
        return pick(decision)

    options = {"max_matches": 1, "accept": lambda seating: seating.rules.name == "golf-4"}
    with running(server.address, choose, "choosy", **options):
        try:
            assert seated(client, "choosy").result().reason == v1.END_REASON_WALKOVER
            match = seated(client, "choosy", "golf-4")
            assert asked.get() == "golf-4"
            with pytest.raises(errors.LimitReachedError, match="as many matches as it takes"):
                seated(client, "choosy", "golf-4")
        finally:
            gate.set()
        assert match.result().reason == v1.END_REASON_COMPLETED


def test_a_bot_hears_of_a_match_that_ended_while_it_was_away(durable):
    asked, gate, outcomes = threading.Event(), threading.Event(), queue.Queue()

    def choose(decision):
        asked.set()
        gate.wait()
        return decision.legal_moves[0]

    with (
        running(durable.address, choose, "away", on_outcome=outcomes.put),
        backnine.Client(durable.address) as client,
    ):
        match = seated(client, "away")
        asked.wait()
        durable.kill()
        durable.start()
        match.abort()
        gate.set()
        assert outcomes.get().match_ended.reason == v1.END_REASON_ABORTED


def test_time_left_counts_from_when_a_decision_came(server, client):
    busy, gate, left = threading.Event(), threading.Event(), queue.Queue()

    def choose(decision):
        left.put((decision.match_id, decision.time_left_ms))
        busy.set()
        gate.wait()
        return decision.legal_moves[0]

    with running(server.address, choose, "queued"):
        seated(client, "queued")
        busy.wait()
        timed = seated(client, "queued", clock=v1.Clock(decision_ms=100_000))
        time.sleep(2)
        gate.set()
        ms = next(ms for match_id, ms in iter(left.get, None) if match_id == timed.match_id)
    assert ms < 99_000


def test_an_asyncio_bot_plays_on_while_one_decision_hangs_and_fails_with_any(server):
    stuck, pick = [], anything()

    async def choose(decision):
        if decision.rules.name == "skyjo":
            raise ZeroDivisionError
        if decision.rules.name == "golf-6":
            stuck.append(asyncio.current_task())
            await asyncio.Event().wait()
        return pick(decision)

    async def main():
        async with backnine.aio.Client(server.address) as client:
            ready = asyncio.Event()
            run = asyncio.create_task(client.run_bot(choose, "juggler", on_ready=ready.set))
            await ready.wait()
            hanging = await seated(client, "juggler", "golf-6")
            other = await seated(client, "juggler")
            assert (await other.result()).reason == v1.END_REASON_COMPLETED
            await hanging.abort()
            await asyncio.wait(stuck)
            await seated(client, "juggler", "skyjo")
            with pytest.raises(ZeroDivisionError):
                await run

    asyncio.run(main())


INTERRUPTED = """
import asyncio, signal, sys, backnine, backnine.aio
signal.signal(signal.SIGINT, signal.default_int_handler)
def choose(decision):
    print("asked", flush=True)
    sys.stdin.read()
    return decision.legal_moves[0]
options = {"name": sys.argv[1], "on_ready": lambda: print("ready", flush=True)}
if "aio" in sys.argv[1]:
    asyncio.run(backnine.aio.run_bot(choose, **options))
else:
    backnine.run_bot(choose, **options)
"""


@pytest.mark.parametrize(("name", "twice"), [("calm", False), ("calm-aio", False), ("rash", True)])
def test_ctrl_c_finishes_a_bot_s_matches_and_a_second_quits(
    server, client, monkeypatch, name, twice
):
    monkeypatch.setenv("BACKNINE_SERVER", server.address)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED, name], text=True, **pipes) as bot:
        assert bot.stdout.readline() == "ready\n"
        match = seated(client, name, "golf-4")
        assert bot.stdout.readline() == "asked\n"
        bot.send_signal(signal.SIGINT)
        assert "Ctrl-C again quits" in bot.stderr.readline()
        if twice:
            bot.send_signal(signal.SIGINT)
            bot.wait()
        assert (bot.communicate()[1], bot.returncode) == ("", 130 if twice else 0)
    assert (match.view().match.state == v1.MATCH_STATE_ENDED) != twice


def test_a_bot_that_drains_finishes_its_match_through_a_restart(durable):
    matches, pick, restarted = [], anything(), threading.Event()

    def seat_once():
        if not matches:
            matches.append(seated(client, "leaving", "golf-4"))

    def choose(decision):
        if not restarted.is_set():
            restarted.set()
            client.drain()
            durable.kill()
            durable.start()
        return pick(decision)

    with backnine.Client(durable.address) as client:
        client.run_bot(choose, "leaving", on_ready=seat_once)
        assert matches[0].view().match.end_reason == v1.END_REASON_COMPLETED
