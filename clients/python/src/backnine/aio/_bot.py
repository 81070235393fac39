"""A bot's stream: decisions in, answers out, for all of its matches."""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing, closing
from functools import partial
from typing import TypeAlias, TypedDict

from google.protobuf.json_format import MessageToDict

from backnine import _retry, fairness, v1
from backnine._aio_transport import Returned, Workers, from_any_thread, resolve
from backnine._decision import Answer, Decision, split
from backnine._interrupt import draining_on_interrupt
from backnine._settings import own_key
from backnine.errors import BacknineError, StreamReplacedError

from ._connection import Connection, Duplex

_log = logging.getLogger("backnine")
_GAP_SECONDS, _FILL_SECONDS = 0.0005, 0.005
_SLOW_SECONDS, _MAX_MERGED = 0.25, 256
_MAX_KNOWN_SEATS = 1024

Strategy: TypeAlias = Callable[[Decision], Returned[Answer]]
BatchStrategy: TypeAlias = Callable[[Sequence[Decision]], Returned[Iterable[Answer]]]
_Stream: TypeAlias = Duplex[v1.PlayRequest, v1.PlayResponse]


class BotOptions(TypedDict, total=False):
    """The keyword arguments of `run_bot` and `run_batch_bot`."""

    games: Sequence[str]
    """The games that the bot plays. Default: any."""
    moves: Sequence[str]
    """Which of "pass" and "choose" it can make. It is not seated under rules that need one that it
    leaves out."""
    max_decisions: int
    """The most decisions that it takes at once, up to 4,096. Default: 256."""
    max_matches: int
    """The most matches that it plays at once. Default: no limit."""
    accept: Callable[[v1.Seating], Returned[bool]]
    """Called for each new seat. If it returns False, the bot resigns that seat."""
    include_text: bool
    """Fills in each decision's `text`."""
    observations: bool
    """Fills in each decision's `observation` and `action_mask`."""
    on_ready: Callable[[], Returned[object]]
    """Called once the bot can be seated, and after each reconnection."""
    on_outcome: Callable[[v1.Outcome], Returned[object]]
    """Called when a hole or a match ends, or after a reconnection if it ended meanwhile."""
    on_refusal: Callable[[v1.Refusal], Returned[object]]
    """Called for an illegal or late answer, in place of the warning."""
    on_receipt: Callable[[str, fairness.Receipt], Returned[object]]
    """Called with a match's id when the bot adds a nonce to it; see docs/fairness.md."""


class Bot:
    """One run of a bot. Its author's code is called outside the retry loop, so that no
    exception of theirs can be taken for an outage."""

    def __init__(self, connection: Connection, name: str, options: BotOptions) -> None:
        if unknown := options.keys() - BotOptions.__annotations__.keys():
            known = ", ".join(BotOptions.__annotations__)
            raise TypeError(f"a bot has no option {min(unknown)!r}; options: {known}")
        games, moves = options.get("games", ()), options.get("moves", ())
        self._connection = connection
        self._options = options
        self._hello = v1.Hello(
            name=name,
            max_matches=options.get("max_matches", 0),
            include_text=options.get("include_text", False),
            games=[games] if isinstance(games, str) else games,
            moves=[moves] if isinstance(moves, str) else moves,
            max_decisions=options.get("max_decisions", 0),
            observations=options.get("observations", False),
        )
        self._rules: dict[tuple[str, int], v1.Rules] = {}
        self._nonces: dict[tuple[str, int], tuple[bytes, bytes]] = {}
        # For each seat whose match has not been seen to end: the last hole that has.
        self._holes: dict[tuple[str, int], int] = {}
        self._declined: set[tuple[str, int]] = set()
        self._stream: _Stream | None = None
        self._draining = False

    def drain(self) -> None:
        """Takes no more matches. The run returns when those that it has are over."""
        self._draining = True
        if self._stream:
            self._stream.send(v1.PlayRequest(drain=True))

    async def run(self, choose: Strategy) -> None:
        def shown(decision: Decision) -> Returned[Answer]:
            try:
                return choose(decision)
            except Exception:
                _log.error("%s failed on %r", self._hello.name, decision)
                raise

        def send(stream: _Stream, answers: list[tuple[Decision, Answer]]) -> None:
            stream.send(_request(answers))

        async with (
            Workers(shown, lambda decision: (decision.match_id, decision.seat)) as workers,
            aclosing(self._batches(workers.cancel)) as batches,
        ):
            async for stream, decisions in batches:
                workers.start(decisions, partial(send, stream))

    async def run_batches(self, choose: BatchStrategy) -> None:
        async with aclosing(self._batches(lambda place: None)) as batches:
            async for stream, decisions in batches:
                answers = list(await resolve(choose(decisions)))
                if len(answers) != len(decisions):
                    raise ValueError(
                        f"the bot gave {len(answers)} answers to {len(decisions)} decisions; "
                        "give one for each, in order"
                    )
                stream.send(_request(zip(decisions, answers, strict=True)))

    async def _batches(
        self, on_seat_over: Callable[[tuple[str, int]], None]
    ) -> AsyncGenerator[tuple[_Stream, list[Decision]], None]:
        rules = self._rules
        with draining_on_interrupt(from_any_thread(self.drain)):
            async with aclosing(self._responses()) as responses:
                async for stream, response, arrived in responses:
                    await self._hear(stream, response)
                    if decisions := [
                        Decision(message, rules[place], arrived)
                        for message in response.decisions
                        if (place := (message.match_id, message.decision.seat))
                        not in self._declined
                    ]:
                        yield stream, decisions
                    for outcome in response.outcomes:
                        place = outcome.match_id, outcome.seat
                        if outcome.HasField("hole_scored"):
                            self._holes[place] = outcome.hole_scored.hole
                        else:
                            for kept in (rules, self._nonces, self._holes):
                                kept.pop(place, None)
                            self._declined.discard(place)
                            on_seat_over(place)
                        if on_outcome := self._options.get("on_outcome"):
                            await resolve(on_outcome(outcome))

    async def _hear(self, stream: _Stream, response: v1.PlayResponse) -> None:
        """Deals with all that comes before a response's decisions."""
        if response.welcome:
            # A new stream tells of every seat again.
            self._rules.clear()
            _log.info("%s is connected", self._hello.name)
            if on_ready := self._options.get("on_ready"):
                await resolve(on_ready())
        for seating in response.seatings:
            place = seating.match_id, seating.seat
            self._rules[place] = seating.rules
            if place not in self._holes:
                self._holes[place] = 0
                if (accept := self._options.get("accept")) and not await resolve(accept(seating)):
                    self._declined.add(place)
            if place in self._declined:
                decline = v1.Decline(match_id=seating.match_id, seat=seating.seat)
                stream.send(v1.PlayRequest(declines=[decline]))
            elif seating.awaited:
                await self._accept(stream, seating)
        for refusal in response.refusals:
            if on_refusal := self._options.get("on_refusal"):
                await resolve(on_refusal(refusal))
            else:
                self._warn(refusal)

    async def _responses(self) -> AsyncGenerator[tuple[_Stream, v1.PlayResponse, float], None]:
        """Each response, with the time that its decisions' clocks count from."""
        connection = self._connection
        key = connection.key or own_key()
        backoff = connection.backoff()
        while not self._is_done():
            try:
                with closing(connection.open(connection.bots.Play, token=key)) as stream:
                    stream.read_ahead()
                    stream.send(self._first_request())
                    self._stream, slow = stream, False
                    if self._draining:
                        self.drain()
                    while (response := await stream.read()) is not None:
                        backoff.reset_timer()
                        arrived = stream.arrived
                        await (_catch_up if slow else self._fill_batch)(stream, response)
                        start = time.monotonic()
                        yield stream, response, arrived
                        slow = time.monotonic() - start > _SLOW_SECONDS
                if self._draining:
                    return
                raise _retry.dropped("the server ended the stream")
            except BacknineError as error:
                if self._is_done() or (self._draining and isinstance(error, StreamReplacedError)):
                    return
                await connection.pause(backoff, error)

    def _is_done(self) -> bool:
        """A bot that drains connects again only for the seats that it still has."""
        return self._connection.closed or (self._draining and not self._holes)

    def _first_request(self) -> v1.PlayRequest:
        request = v1.PlayRequest(hello=self._hello)
        for (match_id, seat), hole in list(self._holes.items())[-_MAX_KNOWN_SEATS:]:
            request.hello.known_seats.add(match_id=match_id, seat=seat, hole=hole)
        return request

    async def _fill_batch(self, stream: _Stream, response: v1.PlayResponse) -> None:
        # A message costs as much as dozens of decisions, and small answers lead to small batches.
        # So messages that follow closely are merged, up to half the seats: then bot and server
        # both have work.
        enough = min(len(self._rules), self._hello.max_decisions or 256) // 2
        first, until = stream.arrived, time.monotonic() + _FILL_SECONDS
        while 0 < len(response.decisions) < enough and time.monotonic() < until:
            if _unseats(response) or (more := await stream.poll(_GAP_SECONDS)) is None:
                return
            _merge(response, more, stream.arrived - first)

    async def _accept(self, stream: _Stream, seating: v1.Seating) -> None:
        # A repeated invitation gets the same nonce, so the server cannot ask until it likes one;
        # but a new commitment gets a new nonce, since the server has seen the old.
        place = seating.match_id, seating.seat
        commitment, nonce = self._nonces.get(place, (None, b""))
        if commitment != seating.commitment:
            nonce = secrets.token_bytes(32)
            self._nonces[place] = seating.commitment, nonce
            if on_receipt := self._options.get("on_receipt"):
                rules = MessageToDict(seating.rules)
                receipt = fairness.Receipt(seating.commitment, {seating.seat: nonce}, rules)
                await resolve(on_receipt(seating.match_id, receipt))
        acceptance = v1.Acceptance(match_id=seating.match_id, seat=seating.seat, nonce=nonce)
        stream.send(v1.PlayRequest(acceptances=[acceptance]))

    def _warn(self, refusal: v1.Refusal) -> None:
        _log.warning(
            "%s: the answer to decision %d of match %s was refused: %s",
            *(self._hello.name, refusal.decision_id, refusal.match_id, refusal.message),
        )


def _unseats(response: v1.PlayResponse) -> bool:
    """Nothing may be merged into such a response: its outcome would undo a later seating."""
    return any(outcome.unseated for outcome in response.outcomes)


def _merge(response: v1.PlayResponse, more: v1.PlayResponse, later: float) -> None:
    """Adds a response that came `later` seconds after, as if its clocks had started with these."""
    if later > _FILL_SECONDS:
        for message in more.decisions:
            if message.decision.HasField("time_left_ms"):
                message.decision.time_left_ms += int(1000 * later)
    response.MergeFrom(more)


async def _catch_up(stream: _Stream, response: v1.PlayResponse) -> None:
    """Merges in all that came while the bot thought, less the decisions that are no longer open."""
    first = stream.arrived
    for _ in range(_MAX_MERGED):
        if _unseats(response) or (more := await stream.poll(_FILL_SECONDS)) is None:
            break
        _merge(response, more, stream.arrived - first)
    latest: dict[tuple[str, int], v1.BotDecision] = {}
    for message in response.decisions:
        place = message.match_id, message.decision.seat
        # The earlier decision timed out, so only its events are kept. The seat keeps its position
        # in the queue, so that no seat starves.
        if (earlier := latest.get(place)) is not None:
            earlier.events.extend(message.events)
            message.ClearField("events")
            message.events.extend(earlier.events)
        latest[place] = message
    for outcome in response.outcomes:
        if not outcome.HasField("hole_scored"):
            latest.pop((outcome.match_id, outcome.seat), None)
    still_open = v1.PlayResponse(decisions=latest.values())
    response.ClearField("decisions")
    response.MergeFrom(still_open)


def _request(answers: Iterable[tuple[Decision, object]]) -> v1.PlayRequest:
    request = v1.PlayRequest()
    add = request.answers.add
    for decision, answer in answers:
        move, note = split(answer)
        add(match_id=decision.match_id, decision_id=decision.decision_id, move=move, note=note)
    return request
