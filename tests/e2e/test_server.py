"""Runs on a Resonate server, executed by a real functions-framework process or a worker."""

import asyncio
import base64
import json
import os
import pickle
import shutil
import subprocess
import threading
import time
from collections import Counter
from itertools import pairwise

import httpx
import pytest
from resonate_base import PROTOCOL_VERSION

from research_fn.durable.promise import Tree, now_ms, pack
from research_fn.durable.server import Server
from research_fn.runs import Runs
from research_fn.settings import Settings
from tests.fakes.model import calling, refusal, tool_call, tools_of, topic_of
from tests.fakes.processes import cloud_function, until

TOPIC = "graph neural networks"


def ask(server, kind, **data):
    head = {"corrId": "test", "version": PROTOCOL_VERSION}
    return httpx.post(server.url, json={"kind": kind, "head": head, "data": data}).json()["data"]


def invoke(server, function, run_id, *args, func="research", seconds=3600):
    """The root that `resonate invoke` makes."""
    call, tags = pack({"func": func, "args": args, "version": 1}), {"resonate:target": function.url}
    ask(server, "promise.create", id=run_id, timeoutAt=now_ms() + seconds * 1000, param=call, tags=tags)


async def ended(run_id):
    async with Runs() as runs:
        return await runs.wait(run_id, 90)


async def tree_of(run_id):
    server, tree = Server(Settings()), Tree()
    await server.refresh(run_id, tree)
    await server.aclose()
    return tree


async def test_the_function_gives_the_report_that_a_laptop_gives(
    function, server, cli, research, monkeypatch
):
    invoke(server, function, "research.1", TOPIC, 1)
    run = await ended("research.1")
    tree = await tree_of("research.1")
    assert tree["research.1"].value["summary"] == run.summary == cli("show", "research.1").out.rstrip() + "\n"
    children = [child for child in tree.children("research.1") if child.role == "run"]
    assert [child.wire["tags"]["resonate:target"] for child in children] == [function.url] * 2
    async with Runs() as runs:
        assert [listed.id for listed in (await runs.list()).runs] == ["research.1"]
    logs = [json.loads(line) for line in function.output[1].splitlines() if line.startswith("{")]
    assert {line["run_id"] for line in logs} == {"research.1"}
    assert "Task research.1: suspended" in [line["message"] for line in logs]
    monkeypatch.delenv("RESONATE_URL")
    assert (await research()).summary == run.summary


@pytest.mark.skipif(not shutil.which("resonate"), reason="the official `resonate` is not on PATH")
async def test_the_official_command_invokes_it_and_shows_its_tree(function, server):
    def resonate(*words):
        command, env = ["resonate", *words, "--server", server.url], {"PATH": os.environ["PATH"]}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    resonate(
        "invoke", "research.1", "--func", "research", "--arg", "2024", "--arg", "1", "--target", function.url
    )
    run = await ended("research.1")
    assert (run.topic, run.status) == ("2024", "complete")
    assert "research.1:3" in resonate("tree", "research.1")


async def test_a_heartbeat_keeps_the_lease_and_a_kill_repeats_only_the_calls_in_flight(function, model):
    killed = threading.Event()

    def script(body):
        if topic_of(body) != TOPIC and tools_of(body) and len(body["messages"]) > 2:
            killed.wait(60)

    model.script = script
    async with Runs() as runs:
        await runs.start(TOPIC, id="a")
    until(lambda: len(model.calls) == 5)
    await asyncio.sleep(3)  # longer than the lease
    assert len(model.calls) == 5
    function.kill()
    killed.set()
    function.start()
    assert (await ended("a")).status == "complete"
    assert sorted(Counter(map(json.dumps, model.calls)).values()) == [1] * 5 + [2] * 2


async def test_bad_requests_and_bad_calls_end_with_a_clear_error(function, server, model):
    unknown = {"kind": "execute", "data": {"task": {"id": "nothing", "version": 0}}}
    async with httpx.AsyncClient(base_url=function.url, timeout=30) as client:
        replies = [
            await client.get("/"),
            await client.post("/", content=b"\xff{"),
            await client.post("/", json={"kind": "execute", "data": []}),
            await client.post("/", json={"kind": "execute", "data": {"task": {"id": "a\n", "version": 0}}}),
            await client.post("/", json=unknown),
            await client.post("/", content=b" " * 100_000),
        ]
    assert [reply.status_code for reply in replies] == [405, 400, 400, 400, 404, 413]
    invoke(server, function, "unknown", TOPIC, func="reserch")
    invoke(server, function, "deep", TOPIC, 9)
    invoke(server, function, "many", TOPIC, 1, None, None, None)
    invoke(server, function, "library", TOPIC, 1, {"libraries": ["missing.bib"]})
    causes = {"unknown": "no function", "deep": "0 to 5", "many": "too many", "library": "missing.bib"}
    for run_id, cause in causes.items():
        run = await ended(run_id)
        assert run.status == "failed" and cause in run.reason
    assert model.calls == []


async def test_a_run_pauses_resumes_and_is_cancelled_on_a_server(function, model):
    bad_key = refusal(401, "Incorrect API key provided.")
    model.script = lambda body: None if topic_of(body) == TOPIC else bad_key
    async with Runs() as runs:
        for run_id in "ab":
            await runs.start(TOPIC, id=run_id)
            assert (await runs.wait(run_id, 60)).status == "paused"
        model.script, calls = lambda body: None, len(model.calls)
        assert (await runs.cancel("b")).status == "cancelled"
        await runs.resume("a")
        assert (await runs.wait("a", 60)).status == "complete"
    assert len(model.calls) == calls + 6


async def test_near_its_deadline_a_run_writes_what_it_has(function, server, model):
    invoke(server, function, "warm", TOPIC, 0)
    await ended("warm")

    def script(body):
        if len(body["messages"]) > 2:
            time.sleep(30)

    model.script = script
    invoke(server, function, "hurried", TOPIC, 1, seconds=8)
    run = await ended("hurried")
    assert run.status == "partial" and "deadline" in run.summary
    assert run.references


async def test_whoever_rejects_a_promise_cannot_run_code_in_the_function(function, server, model, tmp_path):
    class Mark:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    model.script = lambda body: None if "methods" not in topic_of(body).split("\n")[0] else time.sleep(30)
    invoke(server, function, "a", TOPIC, 1)
    until(lambda: any(topic_of(call) == f"{TOPIC} methods" for call in model.calls))
    error = {
        "__type": "error",
        "message": "No.",
        "__py_pickle": base64.b64encode(pickle.dumps(Mark())).decode(),
    }
    ask(server, "promise.settle", id="a:3", state="rejected", value=pack(error))
    assert f"“{TOPIC} methods” failed: No." in (await ended("a")).summary
    assert not (tmp_path / "unpickled").exists()


async def test_a_parent_is_replayed_once_a_turn_however_many_children_it_has(function, model):
    def script(body):
        if topic_of(body) == TOPIC and len(body["messages"]) == 2:
            return calling(*(tool_call("research", topic=f"part {n}") for n in range(10)))
        if topic_of(body).startswith("part") and len(body["messages"]) == 2:
            time.sleep(0.1 * int(topic_of(body)[-1]))
        return None

    model.script = script
    async with Runs() as runs:
        await runs.start(TOPIC, id="a", breadth=10)
    assert (await ended("a")).status == "complete"
    assert 1 <= function.output[1].count("Task a: suspended") <= 3


def test_the_command_submits_to_a_polling_worker_and_can_be_rejoined(cli, model, arxiv, start_worker):
    start_worker()
    assert cli("run", TOPIC, "--id", "a", "--detach").out == "a\n"
    until(lambda: len(model.calls) == 7)
    assert cli("run", TOPIC, "--id", "a", "--json").json["status"] == "complete"
    refused = cli("run", TOPIC, "--library", "/missing.bib")
    assert refused.code == 2 and "missing.bib" in refused.err
    assert len(model.calls) == 7


async def test_two_instances_with_their_own_homes_keep_one_pace(server, model, arxiv, monkeypatch, tmp_path):
    monkeypatch.setenv("RESEARCH_ARXIV_INTERVAL", "0.4")
    first, second = (cloud_function({"RESEARCH_HOME": str(tmp_path / name)}) for name in "ab")
    with first, second:
        invoke(server, first, "a", "protein folding", 1)
        invoke(server, second, "b", TOPIC, 1)
        assert [(await ended(id)).status for id in "ab"] == ["complete"] * 2
    gaps = [later.at - earlier.at for earlier, later in pairwise(arxiv.requests)]
    assert len(gaps) == 3 and min(gaps) > 0.3  # a busy machine delays the stand-in's note of an arrival


def test_a_server_that_is_not_there_is_named(cli):
    failed = cli("list", env={"RESONATE_URL": "http://127.0.0.1:9"})
    assert failed.code == 1 and "RESONATE_URL" in failed.err
