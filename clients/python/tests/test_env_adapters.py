"""The Gymnasium, PettingZoo and Stable-Baselines3 forms of the environment."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from backnine import errors
from backnine.env import AECEnv, GymEnv, GymVectorEnv

GAMES = sorted(path.stem for path in (Path(__file__).parents[3] / "games").glob("*.toml"))


@pytest.fixture(autouse=True)
def shared_server(server, monkeypatch):
    monkeypatch.setenv("BACKNINE_SERVER", server.address)


@pytest.fixture
def capped(tmp_path):
    """Rules whose turn cap ends every hole."""
    rules = tmp_path / "capped.toml"
    rules.write_text('extends = "play-nine"\nname = "capped"\nhole.max_turns = 2')
    return rules


# PettingZoo excuses its own card games from these, by name.
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy array")
@pytest.mark.filterwarnings("ignore:Observation space for each agent probably should be")
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoo_passes_every_game(game):
    env = AECEnv(game)
    api_test(env)
    env.close()
    seed_test(lambda: AECEnv(game, [None, "random", None], holes=2, episode="match"))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("game", GAMES)
def test_gymnasium_passes_every_game(game):
    with gymnasium.make("backnine/Golf-v1", game=game) as env:
        check_env(env.unwrapped)


def test_an_agent_sees_no_card_that_another_holds_and_all_are_paid_at_the_end(pick):
    env = AECEnv("golf-6", [None, None, None])
    env.reset(seed=3)
    unknown, paid, held = env.layout.fields["held"].high - 1, {}, 0
    for agent in env.agent_iter():
        seen, reward, terminated, _, _ = env.last()
        if terminated:
            paid[agent] = reward
        elif env.layout.field(seen["observation"], "phase") == 2:
            held += 1
            for other in env.agents:
                theirs = env.observe(other)
                assert (env.layout.field(theirs["observation"], "held") < unknown) == (
                    other == agent
                )
                assert theirs["action_mask"].any() == (other == agent)
        env.step(None if terminated else pick(seen["action_mask"]))
    env.close()
    assert held > 0
    assert (len(paid), sum(paid.values())) == (3, 0)
    assert any(paid.values())


def test_a_single_episode_ends_on_its_last_observation_and_a_reset_goes_on(pick, capped, client):
    with GymEnv(capped, ["random", None], reward="strokes", render_mode="ansi") as env:
        env.reset(seed=1)
        assert env.render().startswith("you: ? ? ? ? / ? ? ? ?\nleft +1: ")
        terminated = truncated = False
        while not (terminated or truncated):
            last, reward, terminated, truncated, _ = env.step(pick(env.action_masks()))
        assert (terminated, truncated) == (False, True)
        assert reward == -env.layout.field(last, "strokes")[0]
        assert "?" not in env.render()
        assert client.log(env.log()).verify().valid
        with pytest.raises(RuntimeError, match="call reset"):
            env.step(0)
        assert env.layout.field(env.reset()[0], "holes_left") == 7


def test_in_gymnasium_an_illegal_action_costs_a_point_and_cannot_go_on_for_ever():
    with GymEnv() as env:
        first, _ = env.reset()
        steps = [env.step(8) for _ in range(100)]
    assert all(np.array_equal(step[0], first) and step[1] == -1 for step in steps)
    assert [step[3] for step in steps] == [False] * 99 + [True]
    assert "tee off first" in steps[0][4]["illegal"]
    with GymEnv(illegal_reward=None) as env, pytest.raises(errors.IllegalMoveError):
        env.step(8)


def test_the_vector_environment_plays_as_single_ones_do_and_suits_the_stock_wrappers(pick):
    envs = gymnasium.make_vec("backnine/Golf-v1", num_envs=8)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    with GymEnv() as single:
        observations, info = envs.reset(seed=5)
        observation, _ = single.reset(seed=5)
        for _ in range(3):
            over = False
            while not over:
                assert observations in envs.observation_space
                assert np.array_equal(observations[0], observation)
                actions = pick(info["action_mask"])
                observations, rewards, terminated, _, info = envs.step(actions)
                observation, reward, over, _, _ = single.step(actions[0])
                assert (rewards[0], terminated[0]) == (reward, over)
            assert np.array_equal(info["final_obs"][0], observation)
            assert info["episode"]["r"][0] == reward
            observation, _ = single.reset()
    envs.close()


def test_a_gymnasium_environment_plays_one_seat():
    with pytest.raises(ValueError, match="AECEnv and BatchEnv play several"):
        GymVectorEnv(players=[None, None])


@pytest.mark.release
def test_stable_baselines_gets_masks_last_observations_and_truncations(pick, capped):
    from backnine.env import sb3

    envs = sb3.VecEnv(GymVectorEnv(capped, num_envs=4, reward="strokes"))
    envs.seed(1)
    first = envs.reset()
    envs.seed(1)
    assert np.array_equal(envs.reset(), first)
    assert not np.array_equal(envs.reset(), first)
    done = [False]
    while not done[0]:
        envs.step_async(pick(np.stack(envs.env_method("action_masks"))))
        _, rewards, done, infos = envs.step_wait()
    assert infos[0]["TimeLimit.truncated"] is True
    assert rewards[0] == -envs.layout.field(infos[0]["terminal_observation"], "strokes")[0]
    assert b"holeScored" in envs.env_method("log", indices=[0])[0]
    envs.close()
