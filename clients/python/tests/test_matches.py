"""Games, matches and logs, against a real server."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from players import AGAINST_GREEDY, anything, played

import backnine
from backnine import errors, moves, v1


def test_games_are_listed_explained_and_scored(client):
    assert {"play-nine", "rook-golf"} <= {game.name for game in client.list_games()}
    rules = client.get_rules("play-nine").rules
    assert (rules.grid.rows, rules.grid.columns) == (2, 4)
    assert client.score_hand(rules, "7 7 3 12 / 7 7 3 0").score.strokes == 2


def test_a_rules_file_is_read_as_an_editor_saved_it(client, tmp_path):
    path = tmp_path / "House.TOML"
    path.write_bytes(b'\xef\xbb\xbfextends = "play-nine"\r\nname = "house"\r\n')
    assert client.get_rules(path).rules.name == client.get_rules(str(path)).rules.name == "house"


def test_a_refusal_raises_the_exception_of_its_reason(client):
    with pytest.raises(errors.GameNotFoundError, match="play-ten"):
        client.get_rules("play-ten")
    with pytest.raises(errors.InvalidHandError):
        client.score_hand("play-nine", "1 2 3")
    with pytest.raises(errors.BotNotFoundError):
        client.create_match("play-nine", [backnine.reserved(), backnine.bot("nobody")])
    match = client.create_match("play-nine", AGAINST_GREEDY)
    with pytest.raises(errors.MatchRunningError):
        match.log.export()
    with pytest.raises(errors.BadCredentialsError):
        client.match(match.match_id, "not-a-token").view()


def test_a_name_in_place_of_a_player_says_what_to_write(client):
    with pytest.raises(TypeError, match=r"backnine\.bot\(name\)"):
        client.create_match("play-nine", ["me", "greedy"])


def test_a_refused_decision_comes_again_and_an_answered_one_does_not(client):
    seat = client.create_match("play-nine", AGAINST_GREEDY).join(0)
    decisions = seat.decisions()
    first = next(decisions)
    with pytest.raises(errors.IllegalMoveError):
        seat.move(first, moves.draw_stock())
    assert next(decisions).decision_id == first.decision_id
    seat.move(first, moves.flip(0))
    second = next(decisions)
    assert second.decision_id != first.decision_id
    assert second.slots[0].face_up
    assert moves.flip(0) not in second.legal_moves
    with pytest.raises(errors.StaleDecisionError):
        seat.move(first, moves.flip(1))


def test_decisions_carry_every_event_once_and_in_order(client):
    seen, pick = [], anything()

    def choose(decision):
        seen.extend(event.seq for event in decision.events)
        assert seen[-1] == decision.view.seq
        return pick(decision)

    played(client, choose=choose, holes=2)
    assert seen == list(range(1, seen[-1] + 1))


def test_notes_reach_the_log_cut_to_the_limit_at_a_whole_character(client):
    pick = anything()
    match, _ = played(client, choose=lambda decision: (pick(decision), "x" + "é" * 600))
    notes = {frame.event.remarks.note for frame in match.log.frames()}
    assert "x" + "é" * 511 in notes


def test_two_clients_play_each_other_through_open_seats(client):
    match = client.create_match("rook-golf", [backnine.open_seat()] * 2, holes=1)
    seats = [match.join(1, name="second"), client.join(match.match_id, name="first")]
    assert [seat.number for seat in seats] == [1, 0]
    with pytest.raises(errors.SeatTakenError):
        match.join(0)
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda seat: seat.play(anything()), seats))
    assert results[0] == results[1] == match.result()
    assert [player.name for player in match.view().match.players] == ["first", "second"]


def test_a_token_brings_a_player_back_to_its_seat(client):
    match = client.create_match("play-nine", AGAINST_GREEDY[::-1], holes=1, await_nonces=True)
    token = match.join(1).token
    with pytest.raises(ValueError, match="for seat 1"):
        client.join(match.match_id, token, seat=0)
    assert client.join(match.match_id, token).play(anything()).reason == v1.END_REASON_COMPLETED


def test_play_goes_on_after_the_clock_took_a_move(client):
    clock = v1.Clock(decision_ms=200, max_timeouts=1000)
    match = client.create_match("play-nine", AGAINST_GREEDY, holes=1, clock=clock)
    waited, pick = [], anything()

    def choose(decision):
        assert decision.time_left_ms <= 200
        if not waited:
            waited.append(next(e for e in match.events(decision.view.seq) if e.timed_out))
        return pick(decision)

    assert match.join(0).play(choose).reason == v1.END_REASON_COMPLETED


def test_a_match_can_be_resigned_aborted_and_deleted(client):
    seat = client.create_match("play-nine", AGAINST_GREEDY).join(0)
    seat.resign()
    assert seat.result().winners == [1]
    match = client.create_match("play-nine", AGAINST_GREEDY)
    match.abort()
    assert match.result().reason == v1.END_REASON_ABORTED
    match.delete()
    with pytest.raises(errors.MatchNotFoundError):
        match.delete()


def test_lists_run_over_every_page(client):
    made = [client.create_match("rook-golf", AGAINST_GREEDY, listed=True) for _ in range(55)]
    listed = [match.match_id for match in client.list_matches(game="rook-golf")]
    assert len(listed) == len(set(listed))
    assert {match.match_id for match in made} <= set(listed)


def test_a_log_is_verified_imported_and_stepped_through(client, tmp_path):
    match, _ = played(client, holes=40)
    match.log.save(tmp_path / "match.jsonl")
    log = client.log(tmp_path / "match.jsonl")
    verdict = log.verify()
    assert verdict.valid
    assert verdict.events > 1000
    assert [frame.event.seq for frame in log.frames()] == list(range(1, verdict.events + 1))
    assert [frame.event.seq for frame in log.frames(20, 2, seat=0)] == [20, 21]
    (frame,) = log.frames(20, 1, all_cards=True)
    assert all(slot.HasField("card") for slot in frame.view.grids[1].slots)
    assert client.import_log(gzip.compress(log.export())).result() == match.result()
    lines = log.export().splitlines(keepends=True)
    assert not client.log(b"".join(lines[:20] + lines[21:])).verify().valid


def test_a_fork_is_played_on_with_hints_and_reviewed(client):
    match, _ = played(client)
    fork = match.log.fork(12, AGAINST_GREEDY, redeal_for=0)
    seat = fork.join(0)
    seat.play(lambda decision: seat.hint().moves[0].move)
    assert fork.log.verify().valid
    assert {decision.seat for decision in fork.log.review(seat=0).decisions} == {0}
    assert "fork" in seat.check_fairness().caveats[0]


def test_any_rpc_can_be_called_through_the_connection(client):
    stub = v1.GameServiceStub(client.connection.channel)
    page = client.connection.call(stub.ListGames, v1.ListGamesRequest(page_size=1))
    assert len(page.games) == 1
