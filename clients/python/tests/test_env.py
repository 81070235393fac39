"""The batched environment, its layout, and the arrays of a remote bot."""

import gc
import json
import os
import pickle
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import backnine
from backnine import errors
from backnine.env import BatchEnv, Layout, arrays, moves

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def env(server):
    with BatchEnv(matches=64, seed=1, server=server.address) as env:
        yield env


def test_the_arrays_are_views_of_the_servers_bytes_in_their_own_shapes(pick, env):
    batch = env.step(pick(env.batch.action_masks))
    assert batch.observations.shape == (64, env.layout.observation_size)
    assert batch.action_masks.shape == (64, len(env.layout.actions))
    assert batch.rewards.shape == (64, 2)
    assert not any(array.flags.owndata for array in vars(batch).values())
    assert env.layout.field(batch.observations, "grids").shape == (64, 2, 2, 4)
    assert env.layout.field(batch.observations, "unknown")[:, 0].tolist() == [7] * 64


def test_a_drawn_seed_is_told_and_repeats_the_run(env):
    first, seed = env.reset().observations, env.seed
    assert not np.array_equal(env.reset().observations, first)
    assert np.array_equal(env.reset(seed).observations, first)


def test_an_episode_keeps_its_last_observation_and_gives_a_log_that_verifies(pick, env, client):
    while not (batch := env.step(pick(env.batch.action_masks))).done.any():
        pass
    index = batch.done.argmax()
    assert len(batch.final_observations) == batch.done.sum()
    own, other = env.layout.field(batch.final_observations[0, 0], "strokes")
    assert batch.rewards[index].tolist() == [other - own, own - other]
    log = env.log(index)
    assert client.log(log).verify().valid
    assert json.loads(log.splitlines()[-1])["holeScored"]["scores"][0]["strokes"] == own


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (8, errors.IllegalMoveError),
        (35, errors.InvalidMoveError),
        (256, errors.InvalidMoveError),
        (-256, errors.InvalidMoveError),
    ],
)
def test_an_illegal_action_names_its_match_and_changes_nothing(pick, env, action, error):
    actions = pick(env.batch.action_masks)
    with pytest.raises(error, match=f"match 9: action {action} "):
        env.step(np.where(np.arange(64) == 9, action, actions))
    after = env.step(actions).observations
    env.reset(1)
    assert np.array_equal(env.step(actions).observations, after)


@pytest.mark.parametrize("actions", [[0], np.zeros(64), np.zeros((64, 1), int)])
def test_a_step_takes_one_integer_for_each_match(env, actions):
    with pytest.raises(ValueError, match="one integer for each of the 64 matches"):
        env.step(actions)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"game": "bridge"}, errors.GameNotFoundError, "play-nine"),
        ({"players": [None, "stranger"]}, errors.BotNotFoundError, "greedy"),
        ({"players": "greedy"}, TypeError, "each seat"),
        ({"matches": 0}, ValueError, "at least one"),
        ({"matches": 10**6}, errors.InvalidRequestError, "at most 65536"),
        ({"reward": "score"}, ValueError, "'lead', 'strokes', 'win'"),
        ({"seed": -1}, ValueError, "from 0"),
        ({"opponent": "random"}, TypeError, "no option 'opponent'"),
    ],
)
def test_a_bad_argument_says_what_would_work(server, arguments, error, words):
    with pytest.raises(error, match=words):
        BatchEnv(server=server.address, **arguments)


def test_steps_and_answers_take_turns(pick, env):
    with pytest.raises(RuntimeError, match="call send"):
        env.receive()
    first = env.batch.observations
    env.send(pick(env.batch.action_masks))
    with pytest.raises(RuntimeError, match="call receive"):
        env.log(running=True)
    assert np.array_equal(env.reset(1).observations, first)
    env.close()
    with pytest.raises(RuntimeError, match="closed"):
        env.step(pick(env.batch.action_masks))


def test_after_a_restart_a_step_fails_and_a_reset_works(pick):
    with backnine.PrivateServer() as server, BatchEnv(seed=1, server=server.address) as env:
        first = env.batch
        server.kill()
        server.start()
        with pytest.raises(errors.UnavailableError):
            env.step(pick(first.action_masks))
        with pytest.raises(RuntimeError, match="call reset"):
            env.step(pick(first.action_masks))
        assert np.array_equal(env.reset(1).observations, first.observations)


def test_with_no_address_a_private_server_lives_as_long_as_the_environment(monkeypatch):
    servers, start = [], backnine.PrivateServer.start
    monkeypatch.setattr(backnine.PrivateServer, "start", lambda it: servers.append(it) or start(it))
    env = BatchEnv(seed=1)
    first = env.batch.observations
    servers[0].kill()
    assert np.array_equal(env.reset(1).observations, first)
    address = ("127.0.0.1", int(servers[0].address.rpartition(":")[2]))
    socket.create_connection(address).close()
    del env
    gc.collect()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)


def test_house_rules_have_a_layout_of_their_own_with_or_without_matches(server, client, tmp_path):
    rules = tmp_path / "ten.toml"
    rules.write_text('extends = "golf-6"\nname = "ten"\ngrid = { rows = 2, columns = 5 }')
    with BatchEnv(rules, [None, None, "random"], server=server.address) as env:
        assert env.layout.fields["grids"].shape == [3, 2, 5]
        assert env.layout == Layout.of(client, rules, 3) == pickle.loads(pickle.dumps(env.layout))
        with pytest.raises(ValueError, match="another game or number of seats"):
            Layout.of(client, rules).features(env.batch.observations)


def test_features_are_bounded_and_tell_observations_apart(pick, env):
    for _ in range(10):
        rows = env.step(pick(env.batch.action_masks)).observations
    features = env.layout.features(rows)
    assert (features.shape, features.dtype) == ((64, env.layout.feature_size), np.float32)
    assert np.abs(features).max() == 1
    assert len(np.unique(features, axis=0)) == len(np.unique(rows, axis=0))
    assert np.array_equal(env.layout.features(rows[5]), features[5])
    own = env.layout.field(rows, "grids")[:, 0].reshape(64, 8)
    assert np.array_equal(features[:, -16:-8], own == env.layout.field(rows, "pile_top")[:, None])


def test_a_remote_bot_is_given_the_very_arrays_that_training_gave(pick, server, client):
    with BatchEnv(
        players=["greedy", None], holes=2, episode="match", seed=1, server=server.address
    ) as env:
        trained = []
        while not env.batch.done[0]:
            batch = env.batch
            trained.append((batch.observations, batch.action_masks, pick(batch.action_masks)))
            env.step(trained[-1][2])
        seed = int(json.loads(env.log().splitlines()[0])["practice"]["seed"])

    given, ready = [], threading.Event()

    def choose(decisions):
        given.append(arrays(decisions))
        with pytest.raises(ValueError, match="action 34 is not legal"):
            moves(decisions, [34])
        return moves(decisions, trained[len(given) - 1][2])

    with backnine.Client(server.address) as own:
        options = {"observations": True, "on_ready": ready.set}
        bot = threading.Thread(target=own.run_batch_bot, args=(choose, "policy"), kwargs=options)
        bot.start()
        assert ready.wait(60)
        players = [backnine.bot("greedy"), backnine.bot("policy")]
        practice = backnine.v1.Practice(seed=seed)
        client.create_match("play-nine", players, holes=2, practice=practice).result()
    bot.join()

    # At tee-off the seats move at once, so a live bot may or may not see the other's cards yet.
    teed_off = [env.layout.field(step[0], "phase") > 0 for step in trained]
    for live, training, comparable in zip(given, trained, teed_off, strict=True):
        assert np.array_equal(live[1], training[1])
        assert np.array_equal(live[0], training[0]) or not comparable


@pytest.mark.release
def test_the_example_trains_a_policy_that_beats_random_in_an_arena(tmp_path):
    example = EXAMPLES / "train.py"
    command = [
        sys.executable,
        example,
        "--learner",
        "linear",
        "--steps",
        "150000",
        "--matches",
        "20",
    ]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    said = subprocess.check_output([*command, "--json"], cwd=tmp_path, env=one_thread, text=True)
    random, greedy = (json.loads(it)["bots"] for it in re.findall(r"^{.*?^}", said, re.M | re.S))
    assert random[0]["win_rate_ci95"][0] > 0.5
    assert (greedy[0]["illegal_moves"], greedy[0]["timeouts"]) == (0, 0)


@pytest.mark.parametrize(
    ("name", "words"), [("step_matches.py", "holes: -4"), ("gym_and_zoo.py", "seat_2 leads by")]
)
def test_a_short_example_runs_with_no_server_given(tmp_path, name, words):
    assert words in subprocess.check_output(
        [sys.executable, EXAMPLES / name], cwd=tmp_path, text=True
    )
