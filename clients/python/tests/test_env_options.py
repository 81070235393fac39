"""What an environment offers beyond a plain step, and what becomes of it in other processes."""

import copy
import json
import multiprocessing
import pickle
import socket
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import backnine
from backnine import errors, v1
from backnine.env import AECEnv, BatchEnv, GymEnv, GymVectorEnv, Layout
from backnine.env._stream import Stream

LAST_TURN = "7 7 3 12 / 7 ? 3 0 | 1 2 3 4 / 1 5 6 8 | pile 5 | held 7"


@pytest.fixture(autouse=True)
def shared_server(server, monkeypatch):
    monkeypatch.setenv("BACKNINE_SERVER", server.address)


def test_a_teacher_gives_each_legal_action_a_cost_and_the_best_none():
    with BatchEnv(position=LAST_TURN, teacher=True, matches=2) as env:
        batch = env.batch
    assert np.array_equal(np.isfinite(batch.action_costs), batch.action_masks)
    assert batch.action_costs.min(axis=1).tolist() == [0, 0]
    assert env.layout.actions[batch.action_costs[0].argmin()].swap.slot == 5
    with GymEnv(position=LAST_TURN, teacher=True) as single:
        assert np.array_equal(single.reset()[1]["action_costs"], batch.action_costs[0])
    with pytest.raises(errors.InvalidRequestError, match="at most 1024"):
        BatchEnv(teacher=True, matches=2000)


def test_every_episode_starts_at_the_position_with_other_hidden_cards():
    with BatchEnv(position=LAST_TURN, matches=8, seed=1) as env:
        first = env.batch.observations
        assert env.layout.field(first, "held").tolist() == [8] * 8
        discard = np.full(8, 33)
        rewards = [env.step(discard).rewards[:, 0].tolist() for _ in range(2)]
        assert env.batch.done.all()
        assert np.array_equal(env.batch.observations, first)
        assert rewards[0] != rewards[1]
        with pytest.raises(errors.InvalidRequestError, match="starts at a position"):
            env.log()


def test_a_position_given_to_one_reset_holds_until_the_next():
    with GymEnv(render_mode="ansi") as env:
        env.reset(options={"position": LAST_TURN})
        assert env.render().startswith("you: 7 7 3 12 / 7 ? 3 0")
        assert "action 22: swap 5" in env.render()
        assert env.step(22)[2]
        assert env.layout.field(env.reset()[0], "phase") == 0


@pytest.mark.parametrize("kind", [GymEnv, GymVectorEnv, AECEnv])
def test_an_unknown_option_of_a_reset_is_an_error(kind):
    env = kind()
    with pytest.raises(ValueError, match="no option 'deck'"):
        env.reset(options={"deck": []})
    env.close()


def test_each_match_draws_its_opponent_and_its_log_names_it():
    def opponents(env):
        logs = (env.log(index, running=True) for index in range(16))
        return [json.loads(log.splitlines()[0])["players"][1]["name"] for log in logs]

    with BatchEnv(players=[None, ["greedy", "random"]], matches=16, seed=1) as mixed:
        drawn = opponents(mixed)
        assert set(drawn) == {"greedy", "random"}
        for name in set(drawn):
            with BatchEnv(players=[None, name], matches=16, seed=1) as plain:
                same = np.array(drawn) == name
                assert np.array_equal(
                    plain.batch.observations[same], mixed.batch.observations[same]
                )


@pytest.mark.parametrize("game", ["play-nine", "golf-4"])
def test_a_padded_observation_has_the_larger_layout_and_says_the_same(pick, client, game):
    with (
        BatchEnv(game, matches=8, seed=1) as plain,
        BatchEnv(game, matches=8, seed=1, pad_to=5) as padded,
    ):
        assert padded.layout == Layout.of(client, game, 5)
        for _ in range(12):
            actions = pick(plain.batch.action_masks)
            small, large = (env.step(actions).observations for env in (plain, padded))
            assert large[0] in padded.layout.observation_space()
            for name in plain.layout.fields:
                own, wide = plain.layout.field(small, name), padded.layout.field(large, name)
                if name in ("turn", "went_out", "dealer"):
                    own = np.where(own == 2, 5, own)
                elif own.shape != wide.shape:
                    wide, missing = np.split(wide, [own.shape[1]], axis=1)
                    assert (missing == (len(plain.rules.cards) + 1 if name == "grids" else 0)).all()
                assert np.array_equal(own, wide), name
        with pytest.raises(ValueError, match="2 seats or fewer"):
            plain.layout.pad(large)


def test_next_step_autoreset_and_a_list_of_seeds_play_as_gymnasiums_own_vector_does(pick):
    options = {"holes": 1, "dict_observations": True}
    ours = gymnasium.make_vec(
        "backnine/Golf-v1", 2, autoreset_mode=AutoresetMode.NEXT_STEP, render_mode=None, **options
    )
    stock = gymnasium.vector.SyncVectorEnv([lambda: GymEnv(**options)] * 2)
    expected, given = (env.reset(seed=[5, 9])[:1] for env in (stock, ours))
    episodes = 0
    while episodes < 4:
        assert given[0] in ours.observation_space
        assert np.array_equal(expected[0]["observations"], given[0]["observations"])
        actions = pick(given[0]["action_mask"])
        expected, given = (env.step(actions) for env in (stock, ours))
        assert all(map(np.array_equal, expected[1:4], given[1:4]))
        episodes += given[2].sum()
    flat = gymnasium.wrappers.vector.FlattenObservation(ours)
    assert flat.reset(seed=1)[0].shape == (2, 47 + 35)
    stock.close()
    ours.close()


def test_a_server_that_ignores_an_option_is_an_error(monkeypatch):
    def as_first_release(stream, reset, real=Stream._reset):
        response = real(stream, v1.EnvReset(rules=reset.rules, players=reset.players))
        response.info.ClearField("last_reset_field")
        return response

    monkeypatch.setattr(Stream, "_reset", as_first_release)
    BatchEnv().close()
    with pytest.raises(errors.InvalidRequestError, match="too old for teacher"):
        BatchEnv(teacher=True)


def test_a_copy_of_a_served_environment_has_its_settings_and_needs_a_reset():
    with GymEnv("skyjo") as env:
        first, _ = env.reset(seed=5)
        for twin in (pickle.loads(pickle.dumps(env)), copy.deepcopy(env)):
            with pytest.raises(RuntimeError, match="call reset"):
                twin.step(0)
            assert np.array_equal(twin.reset(seed=5)[0], first)
            twin.close()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_an_error_and_leaves_its_parent_alone():
    def work():
        for call in (lambda: env.step([0]), env.reset, env.log):
            with pytest.raises(RuntimeError, match="does not survive a fork"):
                call()

    with BatchEnv() as env:
        child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
        assert not env.step([0]).done[0]


def test_a_private_server_stops_when_its_owner_is_killed():
    script = "import backnine; s = backnine.PrivateServer(); s.start(); print(s.address); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script], text=True, **pipes) as owner:
        address = ("127.0.0.1", int(owner.stdout.readline().rpartition(":")[2]))
        socket.create_connection(address).close()
        owner.kill()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    deadline = time.monotonic() + 60
    while listens():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_what_needs_the_engine_says_how_to_install_it(client):
    match = client.create_match("play-nine", [backnine.reserved(), backnine.bot("greedy")])
    with pytest.raises(ModuleNotFoundError, match=r"pip install \./clients/python-engine"):
        next(iter(match.join(0).decisions())).sample()
