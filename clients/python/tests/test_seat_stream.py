"""A seat's stream, and the calls that take its place. Each test runs on both clients."""

import asyncio
import inspect
import json
import queue
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from players import AGAINST_GREEDY, anything

import backnine
import backnine.aio
from backnine import _retry, errors, moves, v1
from backnine.gen.v1.match_service_pb2_grpc import (
    MatchServiceServicer,
    add_MatchServiceServicer_to_server,
)

CLIENTS = Path(__file__).parents[2]
CASES = json.loads((CLIENTS / "stream-cases.json").read_text())["cases"]
FAILURES = json.loads((CLIENTS / "retry-cases.json").read_text())["failures"]


class Proxy(MatchServiceServicer):
    """Passes on what a seat needs, with the fault of a shared case, or with one `failure`."""

    def __init__(self, stub):
        self.stub, self.case, self.failure = stub, {}, None
        self.streams, self.calls, self.moves = [], [], []

    def GetView(self, request, context):  # noqa: N802
        return self.stub.GetView(request, metadata=context.invocation_metadata())

    def WatchMatch(self, request, context):  # noqa: N802
        return self.stub.WatchMatch(request, metadata=context.invocation_metadata())

    def SubmitMove(self, request, context):  # noqa: N802
        self.calls.append(request)
        return self.stub.SubmitMove(request, metadata=context.invocation_metadata())

    def PlayMatches(self, requests, context):  # noqa: N802
        self.streams.append(dict(context.invocation_metadata()).get("backnine-match"))
        if "refuse" in self.case:
            context.abort(grpc.StatusCode[self.case["refuse"]], "refused")
        fault, answers, struck = self.case.get("fault"), queue.SimpleQueue(), threading.Event()

        def up():
            for request in requests:
                if request.HasField("move"):
                    self.moves.append(request.move)
                    if self.failure and len(self.moves) == 1:
                        failed = v1.PlayMatchesResponse(call_id=request.call_id)
                        failed.failure.CopyFrom(self.failure)
                        answers.put(failed)
                        continue
                    if fault and len(self.moves) == 3:
                        struck.set()
                        if fault == "cut_before":
                            answers.put(None)
                        if fault != "cut_after":
                            continue
                if fault != "buffer":
                    yield request

        def down():
            try:
                for answer in upstream:
                    if not struck.is_set():
                        answers.put(answer)
                    elif answer.HasField("moved"):
                        break
            except grpc.RpcError:
                pass
            answers.put(None)

        upstream = self.stub.PlayMatches(up(), metadata=context.invocation_metadata())
        context.add_callback(upstream.cancel)
        threading.Thread(target=down).start()
        yield from iter(answers.get, None)
        if struck.is_set():
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut")


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not pass for a proxy that buffers."""
    monkeypatch.setattr(_retry, "FIRST_UPDATE_SECONDS", 30)


@pytest.fixture
def proxy(client):
    proxy, listener = Proxy(client.connection.matches), grpc.server(ThreadPoolExecutor(8))
    add_MatchServiceServicer_to_server(proxy, listener)
    proxy.address = f"127.0.0.1:{listener.add_insecure_port('127.0.0.1:0')}"
    listener.start()
    yield proxy
    listener.stop(None)


@pytest.fixture(params=[backnine.Client, backnine.aio.Client], ids=["blocking", "asyncio"])
def at_seat(request):
    """Takes a match's first seat, and gives it to each of the `acts` in turn."""

    async def done(result):
        return await result if inspect.isawaitable(result) else result

    async def run(address, match, *acts, **options):
        client = request.param(address, **options)
        try:
            seat = await done(client.join(match.match_id, match.tickets.seat_tokens[0]))
            for act in acts:
                await done(act(seat))
        finally:
            await done(client.close())

    return lambda *args, **options: asyncio.run(run(*args, **options))


def short_match(client):
    return client.create_match("golf-4", AGAINST_GREEDY, holes=1, practice=v1.Practice(seed=1))


def test_a_seat_plays_on_one_stream_with_no_call_for_a_move(at_seat):
    with backnine.PrivateServer() as server, backnine.Client(server.address) as client:
        at_seat(server.address, short_match(client), lambda seat: seat.play(anything()))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        metrics = opener.open(f"{server.address}/metrics").read().decode()
    assert 'calls_total{method="backnine.v1.MatchService/PlayMatches",status="OK"} 1\n' in metrics
    assert "SubmitMove" not in metrics


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_no_move_is_lost_or_doubled_in_the_shared_cases(at_seat, client, proxy, case, monkeypatch):
    if case.get("fault") == "buffer":
        monkeypatch.setattr(_retry, "FIRST_UPDATE_SECONDS", 0.1)
    if case.get("fault") == "drop":
        monkeypatch.setattr(_retry, "SILENCE_SECONDS", 2.0)
    proxy.case, match, pick = case, short_match(client), anything()
    notes, seqs = [], []

    def choose(decision):
        seqs.extend(event.seq for event in decision.events)
        notes.append(f"move {len(notes)}")
        return pick(decision), notes[-1]

    def play(seat):
        return seat.play(choose)

    at_seat(proxy.address, match, play, play)
    remarks = (frame.event.remarks for frame in match.log.frames())
    assert [remark.note for remark in remarks if remark.note] == notes
    assert len(notes) > 3
    assert seqs == list(range(1, len(seqs) + 1))
    assert proxy.streams == [match.match_id] * (case["streams"] + ("remembered" not in case))
    assert len(proxy.calls) == (len(notes) if case["calls"] is None else case["calls"])
    assert all(move.brief for move in proxy.moves + proxy.calls)


@pytest.mark.parametrize(
    "case",
    # `play` takes a stale decision for a late move, and waits for the next.
    [case for case in FAILURES if case["reason"] != "STALE_DECISION"],
    ids=lambda case: f"{case['code']}-{case['reason']}",
)
def test_a_move_s_failure_on_the_stream_is_retried_as_a_call_s(at_seat, client, proxy, case):
    numbers = {name.removeprefix("ERROR_REASON_"): n for name, n in v1.ErrorReason.items()}
    proxy.failure = v1.CallFailure(
        code=grpc.StatusCode[case["code"]].value[0],
        reason=numbers.get(case["reason"], 999) if case["reason"] else 0,
    )

    def play(**options):
        proxy.moves = []
        at_seat(proxy.address, short_match(client), lambda seat: seat.play(anything()), **options)

    if case["gives_up_with"]:
        play()
        assert proxy.moves[0] == proxy.moves[1]
        with pytest.raises(errors.BacknineError) as raised:
            play(retry_for=0)
        assert raised.value.reason == case["gives_up_with"]
    else:
        with pytest.raises(errors.BacknineError) as raised:
            play()
        assert (raised.value.code.name, len(proxy.moves)) == (case["code"], 1)
    assert proxy.calls == []


def test_a_move_too_large_for_the_stream_gets_its_own_error_and_the_loop_goes_on(client):
    seat = short_match(client).join(0)
    decisions = seat.decisions()
    decision = next(decisions)
    with pytest.raises(errors.InvalidRequestError, match="request_id"):
        seat.move(decision, decision.legal_moves[0], request_id="x" * 20_000)
    seat.move(decision, decision.legal_moves[0])
    assert next(decisions).decision_id > decision.decision_id


def test_a_move_from_another_task_is_made_while_the_loop_waits(server):
    async def main():
        async with backnine.aio.Client(server.address) as client:
            match = await client.create_match("play-nine", AGAINST_GREEDY, holes=1)
            seat = await match.join(0)
            decisions = seat.decisions()
            first = await anext(decisions)
            waiting = asyncio.ensure_future(anext(decisions))
            await asyncio.sleep(0)
            await seat.move(first, moves.flip(0))
            assert (await waiting).slots[0].face_up
            await decisions.aclose()

    asyncio.run(main())
