"""Every built-in game as an OpenSpiel game."""

import numpy as np
import pyspiel
import pytest
from games import BUILT_IN
from open_spiel.python.algorithms import ismcts, mcts

import backnine.openspiel  # noqa: F401


def dealt(game, seed):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(seed)
    return state


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_game_passes_openspiels_own_test(name):
    game = pyspiel.load_game(f"backnine(game={name},players=2)")
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_returns_are_leads_over_all_holes():
    state = dealt(pyspiel.load_game("backnine(game=golf-4,players=3,holes=2)"), 1)
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[-1])
    own, *others = state.engine.totals
    assert (state.engine.hole, state.returns()[0]) == (2, np.mean(others) - own)


@pytest.mark.parametrize("name", BUILT_IN)
def test_ismcts_plays_a_game_to_its_end(name):
    game, dice = pyspiel.load_game(f"backnine(game={name})"), np.random.RandomState(1)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, dice), 20, 3, random_state=dice)
    state = dealt(game, 1)
    while not state.is_terminal():
        searches = state.current_player() == 0
        state.apply_action(bot.step(state) if searches else dice.choice(state.legal_actions()))
    assert sum(state.returns()) == 0


def test_a_resampled_state_differs_only_in_what_the_player_has_not_seen():
    state = dealt(pyspiel.load_game("backnine(game=golf-4)"), 1)
    sample = state.resample_from_infostate(0, pyspiel.UniformProbabilitySampler(1, 0.0, 1.0))
    same = [
        sample.information_state_string(it) == state.information_state_string(it) for it in (0, 1)
    ]
    assert same == [True, False]
