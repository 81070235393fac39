"""`State`: it plays as a server does, hides what a view hides, and survives any argument."""

import collections
import contextlib
import copy
import json
import pickle
import random
import signal
import subprocess
import sys
import threading
from _thread import interrupt_main

import numpy as np
import pytest
from games import BUILT_IN, HOUSE, SHORT, play

import backnine
from backnine import v1
from backnine.engine import State

# Eight different cards, so that layouts are few enough to count.
TINY = """extends = "golf-6"
name = "tiny"
seats.max = 2
grid = { rows = 2, columns = 1 }
tee_off.cards = 1
cards = { A.count = 1, 2.count = 1, 3.count = 1, 4.count = 1, 5.count = 1, 6.count = 1, \
7.count = 1, 8.count = 1, 9 = false, 10 = false, J = false, Q = false, K = false }
"""


def events(log):
    """Without the times, and the server's remarks."""
    lines = [json.loads(line) for line in log.splitlines()[1:]]
    return [{key: it[key] for key in it.keys() - {"time", "remarks"}} for it in lines]


def ending(state):
    state = play(state, random.Random(0), 80)
    return str(state), state.totals


def seats_of(client, game, seed, holes=1):
    players = [backnine.reserved("a"), backnine.reserved("b")]
    match = client.create_match(game, players, holes=holes, practice=v1.Practice(seed=seed))
    seats = [client.join(match.match_id, token) for token in match.tickets.seat_tokens]
    return match, [(seat, iter(seat.decisions())) for seat in seats]


@pytest.mark.parametrize("game", ["play-nine", "skyjo", "golf-4"])
def test_a_state_and_a_server_agree_event_for_event_and_a_sample_shows_the_same(address, game):
    state, dice = State(game, seed=7, holes=2), random.Random(1)
    with backnine.Client(address) as client:
        match, seats = seats_of(client, game, 7, holes=2)
        while not state.is_over:
            seat, decisions = seats[state.seat]
            decision = next(decisions)
            sample = decision.sample(seed=1)
            assert (sample.seat, sample.legal_actions()) == (state.seat, state.legal_actions())
            # At tee-off, a seat's decision may date from before the other's moves.
            if decision.view.phase != v1.PHASE_TEE_OFF:
                assert np.array_equal(sample.observation(), state.observation())
            index = dice.randrange(len(decision.legal_moves))
            seat.move(decision, decision.legal_moves[index])
            state.apply(state.legal_actions()[index])
        assert events(state.log()) == events(match.log.export())
        assert client.log(state.log()).verify().valid


def test_a_sample_does_not_depend_on_the_true_hidden_cards(address):
    def sampled(hidden):
        deck = v1.StackedDeck(cards=[*hidden * 2, "5"])
        practice = v1.Practice(seed=int(hidden[0]), dealer=1, decks=[deck])
        players = [backnine.reserved("a"), backnine.reserved("b")]
        match = client.create_match("play-nine", players, practice=practice)
        return next(iter(match.join(0).decisions())).sample(seed=3)

    with backnine.Client(address) as client:
        low, high = sampled(["1", "2"] * 4), sampled(["11", "12"] * 4)
    assert ending(low) == ending(high)


def test_resampling_does_not_depend_on_the_hidden_cards_or_the_later_deals():
    one, other = (State.parse(SHORT, seed=seed) for seed in (1, 2))
    assert str(one) != str(other)
    assert ending(one.resample(0, seed=5)) == ending(other.resample(0, seed=5))
    assert np.array_equal(one.rollouts(5, seed=1), other.rollouts(5, seed=1))
    assert np.array_equal(one.analyse(), other.analyse())


def test_samples_are_uniform(address, tmp_path):
    (rules := tmp_path / "tiny.toml").write_text(TINY)
    with backnine.Client(address) as client:
        _, [(_, decisions), _] = seats_of(client, rules, 1)
        decision = next(decisions)

    def first_two_cards(state):
        state.apply(0)
        state.apply(0)
        return tuple(state.observation(0)[[0, 2]])

    start = decision.sample()
    for sample in (decision.sample, lambda seed: start.resample(0, seed)):
        counts = collections.Counter(first_two_cards(sample(seed)) for seed in range(42 * 30))
        assert len(counts) == 7 * 6
        # With 41 degrees of freedom, chance passes 90 once in 60,000 times.
        assert sum((count - 30) ** 2 / 30 for count in counts.values()) < 90


@pytest.mark.parametrize("game", BUILT_IN + HOUSE, ids=lambda game: getattr(game, "stem", game))
def test_any_game_can_be_copied_pickled_resampled_rolled_out_and_analysed(game):
    state = play(State(game, 3, seed=1, holes=2), random.Random(1), 12)
    state = play(state.resample(1, seed=2), random.Random(2), 1)
    actions = state.legal_actions()
    assert np.flatnonzero(state.action_mask()).tolist() == actions
    assert np.isfinite(state.rollouts(2, seed=1)).sum() == 2 * len(actions)
    assert (state.analyse().shape, state.analyse().min()) == ((len(actions),), 0)
    parsed = State.parse(state.position(), game)
    assert (parsed.position(), parsed.seat) == (state.position(), state.seat)
    assert State(state.rules, 3).rules == state.rules
    for one in (state, parsed):
        twins = [one.clone(), copy.deepcopy(one), pickle.loads(pickle.dumps(one))]
        assert [ending(twin) for twin in twins] == [ending(one)] * 3


def test_rollouts_give_the_deciding_seats_lead_after_each_action():
    state = State.parse("1 1 1 12 / 1 1 1 ? | 2 2 2 9 / 2 2 2 8 | pile 5 | held 12 | hole 2")
    leads = dict(
        zip(map(state.action_name, state.legal_actions()), state.rollouts(50), strict=True)
    )
    # Three pairs of a kind score -15 on each side, and 12 cancels 12.
    assert set(leads["swap 7"]) == {17}
    assert len(set(leads["discard"])) > 5


def test_a_state_from_any_event_of_a_log_goes_on_as_the_log_did(tmp_path):
    state, dice, moves = State("golf-4", seed=3, holes=2), random.Random(3), []
    while not state.is_over:
        moves.append((len(events(state.log())), dice.choice(state.legal_actions())))
        state.apply(moves[-1][1])
    (path := tmp_path / "match.jsonl").write_bytes(log := state.log())
    for at in range(len(events(log)) + 1):
        taken = pickle.loads(pickle.dumps(State.from_log(log, at)))
        for action in (action for before, action in moves if before >= at):
            taken.apply(action)
        assert (taken.is_over, taken.totals) == (True, state.totals)
    assert State.from_log(path).seat is None


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda state: State("bridge"), ValueError, "play-nine"),
        (lambda state: State("missing.toml"), ValueError, "cannot be read"),
        (lambda state: State(7), TypeError, "a name, a path or v1.Rules"),
        (lambda state: State(v1.Rules()), ValueError, "name"),
        (lambda state: State("skyjo", 9), ValueError, "2 to 8 seats"),
        (lambda state: State("skyjo", holes=0), ValueError, "holes"),
        (lambda state: State.parse(SHORT, "skyjo"), ValueError, "3 rows"),
        (lambda state: State.from_log(b"{}"), ValueError, "header"),
        (lambda state: State.from_log(state.log(), 99), ValueError, "no event 99"),
        (lambda state: state.apply(8), ValueError, r"action 8 \(draw\) is not legal: .*tee off"),
        (lambda state: state.apply(256), ValueError, "from 0 to 34"),
        (lambda state: state.apply(-1), ValueError, "from 0 to 34"),
        (lambda state: state.apply(2**70), ValueError, "an action cannot be so large"),
        (lambda state: State("skyjo", -2), ValueError, "seats cannot be negative"),
        (lambda state: state.resample(0, 2**64), ValueError, "seed of 64 bits cannot be so large"),
        (lambda state: state.observation(2), ValueError, "no seat 2"),
        (lambda state: state.resample(-1), ValueError, "no seat -1"),
        (lambda state: state.resample().log(), ValueError, "never resampled"),
        (lambda state: state.rollouts(10**12), ValueError, "from 1 to 1000000"),
        (lambda state: state.rollouts(1, "clever"), ValueError, "greedy"),
        (lambda state: play(state.clone(), random).analyse(), ValueError, "over"),
        (lambda state: play(state.clone(), random).position(), ValueError, "over"),
    ],
)
def test_a_bad_argument_says_what_would_work_and_changes_nothing(call, error, words):
    state = State("play-nine", seed=1, holes=1)
    before = state.log()
    with pytest.raises(error, match=words):
        call(state)
    assert state.log() == before


def test_a_damaged_pickle_is_refused_or_is_a_state_that_plays():
    state, dice, accepted = State("golf-4", 3, seed=1, holes=1), random.Random(1), 0
    restore, (origin, steps) = play(play(state, dice, 3).resample(2, 1), dice, 3).__reduce__()
    for _ in range(400):
        rules, changed = bytearray(origin[0]), bytearray(steps)
        damaged = dice.choice([rules, changed])
        damaged[dice.randrange(len(damaged))] = dice.choice([0, 1, 17, 255, dice.randrange(256)])
        # A panic would raise something that is no ValueError.
        with contextlib.suppress(ValueError):
            play(restore((bytes(rules), *origin[1:]), bytes(changed)), dice, 50)
            accepted += 1
    assert 20 < accepted < 380


def test_other_threads_run_and_use_the_state_during_rollouts_and_ctrl_c_stops_them():
    state = State.parse(SHORT)
    other = threading.Timer(0.2, lambda: (state.apply(state.legal_actions()[0]), interrupt_main()))
    # A shell's background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    other.start()
    with pytest.raises(KeyboardInterrupt):
        state.rollouts(10**6, "expert")
    other.join()
    assert state.seat == 1


@pytest.mark.release
def test_the_type_stubs_describe_the_module(tmp_path):
    # The wheel holds the extension inside a package of the same name.
    (allowed := tmp_path / "allowed").write_text("backnine_engine.backnine_engine\n")
    stubtest = [sys.executable, "-m", "mypy.stubtest", "backnine_engine", "--allowlist", allowed]
    subprocess.run(stubtest, check=True)
