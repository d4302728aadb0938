"""The real workflow in a process of its own, which has done one small run, so that imports are not timed."""

import asyncio
import json
import sys
import time

from research_fn.runs import Runs


async def main(topic: str, breadth: int, depth: int) -> None:
    async with Runs() as runs:
        await runs.wait((await runs.start(f"warming {topic}", depth=0)).id)
        began = time.perf_counter()
        run = await runs.wait((await runs.start(topic, depth=depth, breadth=breadth, max_cost=100)).id)
        seconds = time.perf_counter() - began
    assert run.status == "complete", run.reason or run.coverage.problems
    print(json.dumps({"seconds": seconds, "queries": len(run.coverage.searches), **run.usage.model_dump()}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:])))
