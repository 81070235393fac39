"""Moves, to make and to read. They compare by value: `swap(3) in decision.legal_moves`."""

import re
from collections.abc import Sequence

from backnine import v1

_WORDS = {"draw_stock": "draw", "take_discard": "take", "pass_up": "pass"}
_VERBS = {"discard", "draw", "flip", "knock", "pass", "swap", "take"}


def flip(slot: int) -> v1.Move:
    """Turn up a face-down card, or look at it where the tee-off is private."""
    return v1.Move(flip=v1.Flip(slot=slot))


def draw_stock() -> v1.Move:
    """Draw the stock's top card. Another decision follows."""
    return v1.Move(draw_stock=v1.DrawStock())


def take_discard(slot: int) -> v1.Move:
    """Swap the pile's top card into a slot."""
    return v1.Move(take_discard=v1.TakeDiscard(slot=slot))


def swap(slot: int) -> v1.Move:
    """Swap the drawn card into a slot."""
    return v1.Move(swap=v1.Swap(slot=slot))


def discard_and_flip(slot: int) -> v1.Move:
    """Put the drawn card on the pile, and turn up a face-down card."""
    return v1.Move(discard_and_flip=v1.DiscardAndFlip(slot=slot))


def discard() -> v1.Move:
    """Put the drawn card on the pile, and do no more."""
    return v1.Move(discard=v1.Discard())


def knock() -> v1.Move:
    """Go out, instead of drawing or after a turn."""
    return v1.Move(knock=v1.Knock())


def pass_up() -> v1.Move:
    """Do no more with a power, or end the turn without a knock."""
    return v1.Move(pass_up=v1.Pass())


def choose(seat: int, slot: int) -> v1.Move:
    """Choose a card of some seat for a power, or one of your own to go with your next swap."""
    return v1.Move(choose=v1.Choose(seat=seat, slot=slot))


def kind(move: v1.Move) -> str:
    """The name of the function here that makes the move, such as "swap"."""
    return move.WhichOneof("kind") or ""


def slot(move: v1.Move) -> int | None:
    """The slot that the move names, if it is of a kind that names one."""
    return getattr(getattr(move, kind(move), None), "slot", None)


def text(move: v1.Move) -> str:
    """The move in words, such as "swap 3"."""
    if kind(move) == "choose":
        return f"choose {move.choose.seat}.{move.choose.slot}"
    words = _WORDS.get(kind(move)) or kind(move).replace("_", " ")
    return words if slot(move) is None else f"{words} {slot(move)}"


def parse(reply: str, legal: Sequence[v1.Move]) -> v1.Move:
    """The legal move that a reply names, as a whole or else in its last line. Case and stray
    words do not matter, and "s 3" will do. The `ValueError` lists the legal moves."""
    texts = [text(move) for move in legal]
    for part in [reply, *reply.strip().splitlines()[-1:]]:
        if len(found := _named(part, texts)) == 1:
            return legal[found[0]]
    shown = reply.strip() if len(reply) <= 80 else f"…{reply[-80:].strip()}"
    raise ValueError(f"{shown!r} is not one legal move; answer with one of: {', '.join(texts)}")


def _named(reply: str, texts: Sequence[str]) -> list[int]:
    """The indexes of the moves that the reply could stand for."""
    words = _split(reply)
    verbs, slots = _verbs_and_slots(words)
    letters = [word for word in words if not word[-1].isdigit()]
    moves = [_verbs_and_slots(_split(each)) for each in texts]
    here = [index for index, move in enumerate(moves) if move[1] == slots]
    if not letters:
        return here if slots else []
    if len(letters) == 1 and len(letters[0]) == 1:
        start = "di" if letters[0] == "x" else letters[0]
        return [index for index in here if any(v.startswith(start) for v in moves[index][0])]
    exact = [index for index in here if moves[index][0] == verbs]
    return exact or [index for index in here if verbs and verbs < moves[index][0]]


def _split(reply: str) -> list[str]:
    return re.findall(r"[a-z]+|-?[0-9]+(?:\.[0-9]+)?", reply.lower())


def _verbs_and_slots(words: Sequence[str]) -> tuple[set[str], set[str]]:
    """If some number follows "slot", the others are taken for cards."""
    numbers = [(at, word) for at, word in enumerate(words) if word[-1].isdigit()]
    marked = {word for at, word in numbers if at > 0 and words[at - 1] == "slot"}
    return _VERBS.intersection(words), marked or {word for _, word in numbers}
