"""One tree of steps on three engines, each in a process of its own. Prints its seconds and peak memory.

A leaf takes one step. Any other node takes one, runs its children at once, and takes another.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

type Contender = Callable[[], Awaitable[int]]  # returns the number of nodes


def bare(folder: Path, breadth: int, depth: int, seconds: float) -> Contender:
    async def node(depth: int) -> int:
        await asyncio.sleep(seconds)
        if not depth:
            return 1
        below = await asyncio.gather(*(node(depth - 1) for _ in range(breadth)))
        await asyncio.sleep(seconds)
        return 1 + sum(below)

    return lambda: node(depth)


def ours(folder: Path, breadth: int, depth: int, seconds: float) -> Contender:
    from research_fn.durable.embedded import Embedded
    from research_fn.durable.executor import Program
    from research_fn.durable.flow import Context, Flow, Step, each, workflow

    async def think(step: Step) -> int:
        await asyncio.sleep(seconds)
        return 1

    @workflow
    def node(ctx: Context, depth: int) -> Flow[int]:
        yield from ctx.run(think)
        if not depth:
            return 1
        children = yield from each(ctx.begin_rpc(node, depth - 1) for _ in range(breadth))
        return sum((yield from each(children))) + (yield from ctx.run(think))

    async def run() -> int:
        home = Embedded(folder, Program([node]))
        await home.start("tree", "node", {"depth": depth})
        await home.execute("tree")
        return (await home.root("tree")).value

    return run


def langgraph(folder: Path, breadth: int, depth: int, seconds: float) -> Contender:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.func import entrypoint, task

    @task
    async def think() -> int:
        await asyncio.sleep(seconds)
        return 1

    @task
    async def node(depth: int) -> int:
        await think()
        if not depth:
            return 1
        return sum(await asyncio.gather(*(node(depth - 1) for _ in range(breadth)))) + await think()

    async def run() -> int:
        async with AsyncSqliteSaver.from_conn_string(str(folder / "graph.db")) as saver:

            @entrypoint(checkpointer=saver)
            async def tree(depth: int) -> int:
                return await node(depth)

            return await tree.ainvoke(depth, {"configurable": {"thread_id": "tree"}}, durability="sync")

    return run


def peak_megabytes() -> float:
    """From /proc, since getrusage would report the parent's peak if that was higher."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


if __name__ == "__main__":
    engine, folder, breadth, depth, seconds = sys.argv[1:]
    contender = globals()[engine](Path(folder), int(breadth), int(depth), float(seconds))
    began = time.perf_counter()
    nodes = asyncio.run(contender())
    assert nodes == sum(int(breadth) ** level for level in range(int(depth) + 1))
    print(json.dumps({"seconds": time.perf_counter() - began, "megabytes": peak_megabytes()}))
