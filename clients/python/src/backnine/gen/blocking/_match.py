# Written by clients/python/generate. Do not edit.
# Its source is aio/_match.py.
"""A match, as anyone who may watch it sees it."""

from __future__ import annotations

import secrets
from collections.abc import Generator, Callable
from contextlib import closing

from backnine import _retry, v1
from backnine.errors import BacknineError, MatchNotFoundError

from ._connection import Connection
from ._log import Log

Updates = Generator[v1.WatchMatchResponse, None]


class Match:
    """A match and a token. The token decides what is seen, and what is allowed."""

    def __init__(self, connection: Connection, match_id: str, token: str | None) -> None:
        self._connection = connection
        self.match_id = match_id
        self.token = token
        self.log = Log(connection, v1.LogSource(match_id=match_id), token)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.match_id}>"

    def view(self, *, include_text: bool = False) -> v1.GetViewResponse:
        """The match, its table and its scorecard, now."""
        request = v1.GetViewRequest(match_id=self.match_id, include_text=include_text)
        method = self._connection.matches.GetView
        return self._connection.call(method, request, token=self.token)

    def watch(
        self, after_seq: int = 0, *, include_view: bool = False, include_text: bool = False
    ) -> Updates:
        """Updates until the match ends: one at once, then one whenever events happen.
        Each event comes once and in order, even across reconnections."""
        request = v1.WatchMatchRequest(
            match_id=self.match_id,
            after_seq=after_seq,
            include_view=include_view,
            include_text=include_text,
        )
        return self._follow(request, self._watch_once)

    def _watch_once(self, request: v1.WatchMatchRequest) -> Updates:
        method = self._connection.matches.WatchMatch
        return self._connection.stream(method, request, token=self.token)

    def _follow(
        self, request: v1.WatchMatchRequest, attempt: Callable[[v1.WatchMatchRequest], Updates]
    ) -> Updates:
        connection = self._connection
        backoff = connection.backoff()
        last_decision = None
        while True:
            try:
                with closing(attempt(request)) as updates:
                    for update in updates:
                        backoff.reset_timer()
                        request.after_seq = update.seq
                        decision = update.decision.decision_id
                        if update.events or update.ended or decision != last_decision:
                            last_decision = decision
                            self._saw(update)
                            yield update
                        if update.ended:
                            return
                raise _retry.dropped("the stream ended before the match")
            except BacknineError as error:
                connection.pause(backoff, error)

    def events(
        self, after_seq: int = 0, *, include_text: bool = False
    ) -> Generator[v1.SeenEvent, None]:
        """Each event, until the match ends."""
        with closing(self.watch(after_seq, include_text=include_text)) as updates:
            for update in updates:
                for event in update.events:
                    yield event

    def result(self) -> v1.MatchEnded:
        """Waits for the end of the match, and tells how it went."""
        seq = (self.view()).view.seq
        with closing(self.events(max(seq - 1, 0))) as events:
            for event in events:
                if event.HasField("match_ended"):
                    return event.match_ended
        raise BacknineError(f"match {self.match_id} is over, but its last event does not say so")

    def start(self, *, fill_with: str = "") -> None:
        """Deals now. Awaited seats go to the bot `fill_with`, or else are dropped. For its host."""
        request = v1.StartMatchRequest(match_id=self.match_id, fill_with=fill_with)
        self._connection.call(self._connection.matches.StartMatch, request, token=self.token)

    def set_seat(
        self,
        seat: int | None = None,
        player: v1.Player | None = None,
        *,
        give_back: bool = False,
        remove: bool = False,
        request_id: str | None = None,
    ) -> str:
        """Changes who plays a seat, by default the token's own. A `bot()` stands in until
        `give_back`. For `reserved()` this returns a new token, and the old one stops working."""
        request = v1.SetSeatRequest(
            match_id=self.match_id,
            request_id=request_id or secrets.token_urlsafe(24),
            seat=seat,
            player=player,
            give_back=give_back,
            remove=remove,
        )
        method = self._connection.matches.SetSeat
        changed = self._connection.call(method, request, token=self.token)
        if changed.seat_token:
            self._token_issued(changed.seat_token)
        return changed.seat_token

    def pause(self) -> None:
        """Stops the clocks. For its host."""
        self._set_clock(v1.SetClockRequest(pause=True))

    def resume(self) -> None:
        """Starts the clocks again. For its host."""
        self._set_clock(v1.SetClockRequest(resume=True))

    def add_time(self, ms: int, *, seat: int | None = None) -> None:
        """Adds to one seat's bank, or to each. For its host."""
        self._set_clock(v1.SetClockRequest(add=v1.AddedTime(seat=seat, ms=ms)))

    def _set_clock(self, request: v1.SetClockRequest) -> None:
        request.match_id, request.request_id = self.match_id, secrets.token_urlsafe(16)
        self._connection.call(self._connection.matches.SetClock, request, token=self.token)

    def abort(self) -> None:
        """Ends the match with no winner. For its host."""
        request = v1.AbortMatchRequest(match_id=self.match_id)
        self._connection.call(self._connection.matches.AbortMatch, request, token=self.token)

    def delete(self) -> None:
        """Deletes a match that is over. For its host."""
        request = v1.DeleteMatchRequest(match_id=self.match_id)
        method = self._connection.matches.DeleteMatch
        try:
            self._connection.call(method, request, token=self.token)
        except MatchNotFoundError as error:
            # The attempt whose answer was lost did it.
            if not error.retried:
                raise

    def _token_issued(self, token: str) -> None:
        """Lets a seat go on with the token that replaced its own."""

    def _saw(self, update: v1.WatchMatchResponse) -> None:
        """Lets a seat remember what it was shown."""
