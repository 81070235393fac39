"""The fairness checker, on a real server's logs and on forgeries of them."""

import base64
import copy
import dataclasses
import gzip
import hashlib
import json
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from players import AGAINST_GREEDY, anything, played, running

import backnine
from backnine import fairness, moves, v1

SPECIFICATION = Path(__file__).parents[3] / "docs/fairness.md"


@pytest.fixture(scope="module")
def honest(server):
    with backnine.Client(server.address) as client:
        match, seat = played(client, holes=2)
        return [json.loads(line) for line in match.log.export().splitlines()], seat.receipt()


def as_file(lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def first(lines, kind):
    return next(line[kind] for line in lines if kind in line)


def another(card):
    return "1" if card != "1" else "2"


def test_the_specification_s_vector_is_what_the_checker_computes():
    seed, cards = bytes(range(32)), list("ABCDEFGHIJ")
    key = fairness.deal_key(seed, [b"abc", b"", b"\xff"])
    values = [hashlib.sha256(seed).hexdigest(), key.hex()]
    for place in [(0, 0, 0), (1, 1, 0), (1, 2, 1)]:
        values.append(" ".join(fairness.shuffle(cards, key, *place)))
    long = fairness.shuffle([str(number) for number in range(1000)], key, 1, 1, 0)
    values.append(" ".join(long[:8]))
    for value in values:
        assert f"`{value}`" in SPECIFICATION.read_text()


def test_every_game_s_deals_are_proven_fair_at_its_smallest_and_largest_table(client):
    for rules in client.list_games():
        for seats in (rules.seats.min, rules.seats.max):
            players = [backnine.reserved()] + [backnine.bot("random")] * (seats - 1)
            seat = client.create_match(rules.name, players, holes=2, await_nonces=True).join(0)
            seat.play(anything())
            report = seat.check_fairness()
            assert report.caveats == [], (rules.name, seats)
            assert report.shuffles >= 2


def test_reshuffles_are_checked(server, client):
    def stall(decision):
        wanted = [moves.draw_stock(), moves.swap(0), moves.flip(0), moves.flip(1)]
        return next(move for move in wanted if move in decision.legal_moves)

    # Neither seat goes out, so the stock runs dry twice before the turn cap.
    with running(server.address, stall, "staller"):
        match = client.create_match("play-nine", [backnine.bot("staller")] * 2, holes=1)
        match.result()
    lines = [json.loads(line) for line in match.log.export().splitlines()]
    receipt = fairness.Receipt(match.tickets.commitment)
    assert sum("reshuffled" in line for line in lines) == 2
    assert fairness.check(as_file(lines), receipt).shuffles >= 4
    first(lines, "reshuffled")["cards"].sort()
    with pytest.raises(fairness.MismatchError, match="of the shuffle"):
        fairness.check(as_file(lines), receipt)


def forge_seed(lines):
    lines[0]["seed"] = lines[-1]["matchEnded"]["seed"] = base64.b64encode(bytes(32)).decode()
    lines[0]["commitment"] = base64.b64encode(hashlib.sha256(bytes(32)).digest()).decode()


def forge_card(kind):
    return lambda lines: first(lines, kind).update(card=another(first(lines, kind)["card"]))


FORGERIES = [
    (forge_seed, "the header: the seed's hash"),
    (lambda lines: lines[0]["rules"]["cards"].reverse(), "the header: the deck and grid"),
    (lambda lines: lines[0].update(format=3), "the log format"),
    (lambda lines: lines[0]["players"].append({}), "event"),
    (lambda lines: first(lines, "joined").update(nonce="AAAA"), "seat 0's nonce"),
    (lambda lines: first(lines, "picked")["cards"].append("1"), "the number of cards"),
    (lambda lines: first(lines, "dealt")["cards"].sort(), "of the shuffle"),
    (lambda lines: first(lines, "dealt")["seats"].reverse(), "the seats"),
    (forge_card("drew"), "the card"),
    (forge_card("flipped"), "the card"),
    (lambda lines: first(lines, "holeScored")["scores"][0]["hand"]["cards"].pop(), "hand"),
    (lambda lines: lines.pop(9), "event 9: its number"),
    (lambda lines: lines.pop(), "stops before the match ends"),
    (lambda lines: lines.clear(), "it is empty"),
    (lambda lines: lines.insert(3, [1]), "cannot be read"),
    (lambda lines: lines.insert(5, {"seq": 5, "traded": {}}), "event 5: its kind .*traded"),
]


@pytest.mark.parametrize(("forge", "words"), FORGERIES)
def test_a_forged_log_is_caught(honest, forge, words):
    lines, receipt = copy.deepcopy(honest)
    forge(lines)
    with pytest.raises(fairness.MismatchError, match=words):
        fairness.check(as_file(lines), receipt)


def test_every_kind_of_event_in_the_protocol_is_known(honest):
    lines, receipt = honest
    for field in v1.Event.DESCRIPTOR.oneofs_by_name["kind"].fields:
        with pytest.raises(fairness.MismatchError) as raised:
            fairness.check(as_file([*lines[:5], {"seq": 5, field.json_name: {}}]), receipt)
        assert "is unknown" not in str(raised.value)


@pytest.mark.parametrize(("kind", "field"), [("flipped", "card"), ("dealt", "pileCard")])
def test_a_true_log_of_other_cards_than_were_shown_is_caught(honest, kind, field):
    lines, receipt = copy.deepcopy(honest)
    shown = first(receipt.events, kind)
    shown[field] = another(shown[field])
    with pytest.raises(fairness.MismatchError, match="that you were shown"):
        fairness.check(as_file(lines), receipt)


@pytest.mark.parametrize(
    ("missing", "words"),
    [
        ({"commitment": None}, "no commitment"),
        ({"nonces": {}}, "no nonce of yours"),
        ({"rules": None}, "no rules"),
        ({"events": []}, "every event"),
    ],
)
def test_what_a_player_did_not_keep_is_not_proven(honest, missing, words):
    lines, receipt = honest
    report = fairness.check(as_file(lines), dataclasses.replace(receipt, **missing))
    assert not report.proven
    assert words in report.caveats[0]


def test_only_the_last_to_join_has_proof_without_asking_the_others(client):
    match = client.create_match("play-nine", [backnine.reserved()] * 2, await_nonces=True)
    early, late = match.join(0), match.join(1)
    early.resign()
    assert list(early.decisions()) == list(late.decisions()) == []
    assert late.check_fairness().proven
    (caveat,) = early.check_fairness().caveats
    assert "seat 1's nonce" in caveat


def test_practice_and_aborted_matches_are_never_proven(client):
    practice = v1.Practice(seed=7, decks=[v1.StackedDeck(cards=["3", "-5", "3"])])
    _, seat = played(client, practice=practice, holes=2)
    assert "practice" in seat.check_fairness().caveats[0]
    match = client.create_match("play-nine", AGAINST_GREEDY, await_nonces=True)
    seat = match.join(0)
    match.abort()
    assert "stopped early" in seat.check_fairness().caveats[-1]


def test_a_match_whose_players_came_and_went_before_the_deal_is_checked(client, server):
    match = client.create_match("golf-6", [backnine.open_seat()] * 6, holes=1)
    leaver, early = client.join(match.match_id), client.join(match.match_id)
    late = client.join(match.match_id)
    leaver.resign()
    with grpc.insecure_channel(server.address.removeprefix("http://")) as channel:
        host = [("authorization", f"Bearer {match.token}")]
        start = v1.StartMatchRequest(match_id=match.match_id)
        v1.MatchServiceStub(channel).StartMatch(start, metadata=host)
    early.resign()
    assert list(late.decisions()) == []
    receipt = late.receipt()
    receipt.nonces |= leaver.receipt().nonces | early.receipt().nonces
    assert fairness.check(late.log.export(), receipt).proven


def test_a_log_reads_as_tools_leave_it(honest):
    lines, receipt = honest
    plain = as_file(lines)
    pretty = "\n\n".join(json.dumps(line, indent=2) for line in lines).encode()
    windows = b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n")
    snake = plain.replace(b"matchEnded", b"match_ended").replace(b"holeScored", b"hole_scored")
    for log in (gzip.compress(plain), pretty, windows, snake, plain.decode().encode("utf-16")):
        assert fairness.check(log, receipt) == fairness.check(plain, receipt)


def test_the_file_runs_alone_without_the_package(honest, tmp_path):
    lines, receipt = honest
    receipt.save(tmp_path / "receipt.json")
    (tmp_path / "match.jsonl").write_bytes(as_file(lines))
    barred = "import sys; sys.modules.update(backnine=None, grpc=None, google=None)\n"
    source = Path(fairness.__file__).read_text()
    (tmp_path / "alone.py").write_text(f"{barred}exec({source!r})")

    def run(*args):
        command = [sys.executable, "alone.py", "match.jsonl", *args]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, (done.stdout + done.stderr).split(":")[0]

    typed = ["--commitment", lines[0]["commitment"], "--nonce", f"0={receipt.nonces[0].hex()}"]
    assert run("--receipt", "receipt.json", "--strict") == (0, "fair")
    assert run(*typed) == (0, "consistent, but not proven fair")
    assert run(*typed, "--strict") == (1, "consistent, but not proven fair")
    assert run("--commitment", "00" * 32) == (1, "not verified")
