"""What the server does when it starts, while it runs and when it stops."""

import asyncio
import threading

from research_fn.runs import Runs
from research_fn.view import View
from research_fn.web.feeds import Feeds
from tests.fakes.model import refusal, topic_of
from tests.fakes.processes import until
from tests.fakes.serving import Api, web_app


async def test_adopting_resumes_an_interrupted_run_and_leaves_paused_and_held_ones(research, model):
    gate = threading.Event()
    replies = {"paused": lambda: refusal(401, "Bad key."), "held": lambda: gate.wait(30) and None}
    model.script = lambda body: replies.get(topic_of(body), lambda: None)()
    await research("paused", id="paused", depth=0)
    async with Runs(execute=False) as stopped:
        await stopped.start("interrupted", id="interrupted", depth=0)
    async with Runs() as server:
        async with Runs() as holder:
            await holder.start("held", id="held", depth=0)
            await asyncio.to_thread(until, lambda: len(model.calls) == 2)
            await server.adopt()
            assert (await server.wait("interrupted")).status == "complete"
        gate.set()
        assert [(await server.wait(id)).status for id in ("paused", "held")] == ["paused", "paused"]
    assert [topic_of(body) for body in model.calls if topic_of(body) in replies] == ["paused", "held"]


def test_retention_removes_finished_runs_only_and_is_off_by_default(arxiv, model):
    model.script = lambda body: refusal(401, "Bad key.") if topic_of(body) == "paused" else None
    with web_app() as api:
        api.start(id="done", depth=0)
        api.start("paused", id="paused", depth=0)
    with web_app() as api:
        assert api.get("/runs").json()["total"] == 2
    with web_app(retention_days=1e-9) as api:
        until(lambda: api.get("/runs/done").status_code == 404)
        assert api.get("/runs/paused").json()["status"] == "paused"


def test_stopping_ends_an_open_stream_cleanly(arxiv, model):
    model.script = lambda body: refusal(401, "Bad key.")
    server = web_app()
    api = server.__enter__()
    api.start(id="a", depth=0)
    with Api(api.url) as other, other.events("a") as events:
        next(events)
        server.__exit__(None, None, None)
        assert [*events] == []  # a stream that was cut off would raise


async def test_many_followers_share_one_watcher_which_stops_with_the_last(arxiv, monkeypatch):
    readers, read = [], View.read
    monkeypatch.setattr(View, "read", lambda view: readers.append(asyncio.current_task()) or read(view))
    async with Runs(execute=False) as runs:
        await runs.start("graph neural networks", id="a")
        feeds = Feeds(runs)
        followers = [feeds.follow("a") for _ in range(20)]
        assert {(await anext(follower)).status for follower in followers} == {"paused"}
        await runs.cancel("a")
        readers.clear()
        assert {(await anext(follower)).status for follower in followers} == {"cancelled"}
        (watcher,) = set(readers)
        assert [await anext(follower, None) for follower in followers] == [None] * 20
        await asyncio.wait([watcher], timeout=30)
        assert watcher.cancelled()
