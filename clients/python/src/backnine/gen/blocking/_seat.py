# Written by clients/python/generate. Do not edit.
# Its source is aio/_seat.py.
"""One seat of a match: taking it, and playing it."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Generator, Callable
from contextlib import closing

from google.protobuf.json_format import MessageToDict

from backnine import fairness, v1
from backnine._blocking_transport import Returned, resolve
from backnine._decision import Answer, Decision, split
from backnine.errors import (
    BadCredentialsError,
    IllegalMoveError,
    InvalidMoveError,
    MatchOverError,
    NotAllowedError,
    StaleDecisionError,
)

from ._connection import Connection
from ._log import Log
from ._match import Match, Updates
from ._seat_stream import SeatStream

_log = logging.getLogger("backnine")
_RECENT_EVENTS = 64


class Seat(Match):
    """A match, seen from the seat with this `number`. Keep `token` to come back to it."""

    def __init__(
        self, connection: Connection, match_id: str, token: str, seat: int, kept: fairness.Receipt
    ) -> None:
        super().__init__(connection, match_id, token)
        self.number = seat
        self._kept = kept
        self._seen: dict[int, v1.SeenEvent] = {}
        # The decision whose latest move was illegal, and the one that a stand-in took over.
        self._refused: int | None = None
        self._taken_over: int | None = None
        self._stream = SeatStream(connection, token)

    def view(self, *, include_text: bool = False) -> v1.GetViewResponse:
        """The match, its table and its scorecard, and the seat's pending decision."""
        now = super().view(include_text=include_text)
        if now.view.HasField("seat"):
            self.number = now.view.seat
        return now

    def decisions(self, *, include_text: bool = False) -> Generator[Decision, None]:
        """Each decision of this seat, until the match ends. One comes again only if `move`
        was refused for it, and the loop went on. `include_text` fills in each one's `text`."""
        rules = (self.view()).match.rules
        events: list[v1.SeenEvent] = []
        given = None
        request = v1.WatchMatchRequest(match_id=self.match_id, include_text=include_text)
        with closing(self._follow(request, self._open_stream)) as updates:
            for update in updates:
                events += update.events
                if not update.HasField("decision") or update.decision.decision_id == given:
                    continue
                given = update.decision.decision_id
                message = v1.BotDecision(
                    match_id=self.match_id, decision=update.decision, events=events
                )
                if include_text:
                    message.text = _text(update.decision, events)
                events = []
                yield (decision := Decision(message, rules))
                while self._refused == given:
                    self._refused = None
                    yield decision
                if self._taken_over == given:
                    # It may still be pending when the seat is given back.
                    given = self._taken_over = None

    def _open_stream(self, request: v1.WatchMatchRequest) -> Updates:
        stream = self._stream = SeatStream(self._connection, self.token)
        return stream.watch(request)

    def move(
        self,
        decision: Decision | v1.Decision,
        move: v1.Move | str,
        note: str = "",
        *,
        include_text: bool = False,
        request_id: str | None = None,
    ) -> v1.SubmitMoveResponse:
        """Makes a move, which may be text such as "swap 3", exactly once. It is durable when this
        returns the `events` that came of it, and the seat's next `decision` if it has one."""
        request = v1.SubmitMoveRequest(request_id=request_id or "", include_text=include_text)
        if isinstance(move, str):
            request.move_text, request.note = move, split((v1.Move(), note))[1]
        else:
            move, request.note = split((move, note))
            request.move.CopyFrom(move)
        return self._submit(decision, request)

    def _submit(
        self, decision: Decision | v1.Decision, request: v1.SubmitMoveRequest
    ) -> v1.SubmitMoveResponse:
        request.match_id, request.decision_id = self.match_id, decision.decision_id
        request.request_id = request.request_id or secrets.token_urlsafe(16)
        self._refused = None
        try:
            return self._connection._retrying(lambda: self._submit_once(request))
        except (IllegalMoveError, InvalidMoveError):
            self._refused = decision.decision_id
            raise
        except NotAllowedError:
            self._taken_over = decision.decision_id
            raise

    def _submit_once(self, request: v1.SubmitMoveRequest) -> v1.SubmitMoveResponse:
        connection, stream = self._connection, self._stream
        if stream.token == self.token and (moved := stream.move(request)):
            return moved
        return connection._call_once(connection.matches.SubmitMove, request, self.token)

    def play(
        self, choose: Callable[[Decision], Returned[Answer]], *, include_text: bool = False
    ) -> v1.MatchEnded:
        """Plays the seat to the end of the match, with the same function as a bot has. A move
        that comes too late, or after a bot has stood in, gets a warning; an illegal one raises."""
        with closing(self.decisions(include_text=include_text)) as decisions:
            for decision in decisions:
                move, note = split(resolve(choose(decision)))
                request = v1.SubmitMoveRequest(move=move, note=note, brief=True)
                try:
                    self._submit(decision, request)
                except (StaleDecisionError, MatchOverError, NotAllowedError) as error:
                    _log.warning("too late for %r: %s", decision, error)
        return self.result()

    def hint(self) -> v1.GetHintResponse:
        """The legal moves of the pending decision, best first. For practice matches."""
        request = v1.GetHintRequest(match_id=self.match_id)
        method = self._connection.matches.GetHint
        return self._connection.call(method, request, token=self.token, slow=True)

    def resign(self) -> None:
        """Leaves the match. The others play on. Before the deal, this frees the seat."""
        request = v1.ResignMatchRequest(match_id=self.match_id)
        self._connection.call(self._connection.matches.ResignMatch, request, token=self.token)

    def rematch(self) -> Seat:
        """Takes this player's seat in the match that follows. It is dealt once all have asked."""
        connection = self._connection
        request = v1.RematchRequest(
            match_id=self.match_id,
            request_id=secrets.token_urlsafe(24),
            nonce=secrets.token_bytes(32),
        )
        seated = connection.call(connection.matches.Rematch, request, token=self.token)
        return join(Match(connection, seated.match_id, seated.seat_token), "", None, None)

    def receipt(self) -> fairness.Receipt:
        """What the seat knew before it sent its nonce, and the events that it has seen."""
        events = [MessageToDict(self._seen[seq]) for seq in sorted(self._seen)]
        return fairness.Receipt(self._kept.commitment, self._kept.nonces, self._kept.rules, events)

    def check_fairness(self) -> fairness.Report:
        """Checks the finished match's deals here, not on the server. See docs/fairness.md."""
        return fairness.check(self.log.export(), self.receipt())

    def _token_issued(self, token: str) -> None:
        self.token = token
        self.log = Log(self._connection, v1.LogSource(match_id=self.match_id), token)

    def _saw(self, update: v1.WatchMatchResponse) -> None:
        # A start without some seats renumbers the others.
        if update.HasField("decision"):
            self.number = update.decision.seat
        for event in update.events:
            self._seen.setdefault(event.seq, event)


def _text(decision: v1.Decision, events: list[v1.SeenEvent]) -> str:
    """Puts together the pieces that the server wrote, as it does for a bot."""
    story = "".join(f"{event.text}\n" for event in events[-_RECENT_EVENTS:])
    table = f"{decision.view.text}\n\nYou have seat {decision.seat}.\n{decision.text}"
    return f"What just happened:\n{story}\n{table}\nLegal moves: {', '.join(decision.legal_texts)}"


def join(
    match: Match, name: str, seat: int | None, commitment: bytes | None, user_id: str = ""
) -> Seat:
    """Takes the seat of the match's token, or else an open one."""
    connection = match._connection
    kept = fairness.Receipt(commitment)
    seat_token = None
    # The order is the proof: read the commitment, the rules and earlier nonces, and only then
    # send a nonce.
    try:
        now = match.view()
        kept.commitment = commitment or now.match.commitment
        kept.rules = MessageToDict(now.match.rules)
        if match.token and (own := _own_seat(now)) is not None:
            if seat not in (None, own):
                raise ValueError(f"the token is for seat {own}, not seat {seat}")
            if not now.match.players[own].awaited:
                return Seat(connection, match.match_id, match.token, own, kept)
            seat_token = match.token
        if now.view.seq:
            kept.nonces = _nonces_so_far(match)
    except (BadCredentialsError, NotAllowedError):
        # An open seat needs only the match's id, even where watching needs a token.
        if match.token:
            raise
    request = v1.JoinMatchRequest(
        match_id=match.match_id,
        request_id=secrets.token_urlsafe(24),
        name=name,
        user_id=user_id,
        seat=None if seat_token else seat,
        nonce=secrets.token_bytes(32),
    )
    joined = connection.call(connection.matches.JoinMatch, request, token=match.token)
    kept.nonces[joined.seat] = request.nonce
    return Seat(connection, match.match_id, seat_token or joined.seat_token, joined.seat, kept)


def _own_seat(now: v1.GetViewResponse) -> int | None:
    """The view has no seat while a bot stands in, and an older server sets only the view's."""
    if now.HasField("seat"):
        return now.seat
    return now.view.seat if now.view.HasField("seat") else None


def _nonces_so_far(match: Match) -> dict[int, bytes]:
    with closing(match.watch()) as updates:
        for update in updates:
            joins = [event.joined for event in update.events if event.HasField("joined")]
            return {joined.seat: joined.nonce for joined in joins}
    return {}


class HostedMatch(Match):
    """A match, as its host has it. `tickets` holds the tokens to hand out."""

    def __init__(self, connection: Connection, tickets: v1.Tickets) -> None:
        super().__init__(connection, tickets.match_id, tickets.host_token)
        self.tickets = tickets

    def join(self, seat: int, *, name: str = "", user_id: str = "") -> Seat:
        """Takes a reserved or open seat, by the number that it was created with."""
        tokens = self.tickets.seat_tokens
        if not 0 <= seat < len(tokens):
            raise ValueError(f"there is no seat {seat}; seats: 0 to {len(tokens) - 1}")
        match = Match(self._connection, self.match_id, tokens[seat] or self.token)
        # A token names its own seat, whose number a start may have changed.
        wanted = None if tokens[seat] else seat
        return join(match, name, wanted, self.tickets.commitment, user_id)
