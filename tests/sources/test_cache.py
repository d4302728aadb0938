import asyncio
import os
import shutil
import time

import pytest

from research_fn.records.brief import Scope
from research_fn.records.paper import Paper
from research_fn.sources.cache import DAY, Cache

ARXIV = Scope(sources=["arxiv"])


async def test_identical_queries_go_out_once_and_are_kept_for_a_day(arxiv, connect, tmp_path):
    one, other = connect(), connect()
    await asyncio.gather(
        *(s.search(q, ARXIV) for s in (one, other) for q in ("graph neural", "Graph, neural!"))
    )
    assert (await connect().search("graph neural", ARXIV)).papers
    assert len(arxiv.queries) == 1
    expiries = [path.stat().st_mtime for path in (tmp_path / "home/cache").rglob("*.json")]
    assert max(expiries) == pytest.approx(time.time() + DAY, abs=600)


@pytest.mark.parametrize("harm", ["expired", "damaged", "deleted", "unwritable"])
async def test_the_cache_can_come_to_any_harm(arxiv, connect, tmp_path, harm):
    sources, home = connect(), tmp_path / "home"
    before = await sources.search("graph", ARXIV)
    for path in filter(os.path.isfile, home.rglob("*")):
        os.utime(path, (0, 0)) if harm == "expired" else path.write_bytes(b"\xff{")
    if harm in ("deleted", "unwritable"):
        shutil.rmtree(home)
    if harm == "unwritable":
        home.write_text("A file where the folder should be")
    assert (
        await asyncio.gather(sources.search("graph", ARXIV), sources.search("graph", ARXIV)) == [before] * 2
    )
    assert len(arxiv.queries) == 2


async def test_one_cancelled_search_does_not_cancel_its_twin(arxiv, connect):
    sources = connect()
    arxiv.intercept = lambda request: time.sleep(0.2)
    first, second = (asyncio.create_task(sources.search("graph", ARXIV)) for _ in range(2))
    while not arxiv.requests:
        await asyncio.sleep(0.01)
    first.cancel()
    assert (await second).papers
    assert len(arxiv.queries) == 1


async def test_expired_files_are_deleted_and_the_rest_stay_under_the_cap(tmp_path):
    folder, paper = tmp_path / "cache", Paper(id="x", title="x" * 100_000)
    await Cache(folder, 1).put({"stale": paper}, lifetime=-1)
    assert not list(folder.iterdir())
    cache = Cache(folder, 1)
    for number in range(25):
        await cache.put({str(number): paper})
        assert sum(path.stat().st_size for path in folder.iterdir()) <= 1_000_000
    assert await cache.get(["0", "24"], Paper) == [paper]
