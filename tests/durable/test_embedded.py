"""The embedded engine and its files, with workflows that have nothing to do with papers."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from pydantic import BaseModel

from research_fn.durable import store
from research_fn.durable.embedded import Embedded
from research_fn.durable.executor import Program
from research_fn.durable.flow import Context, Flow, Step, each, workflow
from research_fn.durable.promise import Tree
from research_fn.errors import ResearchError


class Note(BaseModel):
    text: str


async def fill(step: Step, size: int) -> str:
    step.use(list).append(size)
    return "x" * size


@workflow
def filling(ctx: Context, sizes: list[int]) -> Flow[int]:
    return sum(map(len, (yield from each(ctx.run(fill, size) for size in sizes))))


@workflow
def asking(ctx: Context, seconds: float) -> Flow[str]:
    yield from ctx.run(fill, 1)
    answer = yield from ctx.wait(Note(text="Well?"), Note, time.time() + 3600, at_most=seconds)
    return answer.text if answer else "expired"


@pytest.fixture
def filled():
    return []


@pytest.fixture
def home(tmp_path, filled):
    return Embedded(tmp_path, Program([filling, asking], [filled]))


async def finish(home, run_id="a"):
    await home.execute(run_id)
    return await home.root(run_id)


async def open_wait(home):
    await home.refresh("a", tree := Tree())
    ((wait, notice),) = tree.waits("a")
    assert notice == {"text": "Well?"}
    return wait


async def test_a_wait_holds_no_process_and_takes_one_answer(home, filled):
    await home.start("a", "asking", {"seconds": 600})
    assert (await finish(home)).state == "pending" and not home.is_attended("a")
    wait = await open_wait(home)
    assert [await home.resolve(wait.id, {"text": text}) for text in ("first", "second")] == [True, False]
    assert ((await finish(home)).value, filled) == ("first", [1])


async def test_a_wait_expires_while_no_process_runs(home):
    await home.start("a", "asking", {"seconds": 0.2})
    await finish(home)
    await asyncio.sleep(0.25)
    assert (await finish(home)).value == "expired"


async def test_an_oversized_result_ends_the_run_once_with_its_cause(home, filled):
    await home.start("a", "filling", {"sizes": [800_000]})
    root = await finish(home)
    assert (root.state, filled) == ("rejected", [800_000])
    assert "too large to store" in root.error


async def test_a_full_disk_stops_the_run_and_loses_nothing_committed(home, filled, monkeypatch):
    await home.start("a", "filling", {"sizes": [1, 2, 500_000, 3]})
    connect = sqlite3.connect

    def cramped(*args, **kwargs):
        (db := connect(*args, **kwargs)).execute("PRAGMA max_page_count = 50")  # gives SQLITE_FULL
        return db

    with monkeypatch.context() as patch, pytest.raises(ResearchError, match="free space"):
        patch.setattr(sqlite3, "connect", cramped)
        await home.execute("a")
    assert (await finish(home)).value == 500_006
    assert filled == [1, 2, 500_000, 500_000, 3]


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (newer, "newer than this release"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"not a database" * 400), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"timeoutAt", b"timeoutAx")), "checksum"),
    ],
)
async def test_a_newer_or_damaged_run_is_refused_untouched_and_hides_no_other(
    home, tmp_path, spoil, complaint
):
    for run_id in "ab":
        await home.start(run_id, "filling", {"sizes": [1]})
    spoil(path := tmp_path / "a.db")
    before = path.read_bytes()
    with pytest.raises(ResearchError, match=complaint):
        await home.execute("a")
    roots, problems = await home.roots()
    assert ([root.id for root in roots], len(problems)) == (["b"], 1)
    assert path.read_bytes() == before


async def test_an_older_file_is_migrated_whole_or_not_at_all(home, tmp_path, monkeypatch):
    await home.start("a", "filling", {"sizes": [1]})
    released = store.MIGRATIONS
    monkeypatch.setattr(store, "MIGRATIONS", [*released, "CREATE TABLE later (a)", "NONSENSE"])
    with pytest.raises(ResearchError):
        await home.root("a")
    monkeypatch.setattr(store, "MIGRATIONS", [*released, "CREATE TABLE later (a)"])
    assert (await finish(home)).value == 1
    with closing(sqlite3.connect(tmp_path / "a.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(released) + 1,)
