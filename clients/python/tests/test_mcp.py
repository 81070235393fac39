"""`backnine mcp`, from the official MCP client."""

import asyncio
import os
import re
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

import backnine
from backnine import v1


@asynccontextmanager
async def assistant(*args):
    """Gives a function that calls a tool, and returns its text."""
    command = os.environ.get("BACKNINE_BIN", "backnine")
    server = StdioServerParameters(command=command, args=["mcp", *args])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = {tool.name for tool in (await session.list_tools()).tools}

        async def call(tool, fails=False, **arguments):
            assert tool in tools
            result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
            assert bool(result["isError"]) == fails, result
            return result["content"][0]["text"]

        yield call


def test_an_assistant_plays_a_whole_hole_and_reviews_it():
    async def main():
        async with assistant() as call:
            assert "skyjo" in await call("list_games")
            assert "Play Nine" in await call("get_rules", game="play-nine")
            said = [await call("new_match", holes=1, seed=1)]
            assert "Legal moves: flip 0" in await call("make_move", fails=True, move="draw")
            assert "over" in await call("replay_log", fails=True, seat=1)
            assert await call("get_table") in said[0]
            while legal := re.search("Legal moves: (.*)", said[-1]):
                moves = legal[1].split(", ")
                move = "draw" if "draw" in moves else moves[-1]
                said.append(await call("make_move", move=move.upper(), note="why not"))
            story = "".join(said)
            assert story.endswith("The match is over.")
            assert set(re.findall("greedy draws (.*)", story)) == {"a card"}
            assert re.search(r"assistant draws -?\d", story)
            assert "why not" in await call("replay_log")
            assert "best was" in await call("review_log")

    asyncio.run(main())


def test_an_assistant_joins_a_match_and_cannot_read_its_cards_from_a_log(server, client, tmp_path):
    players = [backnine.open_seat(), backnine.bot("greedy")]
    match = client.create_match("play-nine", players, practice=v1.Practice(seed=1))
    log, secret = tmp_path / "running.jsonl", tmp_path / "secret.txt"
    secret.write_text("hunter2")

    async def main():
        async with assistant("--server", server.address) as call:
            assert "Legal moves" in await call("join_match", match_id=match.match_id)
            match.log.save(log)
            assert "not over" in await call("replay_log", fails=True, path=str(log), seat=1)
            assert "hunter2" not in await call("review_log", fails=True, path=str(secret))

    asyncio.run(main())
    assert match.view().match.players[0].name == "assistant"
