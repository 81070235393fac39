"""Environments in this process, and logs as data."""

import copy
import json
import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest
import supersuit
from games import SHORT, first_legal
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import backnine
from backnine import errors
from backnine.engine import State
from backnine.env import AECEnv, BatchEnv, GymEnv, GymVectorEnv, read_logs

OPTIONS = [
    {},
    {"game": "golf-4", "players": [None, "random", None], "observe_all": True, "pad_to": 4},
    {"players": [["greedy", "random"], None], "episode": "match", "holes": 2, "reward": "win"},
    {"position": SHORT, "next_step_autoreset": True, "teacher": True, "matches": 2},
    {"matches": 130, "holes": 1, "next_step_autoreset": True},
]


def run(env, steps):
    """Every array of so many steps, in which each match takes its last legal action."""
    batches = [env.batch]
    for _ in range(steps):
        masks = env.batch.action_masks
        batches.append(env.step(masks.shape[1] - 1 - first_legal(masks[:, ::-1])))
    return [[array.tobytes() for array in vars(batch).values()] for batch in batches]


@pytest.fixture(autouse=True)
def no_server_can_start(monkeypatch, address):
    monkeypatch.setattr(backnine.PrivateServer, "start", None)


@pytest.mark.parametrize("options", OPTIONS)
def test_the_arrays_are_those_of_a_server(address, options):
    options = {"matches": 3, "seed": 1} | options
    with BatchEnv(**options) as local, BatchEnv(server=address, **options) as served:
        assert run(local, 50) == run(served, 50)
        assert local.layout == served.layout
        if "position" not in options:
            assert local.log(1, running=True) == served.log(1, running=True)


@pytest.mark.parametrize("options", OPTIONS)
def test_a_copy_or_a_pickle_in_mid_episode_goes_on_alike(options):
    env = BatchEnv(**{"matches": 3, "seed": 1} | options)
    while not env.batch.done.any():
        run(env, 1)
    for _ in range(2):
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        if "position" not in options:
            ended = env.batch.done.argmax() if env.batch.done.any() else None
            assert ended is None or [twin.log(ended) for twin in twins] == [env.log(ended)] * 2
        assert [run(twin, 12) for twin in twins] == [run(env, 12)] * 2


def test_a_damaged_pickle_is_refused_or_is_an_environment():
    env = BatchEnv("golf-4", matches=2, holes=1, seed=1)
    run(env, 5)
    kind, (reset, saved) = env._runner._env.__reduce__()
    refused = 0
    for place in range(len(saved)):
        try:
            kind(reset, saved[:place] + b"\xff" + saved[place + 1 :]).log(0, True)
        except Exception:  # A panic is no Exception.
            refused += 1
    assert 0 < refused < len(saved)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"game": "bridge"}, errors.GameNotFoundError, "play-nine"),
        ({"players": [None, ["stranger"]]}, errors.BotNotFoundError, "greedy"),
        ({"players": [None, []]}, errors.InvalidRequestError, "1 to 64 bots"),
        ({"matches": 10**9}, errors.InvalidRequestError, "at most 65536"),
        ({"pad_to": 7}, errors.InvalidRequestError, "2 to 6 seats"),
        ({"position": "7"}, errors.InvalidRequestError, "position: "),
        ({"position": SHORT, "players": [None] * 3}, errors.InvalidRequestError, "2 players"),
        ({"position": f"{SHORT} | hole 1 of 9", "holes": 1}, errors.InvalidRequestError, "holes"),
        ({"seed": [1, 2]}, errors.InvalidRequestError, "not 2"),
    ],
)
def test_a_refusal_is_the_error_that_a_server_gives(address, arguments, error, words):
    for server in (None, address):
        with pytest.raises(error, match=words):
            BatchEnv(server=server, **arguments)


@pytest.mark.filterwarnings("ignore:Observation")
def test_gymnasium_and_pettingzoo_pass_it():
    check_env(gymnasium.make("backnine/Golf-v1").unwrapped)
    api_test(AECEnv(), num_cycles=100)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_steps_an_environment_whose_threads_it_did_not_inherit():
    env, context = BatchEnv(matches=300, seed=1), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(run(env, 2)), daemon=True)
    child.start()
    assert answers.get(timeout=60) == run(env, 2)
    child.join()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_stock_vector_environments_play_as_ours_does():
    ours = GymVectorEnv(num_envs=2, autoreset_mode=gymnasium.vector.AutoresetMode.NEXT_STEP)
    stock = [
        gymnasium.vector.AsyncVectorEnv([GymEnv] * 2),
        gymnasium.vector.SyncVectorEnv(
            supersuit.vector.vector_constructors.vec_env_args(GymEnv(), 2)[0]
        ),
    ]
    observations, _ = ours.reset(seed=[5, 9])
    assert all(np.array_equal(it.reset(seed=[5, 9])[0], observations) for it in stock)
    episodes = 0
    while episodes < 4:
        actions = np.where(
            ours.action_masks()[:, 9], 9 + episodes % 2, first_legal(ours.action_masks())
        )
        *expected, _ = ours.step(actions)
        for other in stock:
            assert all(map(np.array_equal, other.step(actions)[:4], expected))
        episodes += (expected[2] | expected[3]).sum()
    for other in stock:
        other.close()


def test_supersuit_copies_and_wraps_environments():
    vector = supersuit.gym_vec_env_v0(GymEnv(), 2)
    assert vector.reset(seed=1)[0].shape == (2, 47)
    tables = supersuit.vectorize_aec_env_v0(supersuit.clip_reward_v0(AECEnv()), 2)
    tables.reset(seed=1)
    tables.step([0, 1], observe=False)
    assert [it.observe("seat_0")["action_mask"].sum() for it in tables.envs] == [7, 7]


@pytest.mark.release
def test_stable_baselines_runs_it_in_subprocesses():
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = SubprocVecEnv([GymEnv] * 2)
    envs.seed(5)
    assert np.array_equal(envs.reset()[0], GymEnv().reset(seed=5)[0])
    assert envs.step(first_legal(np.stack(envs.env_method("action_masks"))))[1].tolist() == [0, 0]
    envs.close()


def test_a_teacher_gives_the_costs_that_a_state_does():
    batch = BatchEnv(position=SHORT, teacher=True).batch
    assert np.array_equal(batch.action_costs[batch.action_masks], State.parse(SHORT).analyse())


def test_logs_become_the_arrays_that_the_environment_gave(tmp_path):
    given = []
    for seats in (2, 3):
        players = [None, *["greedy"] * (seats - 1)]
        env = BatchEnv("golf-6", players, holes=1, seed=seats, teacher=True, pad_to=4)
        start = len(given)
        while not env.batch.done[0]:
            batch, best = env.batch, env.batch.action_costs.argmin(axis=1)
            given.append([batch.observations, batch.action_masks, best, batch.action_costs])
            env.step(best)
        for row in given[start:]:
            row.append(env.batch.rewards[:, 0])
        (tmp_path / f"{seats}.jsonl").write_bytes(env.log())
    data = read_logs(tmp_path, player="agent", costs=True, pad_to=4)
    read = (data.observations, data.action_masks, data.actions, data.action_costs, data.leads)
    assert all(map(np.array_equal, read, map(np.concatenate, zip(*given, strict=True))))
    assert data.layout == env.layout
    last = State.from_log(data.paths[data.logs[-1]], data.events[-1] - 1)
    assert np.array_equal(data.layout.pad(last.observation()), data.observations[-1])
    with pytest.raises(ValueError, match="give pad_to"):
        read_logs(tmp_path)
    with pytest.raises(ValueError, match="no player called 'ann'"):
        read_logs(data.paths[0], player="ann")


def test_a_move_that_the_clock_made_is_no_example(tmp_path):
    state = State("play-nine")
    state.apply(0)
    state.apply(1)
    *lines, last = state.log().splitlines()
    late = json.dumps(json.loads(last) | {"timedOut": True}).encode()
    (tmp_path / "late.jsonl").write_bytes(b"\n".join([*lines, late]))
    assert read_logs(tmp_path).actions.tolist() == [0]
