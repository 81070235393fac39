"""Addresses, keys, moves and the private server."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

import backnine
from backnine import moves, v1
from backnine._settings import Address, bearer, own_key

CASES = json.loads((Path(__file__).parents[2] / "connection-cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES["addresses"], ids=lambda case: case["server"])
def test_an_address_is_read_as_the_shared_cases_say(case):
    if case["url"]:
        address = Address.parse(case["server"], case["ca"])
        assert f"{'https' if address.tls else 'http'}://{address}" == case["url"]
    else:
        with pytest.raises(ValueError, match="write http://HOST:PORT"):
            Address.parse(case["server"], case["ca"])


def test_the_default_address_is_the_server_s():
    assert Address.parse(None) == Address("127.0.0.1", 50051, tls=False)


@pytest.mark.parametrize("case", CASES["matches"], ids=lambda case: case["id"])
def test_calls_and_streams_name_their_match_as_the_shared_cases_say(case):
    named = []

    class Recorder(grpc.GenericRpcHandler):
        def service(self, details):
            named.append(dict(details.invocation_metadata).get("backnine-match"))

    server = grpc.server(ThreadPoolExecutor(1), [Recorder()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with backnine.Client(f"127.0.0.1:{port}") as client:
        match = client.match(case["id"])
        for call in (match.view, lambda: list(match.events())):
            with pytest.raises(backnine.BacknineError):
                call()
    server.stop(None)
    assert named == [case["header"]] * 2


def test_a_trusted_certificate_is_never_silently_unused():
    with pytest.raises(ValueError, match="https://"):
        backnine.Client("http://golf.test:7", ca_file="ca.pem")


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
    slots = [0] * len(field.message_type.fields)
    move = getattr(moves, field.name)(*slots)
    assert (moves.kind(move), moves.slot(move)) == (field.name, 0 if slots else None)


def test_a_missing_server_program_says_how_to_get_one(tmp_path):
    with pytest.raises(FileNotFoundError, match="BACKNINE_BIN"):
        backnine.PrivateServer(binary=tmp_path / "absent")


def test_a_server_that_cannot_start_is_quoted():
    with pytest.raises(RuntimeError, match="--no-such-flag"):
        backnine.PrivateServer(args=["--no-such-flag"]).start()
