"""Hold many runs at once in `research-fn serve`, with an event stream each, and time status requests.

    python -m tools.load [--runs 100] [--seconds 1]

The model and arXiv are stand-ins in this process. A second process does the timing, so they cannot delay it.
"""

import argparse
import asyncio
import json
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import quantiles

import aiohttp
import httpx

from tests.fakes.processes import CHECKOUT
from tests.fakes.serving import web_process
from tests.fakes.world import stand_ins

GOAL = 250  # milliseconds


def time_requests(url: str, ids: list[str], stop: Path) -> list[float]:
    """The milliseconds of ten status requests a second, until the file `stop` exists."""
    times, dice = [], random.Random(1)
    with httpx.Client(base_url=url, timeout=60) as client:
        while not stop.exists():
            began = time.perf_counter()
            client.get(f"/runs/{dice.choice(ids)}").raise_for_status()
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.1)
    stop.unlink()
    return times


async def follow(session: aiohttp.ClientSession, id: str, streaming: asyncio.Barrier) -> str:
    """Start a run, and return the last status that its stream shows."""
    (await session.post("/runs", json={"id": id, "topic": f"subject {id}"})).release()
    async with session.get(f"/runs/{id}/events") as stream:
        await streaming.wait()
        events = [line async for line in stream.content if line.startswith(b"data:")]
    return json.loads(events[-1][5:])["status"]


async def load(url: str, count: int, gate: threading.Event, stop: Path) -> bool:
    ids, streaming = [f"run{number}" for number in range(count)], asyncio.Barrier(count + 1)
    unlimited = {"connector": aiohttp.TCPConnector(limit=0), "timeout": aiohttp.ClientTimeout()}
    with ProcessPoolExecutor(1, get_context("spawn")) as timer:
        async with aiohttp.ClientSession(
            url, raise_for_status=True, read_bufsize=2**22, **unlimited
        ) as session:
            followers = asyncio.gather(*(follow(session, id, streaming) for id in ids))
            await asyncio.wait_for(streaming.wait(), 120)
            busy, began = timer.submit(time_requests, url, ids, stop), time.monotonic()
            gate.set()
            complete, seconds = (await followers).count("complete"), time.monotonic() - began
        stop.touch()
        busy.result()
        idle = timer.submit(time_requests, url, ids, stop)
        await asyncio.sleep(10)
        stop.touch()
    print(f"{complete} of {count} streams ended with a complete run, in {seconds:.0f} s")
    for name, times in (("under load", busy.result()), ("idle", idle.result())):
        p50, p95 = (quantiles(times, n=100, method="inclusive")[n - 1] for n in (50, 95))
        print(
            f"Status {name}: p50 {p50:.0f} ms, p95 {p95:.0f} ms, worst {max(times):.0f} ms, of {len(times)}"
        )
    return complete == count and quantiles(busy.result(), n=20, method="inclusive")[-1] < GOAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=1, help="that a model call takes")
    given, gate = parser.parse_args(), threading.Event()
    env = {"RESEARCH_MAX_CONCURRENCY": str(given.runs), "PYTHONPATH": str(CHECKOUT)}
    with stand_ins() as (folder, model, _), web_process(env) as server:
        # No call returns before every run has begun, so all of them are in progress together.
        model.delay, model.breadth, model.script = given.seconds, 4, lambda body: gate.wait() and None
        passed = asyncio.run(load(server.url, given.runs, gate, folder / "stop"))
        print(f"{len(model.calls)} model calls; the goal is {'met' if passed else 'MISSED'}")
    return int(not passed)


if __name__ == "__main__":
    raise SystemExit(main())
