"""The examples run, and the docs show only code that runs."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from games import ROOT

EXAMPLES = ROOT / "clients/python-engine/examples"


def arena(command, bot, *flags):
    program = shlex.join([sys.executable, str(EXAMPLES / bot[0]), *bot[1:]])
    flags = ("--bots", f"cmd:{program},greedy", "--seed", "1", "--json", *flags)
    return json.loads(command("arena", *flags))["bots"][0]


def test_python_in_the_docs_is_taken_from_an_example():
    blocks = re.findall(
        r"^```python\n(.*?)^```$", (ROOT / "docs/search.md").read_text(), re.M | re.S
    )
    assert blocks
    for block in blocks:
        assert any(block in path.read_text() for path in EXAMPLES.glob("*.py")), block


@pytest.mark.parametrize(("name", "words"), [("tour.py", "| pile "), ("teacher.py", "greedy cost")])
def test_a_short_example_runs(command, tmp_path, name, words):
    command("arena", "--bots", "greedy,random", "--matches", "2", "--holes", "1", "--logs", "logs")
    said = subprocess.check_output([sys.executable, EXAMPLES / name], cwd=tmp_path, text=True)
    assert words in said


@pytest.mark.parametrize("bot", [["search_bot.py", "2"], ["ismcts_bot.py", "3"]], ids=str)
def test_an_example_bot_plays_in_an_arena(command, bot):
    result = arena(command, bot, "--game", "golf-4", "--matches", "2", "--holes", "2")
    assert result["decisions"] > 0
    assert (result["timeouts"], result["illegal_moves"]) == (0, 0)


@pytest.mark.release
@pytest.mark.timeout(900)
def test_the_search_bot_beats_greedy(command):
    result = arena(command, ["search_bot.py"], "--game", "play-nine", "--matches", "20")
    assert result["win_rate_ci95"][0] > 0.5
