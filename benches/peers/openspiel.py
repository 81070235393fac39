"""OpenSpiel under random play, on one core: decisions a second in its fastest card games.

Chance nodes take time but are not counted. Needs `pip install open_spiel==2.0.2 numpy`.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator
from importlib.metadata import version

import pyspiel
from open_spiel.python.observation import make_observation

Samples = Iterator[tuple[int, float]]


def cpp_loop(game: pyspiel.Game) -> Samples:
    """Whole games in C++. Making the bots and counting their moves is not timed."""
    for seed in range(1 << 30):
        seats = range(game.num_players())
        bots = [pyspiel.make_uniform_random_bot(seat, seed * 8 + seat) for seat in seats]
        began = time.perf_counter()
        pyspiel.evaluate_bots(state := game.new_initial_state(), bots, seed)
        took = time.perf_counter() - began
        yield len([step for step in state.full_history() if step.player >= 0]), took


def python_buffer_observation(game: pyspiel.Game) -> Samples:
    """Steps from Python, and writes each observation into one reused buffer."""
    only_history = not game.get_type().provides_observation_tensor
    buffer = make_observation(game, pyspiel.IIGObservationType(perfect_recall=only_history))
    while True:
        began, decisions = time.perf_counter(), 0
        state = game.new_initial_state()
        while (player := state.current_player()) != -4:  # PlayerId.TERMINAL, without the lookup
            if player >= 0:
                buffer.set_from(state, player)
                decisions += 1
            state.apply_action(random.choice(state.legal_actions()))
        yield decisions, time.perf_counter() - began


def rate(samples: Samples, seconds: float) -> dict[str, int]:
    decisions, spent = 0, 0.0
    while spent < seconds:
        more, took = next(samples)
        decisions, spent = decisions + more, spent + took
    return {"median": round(decisions / spent)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--runs", type=int, choices=[1], default=1)
    seconds = parser.parse_args().seconds
    loops = (cpp_loop, python_buffer_observation)
    rates = {
        name: {loop.__name__: rate(loop(pyspiel.load_game(name)), seconds) for loop in loops}
        for name in ("crazy_eights", "gin_rummy", "hearts")
    }
    print(json.dumps({"open_spiel": version("open_spiel"), "decisions_per_second": rates}))


if __name__ == "__main__":
    main()
