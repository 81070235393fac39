"""The games that tests play, and how."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
BUILT_IN = sorted(path.stem for path in (ROOT / "games").glob("*.toml"))
HOUSE = sorted((ROOT / "examples/rules").glob("*.toml"))
SHORT = "7 7 3 12 / 7 ? 3 0 | 1 2 ? ? / 1 5 ? ? | pile 5 | held 4"


def play(state, dice, moves=10**9):
    """Makes random moves, up to the end of the match."""
    while moves and not state.is_over:
        state.apply(dice.choice(state.legal_actions()))
        moves -= 1
    return state


def first_legal(masks):
    return masks.argmax(axis=-1)
