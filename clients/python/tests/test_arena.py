"""Arenas, and decisions as text."""

import json
from pathlib import Path

import pytest
from players import AGAINST_GREEDY, anything

import backnine
from backnine import errors, moves, v1

CASES = json.loads((Path(__file__).parents[2] / "move-text-cases.json").read_text())
SLOTTED = [moves.flip, moves.take_discard, moves.swap, moves.discard_and_flip]
MOVES = [moves.draw_stock(), moves.discard(), moves.knock(), moves.pass_up()]
MOVES += [moves.choose(seat, slot) for seat in range(2) for slot in range(2)]
MOVES += [make(slot) for make in SLOTTED for slot in range(8)]
PATIENT = v1.Clock(decision_ms=600_000)


@pytest.mark.parametrize("case", CASES, ids=lambda case: repr(case["reply"]))
def test_a_reply_names_one_legal_move_or_is_told_them_all(case):
    legal = [move for text in case["legal"] for move in MOVES if moves.text(move) == text]
    if case["move"]:
        assert moves.text(moves.parse(case["reply"], legal)) == case["move"]
    else:
        with pytest.raises(ValueError, match=", ".join(case["legal"])):
            moves.parse(case["reply"], legal)


def test_functions_play_an_arena_by_the_text_of_their_decisions(tmp_path):
    def reader(decision):
        assert decision.text.endswith(f"Legal moves: {', '.join(decision.legal)}")
        return decision.parse(f"Well, {decision.legal[0].upper()}!")

    bots = [reader, anything(), "greedy"]
    options = {"matches": 6, "holes": 1, "seed": 1, "clock": PATIENT, "logs": tmp_path}
    report = backnine.arena("golf-4", bots, include_text=True, **options)
    assert [bot.name for bot in report.bots] == ["reader", "<lambda>", "greedy"]
    assert (report.matches, report.seed, report.bots[0].illegal_moves) == (6, 1, 0)
    assert all('"reader"' in path.read_text() for path in tmp_path.iterdir())
    assert len(list(tmp_path.iterdir())) == 6


def test_a_function_plays_a_game_with_powers():
    options = {"matches": 2, "holes": 1, "seed": 1, "clock": PATIENT}
    report = backnine.arena("cabo", [anything(), "greedy"], **options)
    assert (report.matches, report.bots[0].illegal_moves) == (2, 0)


def test_a_seat_s_decisions_have_text_too(client):
    seat = client.create_match("golf-4", AGAINST_GREEDY, holes=1).join(0)
    texts = []
    seat.play(lambda it: texts.append(it.text) or it.parse(it.legal[0]), include_text=True)
    assert all("Pile" in text and "Legal moves: " in text for text in texts)
    assert "deals" in texts[0]


def test_a_function_s_exception_ends_its_arena():
    with pytest.raises(ValueError, match="include_text=True"):
        backnine.arena("golf-4", {"mine": lambda it: it.text, "old": "greedy"}, clock=PATIENT)


def test_a_server_runs_an_arena_among_named_bots(client):
    seen = []
    options = {"holes": 1, "until_significant": True, "margin": 1, "on_update": seen.append}
    report = client.run_arena("golf-4", {"a": "greedy", "b": "greedy"}, **options)
    assert report.equal
    assert seen[-1] == report
    with pytest.raises(errors.BotNotFoundError):
        client.run_arena("golf-4", ["greedy", "nobody"])
