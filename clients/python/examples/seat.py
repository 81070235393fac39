"""Plays one seat of a match that someone else created, with asyncio."""

import asyncio
import os
import random

import backnine.aio


async def main() -> None:
    async with backnine.aio.Client() as client:
        seat = await client.join(os.environ["BACKNINE_MATCH"], os.environ["BACKNINE_TOKEN"])
        result = await seat.play(lambda decision: random.choice(decision.legal_moves))
        print("totals:", *result.totals)


asyncio.run(main())
