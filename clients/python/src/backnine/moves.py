"""Moves, to make and to read. They compare by value: `swap(3) in decision.legal_moves`."""

from backnine import v1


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
    """Go out instead of drawing."""
    return v1.Move(knock=v1.Knock())


def kind(move: v1.Move) -> str:
    """The name of the function here that makes the move, such as "swap"."""
    return move.WhichOneof("kind") or ""


def slot(move: v1.Move) -> int | None:
    """The slot that the move names, if it is of a kind that names one."""
    return getattr(getattr(move, kind(move), None), "slot", None)
