"""Where the server is, how to reach it, and with what key."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import grpc

MAX_MESSAGE_BYTES = 16 << 20

_MATCH_ID = re.compile("[0-9a-f]{32}")

_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
    # gRPC's own pause between dials grows to two minutes, and calls fail at once during it.
    # `min_reconnect_backoff_ms` stays unset: despite its name it is the time that a dial gets.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Otherwise a new client inherits that pause from any other in the process.
    "grpc.use_local_subchannel_pool": 1,
    # Without pings, retries would go down a dead connection until TCP gives up. By default
    # they stop after two on a connection that sends nothing, as a watcher's does.
    "grpc.keepalive_time_ms": 15_000,
    "grpc.keepalive_timeout_ms": 15_000,
    "grpc.http2.ping_timeout_ms": 15_000,
    "grpc.http2.max_pings_without_data": 0,
    # gRPC never retries a call once its headers are back, so all retrying is done here.
    "grpc.enable_retries": 0,
}


@dataclass(frozen=True)
class Address:
    """A server's host and port, and whether it speaks TLS."""

    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, server: str | None, wants_tls: bool = False) -> Address:
        text = (server or os.environ.get("BACKNINE_SERVER") or "127.0.0.1:50051").strip()
        with contextlib.suppress(ValueError):
            url = urlsplit(text if "://" in text else f"//{text}")
            ports = {"": 50051, "http": 80, "https": 443}
            extras = url.path.strip("/") or url.query or url.fragment or re.search(r"[@\s]", text)
            if url.scheme in ports and url.hostname and url.port != 0 and not extras:
                tls = url.scheme == "https" or (wants_tls and not url.scheme)
                return cls(url.hostname, url.port or ports[url.scheme], tls)
        raise ValueError(
            f"{text!r} is not a server address; "
            "write http://HOST:PORT, https://HOST:PORT or HOST:PORT"
        )

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def channel_options(self) -> list[tuple[str, int]]:
        try:
            local = ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            local = self.host == "localhost"
        # gRPC would send even loopback calls through $http_proxy.
        return [*_CHANNEL_OPTIONS.items(), ("grpc.enable_http_proxy", int(not local))]

    def credentials(self, ca_file: str | os.PathLike[str] | None) -> grpc.ChannelCredentials | None:
        if self.tls:
            ca_file = ca_file or os.environ.get("BACKNINE_CA_FILE")
            return grpc.ssl_channel_credentials(Path(ca_file).read_bytes() if ca_file else None)
        if ca_file:
            raise ValueError(f"ca_file is for TLS; write the address as https://{self}")
        return None


def bearer(secret: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that presents a token or a key."""
    secret = (secret or "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise ValueError("a token or key is one line of ASCII; check how it was copied")
    return (("authorization", f"Bearer {secret}"),) if secret else ()


def match_header(request: object) -> tuple[tuple[str, str], ...]:
    """The metadata by which a load balancer keeps a request's match on one server."""
    match_id = getattr(request, "match_id", "").lower()
    # What is no id is left for the server to refuse.
    return (("backnine-match", match_id),) if _MATCH_ID.fullmatch(match_id) else ()


def own_key() -> str:
    """The key that keeps this user's bots' names theirs, made on first use."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "backnine")
    path = folder / "key"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A link is atomic, so bots that start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    if key := path.read_text(encoding="utf-8-sig").strip():
        return key
    raise ValueError(f"{path} is empty; delete it to get a new key, or set BACKNINE_KEY")
