"""A real server, killed with no warning."""

import asyncio
import threading

import pytest
from players import AGAINST_GREEDY, anything, running

import backnine
import backnine.aio
from backnine import errors, v1


def own_notes(match):
    return [frame.event.remarks.note for frame in match.log.frames() if frame.event.remarks.note]


def test_no_move_of_nine_holes_is_lost_or_doubled_by_kills(durable):
    sent, restarts, pick = [], {}, anything()

    def choose(decision):
        hole = decision.view.hole
        if hole in (3, 5, 7) and hole not in restarts:
            # The move that this returns meets a dead server.
            durable.kill()
            restarts[hole] = threading.Timer(0.2, durable.start)
            restarts[hole].start()
        sent.append(f"move {len(sent)}")
        return pick(decision), sent[-1]

    with backnine.Client(durable.address) as client:
        match = client.create_match("play-nine", AGAINST_GREEDY, await_nonces=True)
        seat = match.join(0)
        assert seat.play(choose).reason == v1.END_REASON_COMPLETED
        assert len(restarts) == 3
        assert len(match.view().scorecard) == 9
        assert own_notes(match) == sent
        verdict = client.log(match.log.export()).verify()
        assert (verdict.valid, verdict.complete) == (True, True)
        assert seat.check_fairness().caveats == []


def test_asyncio_players_and_watchers_outlast_a_kill(durable):
    async def main():
        async with backnine.aio.Client(durable.address) as client:
            match = await client.create_match("play-nine", AGAINST_GREEDY, holes=3)
            killed, pick = [], anything()

            async def choose(decision):
                if decision.view.hole == 2 and not killed:
                    killed.append(durable.kill())
                    await asyncio.to_thread(durable.start)
                return pick(decision)

            async def watch():
                return [event.seq async for event in match.events()]

            seat = await match.join(0)
            ended, seen = await asyncio.gather(seat.play(choose), watch())
            assert killed
            assert ended.reason == v1.END_REASON_COMPLETED
            assert seen == list(range(1, (await match.log.verify()).events + 1))

    asyncio.run(main())


def test_a_bot_reconnects_and_finishes_its_match(durable):
    killed, pick = [], anything()

    def choose(decision):
        if decision.view.hole == 2 and not killed:
            killed.append(durable.kill())
            durable.start()
        return pick(decision)

    with running(durable.address, choose, "phoenix"), backnine.Client(durable.address) as client:
        players = [backnine.bot("phoenix"), backnine.bot("greedy")]
        match = client.create_match("play-nine", players, holes=3)
        assert match.result().reason == v1.END_REASON_COMPLETED
        assert killed


def test_a_client_gives_up_after_its_time_and_names_the_server(durable):
    durable.kill()
    with (
        backnine.Client(durable.address, retry_for=0.3) as client,
        pytest.raises(errors.UnavailableError, match=r"gave up on 127\.0\.0\.1:\d+ after 0\.3 s"),
    ):
        client.get_rules("play-nine")
