"""A real server for all tests, and an environment that holds nothing of the user's."""

import os

import numpy as np
import pytest

import backnine

# Without the second, arenas would wait for an idle core while other checks run.
KEPT = {"BACKNINE_BIN", "BACKNINE_EQUAL_PRIORITY"}


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("BACKNINE_") and name not in KEPT:
                patch.delenv(name)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def server(clean_environment):
    with backnine.PrivateServer() as server:
        yield server


@pytest.fixture
def client(server):
    with backnine.Client(server.address) as client:
        yield client


@pytest.fixture
def durable(tmp_path):
    """A server that a test may kill."""
    with backnine.PrivateServer(tmp_path / "matches.db") as server:
        yield server


@pytest.fixture
def pick():
    """A seeded policy: a random legal action for each mask."""
    random = np.random.default_rng(0)
    return lambda masks: (masks * (1 + random.random(masks.shape))).argmax(axis=-1)
