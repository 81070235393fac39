"""A real server to compare with, and an environment that names none."""

import os
import subprocess

import pytest

import backnine


@pytest.fixture(autouse=True)
def no_server_named(monkeypatch, tmp_path):
    monkeypatch.delenv("BACKNINE_SERVER", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


@pytest.fixture(scope="session")
def address():
    with backnine.PrivateServer(args=["--equal-priority"]) as server:
        yield server.address


@pytest.fixture
def command(tmp_path):
    """Runs `backnine` in an empty folder, and gives what it printed."""
    binary = os.environ.get("BACKNINE_BIN", "backnine")
    return lambda *args: subprocess.check_output([binary, *args], cwd=tmp_path, text=True)
