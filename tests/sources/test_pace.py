import asyncio
import subprocess
import sys
import time
from itertools import pairwise

import pytest

from research_fn.records.brief import Scope
from research_fn.sources.slots import Slots
from tests.fakes.http import Response

ARXIV = Scope(sources=["arxiv"])
JITTER = 0.05  # a busy machine delays the stand-in's note of an arrival


class MemoryBoard:
    def __init__(self):
        self.values, self.calls = {}, 0

    async def claim(self, name, value):
        self.calls += 1
        await asyncio.sleep(0)
        return self.values.setdefault(name, value)

    async def read(self, name):
        self.calls += 1
        await asyncio.sleep(0)
        return self.values.get(name)


def gaps(server):
    return [later.at - earlier.at for earlier, later in pairwise(server.requests)]


async def test_parallel_searches_use_one_connection_at_a_time(arxiv, connect):
    arxiv.intercept = lambda request: time.sleep(0.1)
    await asyncio.gather(*(connect().search(f"topic{n}", ARXIV) for n in range(4)))
    assert min(gaps(arxiv)) >= 0.1


def test_processes_with_one_home_keep_the_interval_and_share_their_queries(arxiv, monkeypatch):
    monkeypatch.setenv("RESEARCH_ARXIV_INTERVAL", "0.25")
    program = """
import asyncio, sys
from research_fn.records.brief import Scope
from research_fn.settings import Settings
from research_fn.sources import Sources
async def main():
    sources = Sources(Settings())
    await asyncio.gather(*(sources.search(word, Scope(sources=["arxiv"])) for word in sys.argv[1:]))
asyncio.run(main())
"""
    processes = [
        subprocess.Popen([sys.executable, "-c", program, "both", f"x{n}", f"y{n}"]) for n in range(2)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(arxiv.queries) == ["all:both", "all:x0", "all:x1", "all:y0", "all:y1"]
    assert min(gaps(arxiv)) >= 0.25 - JITTER


async def test_instances_with_one_board_keep_the_interval(arxiv, connect, tmp_path):
    board = MemoryBoard()
    instances = [connect(board, home=tmp_path / str(n), arxiv_interval=0.3) for n in range(3)]
    await asyncio.gather(*(instances[n % 3].search(f"topic{n}", ARXIV) for n in range(5)))
    assert len(arxiv.queries) == 5
    assert min(gaps(arxiv)) >= 0.3 - JITTER


async def test_joining_a_long_queue_takes_few_calls_to_the_board():
    board = MemoryBoard()
    now = int(time.time() / 1.12)
    board.values = {f"name-slot-{now + n}": "another's" for n in range(1000)}
    waiting = asyncio.create_task(Slots(board, "name", 1).wait(0))
    while len(board.values) == 1000:
        await asyncio.sleep(0.01)
    waiting.cancel()
    assert list(board.values)[-1] == f"name-slot-{now + 1000}"
    assert board.calls < 30


async def test_retry_after_is_obeyed(arxiv, connect):
    arxiv.intercept = lambda request: None if arxiv.requests[1:] else Response("", 429, {"Retry-After": "1"})
    assert (await connect().search("graph", ARXIV)).papers
    assert gaps(arxiv)[0] >= 1


@pytest.mark.parametrize("shared", ["home", "board"])
async def test_a_long_cool_down_keeps_everyone_away_without_keeping_them_waiting(
    arxiv, connect, tmp_path, shared
):
    arxiv.intercept = lambda request: Response("Rate exceeded.", 429, {"Retry-After": "600"})
    board = MemoryBoard() if shared == "board" else None
    for name in ("one", "other"):
        found = await connect(board, home=tmp_path / (name if board else "home")).search(
            name + "topic", ARXIV
        )
        assert "rate limit" in found.coverage.problems[0]
    assert len(arxiv.requests) == 1


async def test_a_board_that_is_away_stops_no_search(arxiv, connect):
    class Away:
        async def read(self, name):
            raise ConnectionError

    assert (await connect(Away(), arxiv_interval=0.01).search("graph", ARXIV)).papers


async def test_a_burst_of_throttles_that_name_a_short_wait_is_outlasted(arxiv, connect):
    throttle = Response("", 503, {"Retry-After": "0.01"})
    arxiv.intercept = lambda request: throttle if len(arxiv.requests) <= 5 else None
    assert (await connect().search("graphs", ARXIV)).coverage.problems == []
    assert len(arxiv.requests) == 6
