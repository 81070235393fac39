"""A real server that wants TLS and an API key."""

import asyncio
import datetime
import os
import subprocess

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from players import AGAINST_GREEDY, anything, played

import backnine
import backnine.aio
from backnine import errors, v1


def write_certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The arguments of a client that the server accepts."""
    folder = tmp_path_factory.mktemp("guarded")
    write_certificate(folder)
    store = folder / "matches.db"
    create = [os.environ.get("BACKNINE_BIN", "backnine"), "keys", "create", "me", "--store", store]
    key = subprocess.check_output(create, text=True)
    tls = [f"--tls-cert={folder / 'cert.pem'}", f"--tls-key={folder / 'key.pem'}"]
    with backnine.PrivateServer(store, args=tls) as server:
        port = server.address.rpartition(":")[2]
        yield {"server": f"https://localhost:{port}", "key": key, "ca_file": folder / "cert.pem"}


def test_a_key_plays_lists_and_forks_over_tls(guarded):
    with backnine.Client(**guarded) as client:
        match, seat = played(client)
        assert match.match_id in {match.match_id for match in client.list_matches()}
        assert seat.log.fork(12, AGAINST_GREEDY).view().match.practice


def test_a_guest_needs_only_its_token(guarded):
    with backnine.Client(**guarded) as host, backnine.Client(**guarded | {"key": None}) as guest:
        with pytest.raises(errors.BadCredentialsError):
            guest.create_match("play-nine", AGAINST_GREEDY)
        match = host.create_match("play-nine", AGAINST_GREEDY, holes=1, await_nonces=True)
        seat = guest.join(match.match_id, match.tickets.seat_tokens[0])
        assert seat.play(anything()).reason == v1.END_REASON_COMPLETED


def test_a_guest_with_no_key_takes_an_open_seat_with_a_spectator_s_token(guarded):
    with backnine.Client(**guarded) as host, backnine.Client(**guarded | {"key": None}) as guest:
        match = host.create_match("play-nine", [backnine.bot("greedy"), backnine.open_seat()])
        assert guest.join(match.match_id, match.tickets.spectator_token).number == 1


def test_asyncio_takes_its_settings_from_the_environment(guarded, monkeypatch):
    monkeypatch.setenv("BACKNINE_SERVER", guarded["server"])
    monkeypatch.setenv("BACKNINE_KEY", guarded["key"])
    monkeypatch.setenv("BACKNINE_CA_FILE", str(guarded["ca_file"]))

    async def main():
        async with backnine.aio.Client() as client:
            return await (await client.create_match("play-nine", AGAINST_GREEDY)).view()

    assert asyncio.run(main()).match.state == v1.MATCH_STATE_PLAYING


@pytest.mark.parametrize("fault", ["authority", "host name"])
def test_an_untrusted_certificate_fails_with_no_retry(guarded, fault):
    by_number = guarded["server"].replace("localhost", "127.0.0.1")
    change = {"ca_file": None} if fault == "authority" else {"server": by_number}
    with (
        backnine.Client(**guarded | change, retry_for=10) as client,
        pytest.raises(errors.BacknineError, match=r"^the server's certificate is not trusted"),
    ):
        client.get_rules("play-nine")
