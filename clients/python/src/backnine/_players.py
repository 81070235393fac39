"""The three ways to fill a seat."""

from collections.abc import Iterable

from backnine import v1


def reserved(name: str = "", *, user_id: str = "") -> v1.Player:
    """A seat for whoever the host gives its token. `user_id` is your own id for them."""
    return v1.Player(kind=v1.PLAYER_KIND_RESERVED, name=name, user_id=user_id)


def open_seat() -> v1.Player:
    """A seat for whoever joins first."""
    return v1.Player(kind=v1.PLAYER_KIND_OPEN)


def bot(name: str) -> v1.Player:
    """A seat for a built-in or remote bot."""
    return v1.Player(kind=v1.PLAYER_KIND_BOT, name=name)


def checked(players: Iterable[v1.Player]) -> list[v1.Player]:
    players = list(players)
    for player in players:
        if not isinstance(player, v1.Player):
            raise TypeError(
                f"{player!r} is not a player; "
                "use backnine.reserved(name), backnine.open_seat() or backnine.bot(name)"
            )
    return players
