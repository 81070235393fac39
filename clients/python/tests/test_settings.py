"""Addresses, keys, moves and the private server."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import backnine
from backnine import moves, v1
from backnine._settings import Address, bearer, own_key


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, ("127.0.0.1:50051", False)),
        ("golf.test", ("golf.test:50051", False)),
        ("localhost:7", ("localhost:7", False)),
        (" http://127.0.0.1:7/\n", ("127.0.0.1:7", False)),
        ("HTTPS://Golf.test", ("golf.test:443", True)),
        ("http://[::1]:7", ("[::1]:7", False)),
    ],
)
def test_an_address_is_read_as_people_write_it(text, expected):
    address = Address.parse(text)
    assert (str(address), address.tls) == expected


@pytest.mark.parametrize("text", ["ftp://a", "a:port", "a:0", "a:99999", ":7", "a/b", "me@a", "["])
def test_a_bad_address_says_what_would_work(text):
    with pytest.raises(ValueError, match="write http://HOST:PORT"):
        Address.parse(text)


def test_a_trusted_certificate_is_never_silently_unused():
    with pytest.raises(ValueError, match="https://"):
        Address.parse("golf.test:7").credentials("ca.pem")


def test_a_key_may_end_in_a_newline_but_not_hold_one():
    assert bearer("secret\r\n") == (("authorization", "Bearer secret"),)
    with pytest.raises(ValueError, match="one line of ASCII"):
        bearer("sec\nret")


def test_bots_that_start_together_share_one_private_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with ThreadPoolExecutor(8) as threads:
        (key,) = set(threads.map(lambda _: own_key(), range(8)))
    (path,) = (tmp_path / "backnine").iterdir()
    assert path.read_text() == key + "\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("field", list(v1.Move.DESCRIPTOR.fields), ids=lambda field: field.name)
def test_every_kind_of_move_can_be_made_and_read(field):
    slots = [0] if field.message_type.fields else []
    move = getattr(moves, field.name)(*slots)
    assert (moves.kind(move), moves.slot(move)) == (field.name, 0 if slots else None)


def test_a_missing_server_program_says_how_to_get_one(tmp_path):
    with pytest.raises(FileNotFoundError, match="BACKNINE_BIN"):
        backnine.PrivateServer(binary=tmp_path / "absent")


def test_a_server_that_cannot_start_is_quoted():
    with pytest.raises(RuntimeError, match="--no-such-flag"):
        backnine.PrivateServer(args=["--no-such-flag"]).start()
