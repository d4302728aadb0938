"""The Python API over embedded runs: pausing, cancelling, listing and bad input."""

import asyncio
import threading

import pytest

from research_fn.durable.promise import Promise
from research_fn.durable.store import Store
from research_fn.errors import BadInput, Conflict, NotFound
from research_fn.runs import Runs
from tests.fakes.model import refusal, topic_of
from tests.fakes.processes import until

TOPIC = "graph neural networks"
BAD_KEY = refusal(401, "Incorrect API key provided.", code="invalid_api_key")


async def resume(run, **options):
    async with Runs() as runs:
        await runs.resume(run.id, **options)
        return await runs.wait(run.id)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (BAD_KEY, "OPENAI_API_KEY"),
        (refusal(429, "No credit.", type="insufficient_quota"), "quota"),
        (refusal(404, "The model does not exist.", code="model_not_found"), "--model"),
        (refusal(503, "Down."), "503"),
    ],
)
async def test_a_run_pauses_with_its_cause_and_goes_on_without_paying_again(research, model, reply, remedy):
    undisturbed = await research()
    model.script = lambda body: None if topic_of(body) == TOPIC else reply
    billed = model.billed
    run = await research()
    assert run.status == "paused"
    assert remedy in run.reason and f"resume {run.id}" in run.reason
    model.script = lambda body: None
    assert (await resume(run)).summary == undisturbed.summary
    assert model.billed == 2 * billed


async def test_resuming_with_another_model_changes_every_later_call(research, model):
    unknown = refusal(404, "The model does not exist.", code="model_not_found")
    model.script = lambda body: unknown if body["model"] == "gpt-typo" else None
    run = await resume(await research(model="gpt-typo"), model="gpt-5.4-mini")
    assert run.status == "complete" and "gpt-5.4-mini took over from gpt-typo" in run.summary
    assert {call["model"] for call in model.calls[1:]} == {"gpt-5.4-mini"}


async def test_resuming_without_the_fix_pauses_again(research, model):
    model.script = lambda body: BAD_KEY
    assert (await resume(await research())).status == "paused"
    assert len(model.calls) == 2


async def test_a_missing_key_never_turns_a_model_run_into_a_digest(research, model, monkeypatch):
    model.script = lambda body: BAD_KEY
    run = await research()
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    run = await resume(run)
    assert run.status == "paused" and "no endpoint is set" in run.reason


async def test_no_model_call_starts_after_a_cancel_from_elsewhere(model, arxiv):
    cancelled = threading.Event()
    model.script = lambda body: None if topic_of(body) == TOPIC else cancelled.wait(30) and None
    async with Runs() as runs, Runs() as elsewhere:
        await runs.start(TOPIC, id="a", depth=2)
        await asyncio.to_thread(until, lambda: len(model.calls) == 3)
        assert (await elsewhere.cancel("a")).status == "cancelled"
        cancelled.set()
        await runs.delete("a")  # succeeds only once the execution has let go
    assert len(model.calls) == 3


async def test_the_same_id_is_the_same_run(research, model):
    first = await research(id="a")
    calls = len(model.calls)
    assert await research(id="a") == first
    assert len(model.calls) == calls
    with pytest.raises(Conflict, match="taken"):
        await research("another topic", id="a")


async def test_a_run_that_nobody_holds_shows_as_paused_and_can_be_listed_and_deleted(research):
    await research(id="done", depth=0)
    async with Runs(execute=False) as runs:
        await runs.start(TOPIC, id="stored")
        listed = (await runs.list()).runs
        assert [(run.id, run.status) for run in listed] == [("stored", "paused"), ("done", "complete")]
        with pytest.raises(Conflict, match="no report"):
            await runs.export("stored", "md")
        await runs.delete("stored")
        with pytest.raises(NotFound):
            await runs.get("stored")


@pytest.mark.parametrize(
    ("request_", "complaint"),
    [
        ({"topic": " \n"}, "empty"),
        ({"topic": "\u200b"}, "empty"),
        ({"categories": ["x" * 500]}, "not an arXiv category"),
        ({"topic": "x" * 4001}, "4,000"),
        ({"depth": 6}, "0 to 5"),
        ({"depth": -1}, "0 to 5"),
        ({"breadth": 0}, "1 to 10"),
        ({"breadth": 11}, "1 to 10"),
        ({"since": "2024-02-30"}, "not a date"),
        ({"since": "2025", "until": "2024"}, "wrong order"),
        ({"id": "../a"}, "letters, digits"),
        ({"id": ""}, "letters, digits"),
        ({"max_cost": float("nan")}, "max_cost"),
        ({"libraries": ["missing.bib"]}, "missing.bib"),
        ({"offline": True}, "--library"),
        ({"colour": "red"}, "colour"),
    ],
)
async def test_bad_input_is_refused_before_any_spending(research, model, arxiv, request_, complaint):
    with pytest.raises(BadInput, match=complaint):
        await research(**request_)
    assert model.requests == arxiv.requests == []


async def test_no_key_is_stored_even_when_an_endpoint_repeats_it(research, model, tmp_path):
    key = "sk-made-up-for-the-tests"
    model.script = lambda body: refusal(401, f"Incorrect API key provided: {key}.")
    run = await research(id="a")
    assert run.status == "paused" and key not in run.model_dump_json()
    with Store(tmp_path / "home/runs/a.db") as store:
        assert key not in str([(Promise(wire).param, Promise(wire).value) for wire in store.all()])
