"""Faults that a real server cannot be told to make, from a scripted one. Each test runs on
both the blocking and the asyncio client."""

import asyncio
import inspect
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from players import AGAINST_GREEDY

import backnine
import backnine.aio
from backnine import _aio_transport, _blocking_transport, _retry, errors, moves, v1
from backnine.aio import _bot as aio_bot
from backnine.gen.blocking import _bot as blocking_bot

Code = grpc.StatusCode
HANG = object()
CASES = json.loads((Path(__file__).parents[2] / "retry-cases.json").read_text())


class Scripted(grpc.GenericRpcHandler):
    """Answers each call with the next script: messages, then maybe a failure or silence."""

    def __init__(self):
        self.scripts, self.requests = [], []

    def service(self, details):
        return grpc.stream_stream_rpc_method_handler(self.answer)

    def answer(self, requests, context):
        self.requests.append(next(requests))
        for step in self.scripts.pop(0):
            if step is HANG:
                gone = threading.Event()
                if context.add_callback(gone.set):
                    gone.wait()
            elif isinstance(step, tuple):
                code, reason = step
                context.set_trailing_metadata([("backnine-reason", reason)] if reason else [])
                context.abort(code, "scripted")
            elif isinstance(step, float):
                _blocking_transport.sleep(step)
            elif callable(step):
                step(next(requests))
            else:
                yield step.SerializeToString()


@pytest.fixture(params=["blocking", "asyncio"])
def scripted(request):
    """Runs `act(client)` against scripts, and gives its result and the requests it made."""
    handler = Scripted()
    server = grpc.server(ThreadPoolExecutor(8), [handler])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()

    async def on_asyncio(act, retry_for):
        async with backnine.aio.Client(address, retry_for=retry_for) as client:
            result = act(client)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

    def run(act, *scripts, retry_for=60):
        handler.scripts, handler.requests = list(scripts), []
        if request.param == "asyncio":
            return asyncio.run(on_asyncio(act, retry_for)), handler.requests
        with backnine.Client(address, retry_for=retry_for) as client:
            result = act(client)
            return list(result) if inspect.isgenerator(result) else result, handler.requests

    yield run
    server.stop(None)


def update(*seqs, ended=False):
    events = [v1.SeenEvent(seq=seq) for seq in seqs]
    return v1.WatchMatchResponse(events=events, seq=seqs[-1], ended=ended)


@pytest.mark.parametrize("case", CASES["failures"], ids=lambda c: f"{c['code']}-{c['reason']}")
@pytest.mark.parametrize(
    ("act", "answer"),
    [
        (lambda client: client.create_match("play-nine", AGAINST_GREEDY), v1.CreateMatchResponse()),
        (lambda client: client.match("m").events(), update(1, ended=True)),
    ],
    ids=["call", "stream"],
)
def test_a_failure_is_retried_as_the_shared_cases_say(scripted, act, answer, case):
    scripts = [(Code[case["code"]], case["reason"])], [answer]
    if case["gives_up_with"] is None:
        with pytest.raises(errors.BacknineError) as raised:
            scripted(act, *scripts)
        assert (raised.value.code.name, raised.value.retried) == (case["code"], False)
        return
    _, (first, second) = scripted(act, *scripts)
    assert first == second
    with pytest.raises(errors.BacknineError) as raised:
        scripted(act, *scripts, retry_for=0)
    assert raised.value.reason == case["gives_up_with"]


def test_pauses_grow_as_the_shared_cases_say():
    ceiling = 0
    for step in CASES["pauses"]:
        ceiling = _retry.next_ceiling(ceiling, step["attempt_ms"] / 1000)
        assert round(ceiling * 1000) == step["ceiling_ms"]


def test_a_silent_call_is_repeated_with_its_long_request_id(scripted, monkeypatch):
    monkeypatch.setattr(_retry, "SILENCE_SECONDS", 1.0)
    _, (first, second) = scripted(
        lambda client: client.create_match("play-nine", AGAINST_GREEDY),
        [HANG],
        [v1.CreateMatchResponse()],
    )
    assert first == second
    assert len(v1.CreateMatchRequest.FromString(first).request_id) >= 22


def test_a_reason_from_a_later_release_is_kept_on_the_base_exception(scripted):
    with pytest.raises(errors.BacknineError) as raised:
        scripted(lambda client: client.get_rules("x"), [(Code.FAILED_PRECONDITION, "NEW")])
    assert (type(raised.value), raised.value.reason) == (errors.BacknineError, "NEW")


def test_a_delete_whose_answer_was_lost_succeeds(scripted):
    _, requests = scripted(
        lambda client: client.match("m").delete(),
        [(Code.UNAVAILABLE, "")],
        [(Code.NOT_FOUND, "MATCH_NOT_FOUND")],
    )
    assert len(requests) == 2


def test_a_watch_resumes_after_a_failure_an_early_end_and_silence(scripted, monkeypatch):
    monkeypatch.setattr(_retry, "SILENCE_SECONDS", 2.0)
    events, requests = scripted(
        lambda client: client.match("m").events(),
        [update(1, 2), (Code.UNAVAILABLE, "")],
        [update(3)],
        [update(4), HANG],
        [update(5, ended=True)],
    )
    assert [event.seq for event in events] == [1, 2, 3, 4, 5]
    assert [v1.WatchMatchRequest.FromString(r).after_seq for r in requests] == [0, 2, 3, 4]


def test_heartbeats_are_not_updates(scripted):
    beat = v1.WatchMatchResponse(seq=1)
    script = [update(1), beat, beat, update(2, ended=True)]
    updates, _ = scripted(lambda client: client.match("m").watch(), script)
    assert [each.seq for each in updates] == [1, 2]


def test_a_broken_export_starts_over(scripted):
    first, second = v1.ExportLogResponse(data=b"a\n"), v1.ExportLogResponse(data=b"b\n")
    broken = [first, (Code.UNAVAILABLE, "")]
    log, _ = scripted(lambda client: client.match("m").log.export(), broken, [first, second])
    assert log == b"a\nb\n"


def test_a_message_may_pass_grpc_s_default_limit(scripted):
    big = v1.GetRulesResponse(sheet="x" * (15 << 20))
    assert scripted(lambda client: client.get_rules("x"), [big])[0] == big


def test_a_bot_s_nonce_is_one_for_each_commitment(scripted):
    nonces = []

    def invite(commitment, ending):
        seating = v1.Seating(match_id="m", seat=0, commitment=commitment, awaited=True)
        return [
            v1.PlayResponse(welcome=True, seatings=[seating]),
            lambda request: nonces.append(v1.PlayRequest.FromString(request).acceptances[0].nonce),
            ending,
        ]

    with pytest.raises(errors.StreamReplacedError):
        scripted(
            lambda client: client.run_bot(lambda decision: moves.knock(), "bot"),
            invite(b"one", (Code.UNAVAILABLE, "")),
            invite(b"one", (Code.UNAVAILABLE, "")),
            invite(b"two", (Code.ABORTED, "STREAM_REPLACED")),
        )
    assert nonces[0] == nonces[1] != nonces[2]


def test_a_bot_merges_small_batches_up_to_half_its_seats_and_still_sees_the_end(
    scripted, monkeypatch
):
    for module in (blocking_bot, aio_bot):
        monkeypatch.setattr(module, "_GAP_SECONDS", 30)
        monkeypatch.setattr(module, "_FILL_SECONDS", 30)
    batches = []

    def choose(decisions):
        batches.append("".join(decision.match_id for decision in decisions))
        return [moves.knock()] * len(decisions)

    seatings = [v1.Seating(match_id=match_id, seat=0) for match_id in "abcdef"]
    script = [
        v1.PlayResponse(welcome=True, seatings=seatings),
        *(v1.PlayResponse(decisions=[v1.BotDecision(match_id=match_id)]) for match_id in "abcd"),
        (Code.ABORTED, "STREAM_REPLACED"),
    ]
    with pytest.raises(errors.StreamReplacedError):
        scripted(lambda client: client.run_batch_bot(choose, "bot"), script)
    assert batches == ["abc", "d"]


@pytest.mark.parametrize("slow_seconds", [-1, 30], ids=["catching up", "filling a batch"])
def test_a_bot_plays_a_seat_that_it_lost_and_got_again(scripted, monkeypatch, slow_seconds):
    for module in (blocking_bot, aio_bot):
        monkeypatch.setattr(module, "_SLOW_SECONDS", slow_seconds)
        monkeypatch.setattr(module, "_GAP_SECONDS", 30)
        monkeypatch.setattr(module, "_FILL_SECONDS", 30)
    asked = []

    def choose(decision):
        asked.append(decision.match_id)
        return moves.knock()

    def ask(match_ids):
        return v1.PlayResponse(decisions=[v1.BotDecision(match_id=name) for name in match_ids])

    script = [
        v1.PlayResponse(welcome=True, seatings=[v1.Seating(match_id=name) for name in "abcd"]),
        ask("b"),
        v1.PlayResponse(outcomes=[v1.Outcome(match_id="a", unseated=True)]),
        v1.PlayResponse(seatings=[v1.Seating(match_id="a")]),
        *(ask("c"), ask("a")),
        (Code.ABORTED, "STREAM_REPLACED"),
    ]
    with pytest.raises(errors.StreamReplacedError):
        scripted(lambda client: client.run_bot(choose, "bot"), script)
    assert asked == ["b", "c", "a"]


def test_a_replaced_bot_that_is_still_answering_does_not_come_back(scripted):
    def choose(decision):
        # The stream ends meanwhile, unseen by an event loop that this blocks.
        _blocking_transport.sleep(0.05)
        return moves.knock()

    asking = v1.PlayResponse(
        welcome=True, seatings=[v1.Seating(match_id="a")], decisions=[v1.BotDecision(match_id="a")]
    )
    script = [asking, 0.02, (Code.ABORTED, "STREAM_REPLACED")]
    for _ in range(3):
        with pytest.raises(errors.StreamReplacedError):
            scripted(lambda client: client.run_bot(choose, "bot"), script, retry_for=0)


def test_a_slow_bot_is_spared_decisions_that_are_over_but_not_their_events(scripted, monkeypatch):
    for module in (blocking_bot, aio_bot):
        monkeypatch.setattr(module, "_SLOW_SECONDS", -1)
        monkeypatch.setattr(module, "_FILL_SECONDS", 30)
    asked = []

    def choose(decision):
        asked.append((decision.match_id, [event.seq for event in decision.events]))
        return moves.knock()

    def ask(match_id, seq):
        decision = v1.BotDecision(match_id=match_id, events=[v1.SeenEvent(seq=seq)])
        return v1.PlayResponse(decisions=[decision])

    script = [
        v1.PlayResponse(welcome=True, seatings=[v1.Seating(match_id=name) for name in "abc"]),
        *(ask("a", 1), ask("b", 1), ask("c", 1), ask("a", 2)),
        v1.PlayResponse(outcomes=[v1.Outcome(match_id="b", match_ended=v1.MatchEnded())]),
        (Code.ABORTED, "STREAM_REPLACED"),
    ]
    with pytest.raises(errors.StreamReplacedError):
        scripted(lambda client: client.run_bot(choose, "bot"), script)
    assert asked == [("a", [1, 2]), ("c", [1])]


def test_the_time_left_runs_down_while_a_decision_waits():
    message = v1.BotDecision(decision=v1.Decision(time_left_ms=10))
    decision = backnine.Decision(message, v1.Rules())
    _blocking_transport.sleep(0.02)
    assert decision.time_left_ms == 0


def test_a_slow_bot_s_answers_leave_one_by_one():
    def slow(item):
        _blocking_transport.sleep(0.01)
        return -item

    groups = []
    _blocking_transport.Workers(slow, int).start([1, 2], groups.append)
    assert groups == [[(1, -1)], [(2, -2)]]


def test_an_asyncio_bot_thinks_about_its_decisions_side_by_side():
    async def main():
        second_sent = asyncio.Event()

        async def think(item):
            if item == 1:
                await second_sent.wait()
            return -item

        groups = asyncio.Queue()
        async with _aio_transport.Workers(think, int) as workers:
            workers.start([1, 2], groups.put_nowait)
            first = await groups.get()
            second_sent.set()
            return [first, await groups.get()]

    assert asyncio.run(main()) == [[(2, -2)], [(1, -1)]]


def test_every_reason_in_the_protocol_has_its_own_exception():
    names = [name.removeprefix("ERROR_REASON_") for name in v1.ErrorReason.keys()[1:]]
    for name in names:
        assert type(errors.BacknineError.from_status(Code.UNKNOWN, name, "")).reason == name
