"""What an app needs beyond one match: users, the feed, the lobby, seats and clocks."""

import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from players import anything, running

import backnine
from backnine import bot, errors, open_seat, reserved, v1

KEY = "a key of sixteen characters or more"
CLUB = [sys.executable, str(Path(__file__).parents[1] / "examples/club.py")]


@pytest.fixture
def app():
    with (
        backnine.PrivateServer(args=["--test-clock"]) as server,
        backnine.Client(server.address, key=KEY) as client,
    ):
        yield client


def test_lists_find_a_match_by_user_and_label(app):
    players = [reserved(user_id="ann"), bot("greedy")]
    match = app.create_match("skyjo", players, labels={"room": "1"})
    app.create_match("skyjo", [reserved(user_id="bob"), bot("greedy")])
    for found in app.list_matches(user_id="ann"), app.list_matches(labels={"room": "1"}):
        assert [row.match_id for row in found] == [match.match_id]
    match.abort()
    hour = timedelta(hours=1)
    assert len(list(app.list_matches(ended_after=datetime.now() - hour))) == 1
    assert not list(app.list_matches(ended_after=datetime.now() + hour))


def test_the_feed_goes_on_from_its_cursor(app):
    match = app.create_match("skyjo", [reserved(), reserved()])
    match.abort()
    *_, page = app.changes(follow=False)
    assert page.matches[-1].end_reason == v1.END_REASON_ABORTED
    assert not list(app.changes(page.cursor, follow=False))
    match.delete()
    assert next(app.changes(page.cursor)).deleted_ids == [match.match_id]


def test_a_seed_fixes_the_deal_and_the_host_steps_through_the_running_match(app):
    def turned_up(player):
        match = app.create_match("skyjo", [player, reserved()], practice=v1.Practice(seed=7))
        seat = match.join(0)
        return seat.move(next(seat.decisions()), "flip 0").decision.view

    first, second = turned_up(reserved()), turned_up(open_seat())
    assert (first.grids, first.pile) == (second.grids, second.pile)
    running = app.create_match("skyjo", [reserved(), reserved()])
    *_, frame = running.log.frames(include_text=True)
    assert frame.view.text == running.view(include_text=True).view.text != ""
    assert app.score_hand("play-nine", "7 ? ? ? / ? ? ? 3").score.strokes == 10


def test_a_seat_follows_its_number_and_its_token(app):
    match = app.create_match("skyjo", [open_seat(), reserved(), bot("greedy")])
    seat = match.join(1)
    match.start()
    old = seat.token
    assert seat.set_seat(player=reserved()) == seat.token != old
    made = seat.move(next(seat.decisions()), "flip 0", include_text=True)
    assert seat.number == 0
    assert made.events[0].text
    assert "flip 1" in made.decision.legal_texts


def test_a_host_joins_a_seat_by_the_number_that_it_was_created_with(app):
    match = app.create_match("skyjo", [open_seat(), reserved(), reserved()])
    match.start()
    assert [match.join(1).number, match.join(2).number] == [0, 1]


def test_play_outlasts_a_stand_in_and_coming_back_claims_no_nonce(app):
    match = app.create_match("skyjo", [reserved(), bot("greedy")], holes=1)

    def too_slow(decision):
        match.set_seat(0, bot("greedy"))
        return decision.legal_moves[0]

    assert match.join(0).play(too_slow).reason == v1.END_REASON_COMPLETED
    assert match.join(0).receipt().nonces == {}


def test_a_decision_that_a_stand_in_left_comes_again(server, client):
    with running(server.address, anything(), "absent"):
        pass
    seat = client.create_match("skyjo", [reserved(), reserved()]).join(0)
    decisions = seat.decisions()
    decision = next(decisions)
    seat.set_seat(player=bot("absent"))
    with pytest.raises(errors.NotAllowedError):
        seat.move(decision, "flip 0")
    seat.set_seat(give_back=True)
    assert next(decisions).decision_id == decision.decision_id


def test_strangers_meet_and_play_again(app):
    ann, bob = (app.join_or_create("skyjo", [open_seat()] * 2, user_id=user) for user in "ab")
    assert ann.match_id == bob.match_id
    ann.resign()
    assert ann.rematch().match_id == bob.rematch().match_id != ann.match_id


def test_only_a_running_clock_runs_out(app):
    clock = v1.Clock(decision_ms=60_000, max_timeouts=0)
    match = app.create_match("skyjo", [reserved(), bot("greedy")], clock=clock)
    next(match.join(0).decisions())
    match.pause()
    match.add_time(60_000)
    app.advance_clock(600_000)
    match.resume()
    app.advance_clock(90_000)
    assert match.view().match.state != v1.MATCH_STATE_ENDED
    app.advance_clock(90_000)
    assert list(match.result().winners) == [1]


def test_the_club_counts_each_match_once_across_kills(durable, tmp_path):
    variables = os.environ | {"BACKNINE_SERVER": durable.address, "BACKNINE_KEY": KEY}
    options = {"cwd": tmp_path, "env": variables, "text": True}

    def club(*words):
        return subprocess.check_output([*CLUB, *words], **options)

    for _ in range(2):
        club("new", "ann", "bob")
        with subprocess.Popen([*CLUB, "notify"], stdout=subprocess.PIPE, **options) as notifier:
            try:
                assert "your move" in notifier.stdout.readline()
                with backnine.Client(durable.address, key=KEY) as client:
                    row = next(client.list_matches())
                    user = row.players[row.to_move[0]].user_id
                    assert "flip" in club("play", user)
                    assert user in club("play", user, "flip", "0")
                    client.match(row.match_id).set_seat(1, remove=True)
            finally:
                notifier.kill()
        durable.kill()
        durable.start()
    club("notify", "once")
    assert club("board") == "ann won 2 of 2\nbob won 0 of 2\n"
