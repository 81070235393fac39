"""The package, installed as users install it, runs an example outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
UV = [Path(sys.executable).with_name("uv"), "--quiet", "--system-certs"]

pytestmark = [pytest.mark.release, pytest.mark.timeout(600)]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def plays_a_match(folder, server):
    scripts = folder / "venv/bin"
    shutil.copy(PROJECT / "examples/match.py", folder)
    environment = os.environ | {"BACKNINE_SERVER": server.address}
    said = run(scripts / "python", "match.py", cwd=folder, env=environment)
    assert "hole 9:" in said
    assert "\nfair: " in said
    assert "follow from the seed" in run(scripts / "backnine-fairness", "match.jsonl", cwd=folder)
    assert list(folder.glob("venv/lib/*/site-packages/backnine/py.typed"))


def test_the_wheel_works_with_the_oldest_dependencies_that_it_allows(tmp_path, server):
    run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", PROJECT)
    run(*UV, "venv", "--python", sys.executable, tmp_path / "venv")
    (wheel,) = tmp_path.glob("dist/*.whl")
    oldest = ["--resolution", "lowest-direct", "--requirements", PROJECT / "pyproject.toml"]
    run(*UV, "pip", "install", "--python", tmp_path / "venv", *oldest, wheel)
    plays_a_match(tmp_path, server)


def test_pip_installs_from_a_git_url(tmp_path, server):
    # A repository of the files as they are now, so that uncommitted changes are tested too.
    clone = tmp_path / "clone"
    unwanted = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(PROJECT, clone / "clients/python", ignore=unwanted)
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--quiet")
    run(*git, "add", ".")
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    url = f"git+{clone.as_uri()}#subdirectory=clients/python"
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", url)
    plays_a_match(tmp_path, server)
