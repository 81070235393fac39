"""The three ways to fill a seat."""

from backnine import v1


def reserved(name: str = "") -> v1.Player:
    """A seat for whoever the host gives its token."""
    return v1.Player(kind=v1.PLAYER_KIND_RESERVED, name=name)


def open_seat() -> v1.Player:
    """A seat for whoever joins first."""
    return v1.Player(kind=v1.PLAYER_KIND_OPEN)


def bot(name: str) -> v1.Player:
    """A seat for a built-in or connected bot."""
    return v1.Player(kind=v1.PLAYER_KIND_BOT, name=name)
