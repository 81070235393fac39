"""The examples run, and the docs show only code that runs."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from players import AGAINST_GREEDY

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "clients/python/examples"

# Later than the commands' own limit, which ends their children too.
pytestmark = pytest.mark.timeout(600)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    assert found
    return found


@pytest.fixture
def shell(tmp_path):
    """Runs commands in an empty folder, with `backnine` and this Python on the PATH."""
    tools = tmp_path / "bin"
    tools.mkdir()
    binary = shutil.which(os.environ.get("BACKNINE_BIN", "backnine"))
    (tools / "backnine").symlink_to(Path(binary).resolve())
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(script, **variables):
        environment = os.environ | {"PATH": path} | variables
        command = ["timeout", "500", "bash", "-euc", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def plays_cleanly(shell, command):
    arena = f"backnine arena --game play-nine --bots 'cmd:{command}',greedy --matches 2 --holes 1"
    result = json.loads(shell(f"{arena} --json"))
    bot = result["bots"][0]
    assert (result["matches"], bot["timeouts"], bot["illegal_moves"]) == (2, 0, 0)


@pytest.mark.parametrize(
    "page",
    [
        "clients/python/README.md",
        "docs/write-a-bot.md",
        "docs/training.md",
        "docs/build-an-app.md",
        "docs/language-models.md",
    ],
)
def test_python_in_the_docs_is_taken_from_an_example(page):
    examples = [path.read_text() for path in ROOT.glob("clients/python*/examples/*.py")]
    for block in blocks(page, "python"):
        assert any(block in example for example in examples), block


@pytest.mark.parametrize("name", ["random_bot.py", "batch_bot.py", "model_bot.py"])
def test_an_example_bot_plays_in_an_arena(shell, tmp_path, name):
    shutil.copy(EXAMPLES / name, tmp_path)
    plays_cleanly(shell, f"python {name}")


def test_the_bots_with_no_library_play_alike(shell, tmp_path):
    shutil.copy(EXAMPLES / "stdio_bot.py", tmp_path / "first.py")
    (tmp_path / "first.sh").write_text(blocks("docs/write-a-bot.md", "bash")[0])
    bots = "'stdio:python first.py','stdio:bash first.sh'"
    # Neither bot ever goes out, and the second starts a process for each decision.
    (tmp_path / "short.toml").write_text('extends = "golf-4"\nhole.max_turns = 5')
    result = json.loads(
        shell(f"backnine arena --game short.toml --bots {bots} --matches 2 --holes 1 --json")
    )
    assert [(bot["lead"], bot["illegal_moves"]) for bot in result["bots"]] == [(0, 0), (0, 0)]


def test_the_arena_example_prints_each_bot_s_lead(shell):
    assert "greedy: +" in shell(f"python {EXAMPLES / 'arena.py'}")


def test_the_example_bot_passes_check_bot(shell, tmp_path):
    shutil.copy(EXAMPLES / "bot.py", tmp_path / "my_bot.py")
    assert "checks passed" in shell("backnine check-bot 'cmd:python my_bot.py'")


def test_replay_gets_a_bot_s_own_moves_and_notes_from_it_again(shell, tmp_path):
    shutil.copy(EXAMPLES / "bot.py", tmp_path)
    bot = "'cmd:python bot.py'"
    shell(f"backnine arena --game play-nine --bots {bot},{bot} --matches 2 --holes 1 --logs logs")
    replay = f"backnine replay logs/{min(os.listdir(tmp_path / 'logs'))} --json"
    diff = json.loads(shell(f"{replay} --diff {bot}"))
    assert diff["decisions"] > 0
    assert diff["differences"] == []
    assert "saves" in json.loads(shell(f"{replay} --at 20 --ask {bot}"))["answer_note"]


def test_the_seat_example_plays_a_seat(shell, server, client):
    match = client.create_match("play-nine", AGAINST_GREEDY, holes=1, await_nonces=True)
    said = shell(
        'python "$EXAMPLE"',
        EXAMPLE=str(EXAMPLES / "seat.py"),
        BACKNINE_SERVER=server.address,
        BACKNINE_MATCH=match.match_id,
        BACKNINE_TOKEN=match.tickets.seat_tokens[0],
    )
    assert said.split()[1:] == [str(total) for total in match.result().totals]


def test_the_guide_leads_from_a_file_to_a_result_and_its_notes(shell, tmp_path):
    (tmp_path / "my_bot.py").write_text(blocks("docs/write-a-bot.md", "python")[0])
    commands = "".join(blocks("docs/write-a-bot.md", "sh"))
    said = shell(re.sub(r"--matches \d+", "--matches 2", commands))
    assert "greedy" in said
    assert "saves 2" in said


def test_the_bot_with_no_generated_code_plays_in_an_arena(shell, tmp_path):
    (tmp_path / "bot.sh").write_text(blocks("docs/other-languages.md", "bash")[0])
    plays_cleanly(shell, "bash bot.sh")
