"""The budget of a whole tree, against what the stand-in model billed."""

import time

import pytest

from research_fn.errors import BadInput
from research_fn.runs import Runs
from tests.fakes.http import Response
from tests.fakes.model import calling, refusal, tool_call, tools_of, topic_of


def spendthrift(model):
    """Delegates and searches in every turn, and writes as much as it may."""

    def script(body):
        if not (tools := tools_of(body)):
            return None if "response_format" in body else model.default(body).replace(" [@", " too [@") * 30
        topics = [f"{topic_of(body)} {len(body['messages'])}x{n}" for n in range(3)]
        if "research" in tools:
            return calling(*(tool_call("research", topic=topic) for topic in topics))
        return calling(*(tool_call("search_papers", query=topic) for topic in topics[:1]))

    return script


@pytest.mark.parametrize("limit", [2500, 12_000, 60_000])
async def test_the_token_limit_holds_for_the_whole_tree_and_a_report_is_still_written(research, model, limit):
    model.script = spendthrift(model)
    run = await research(depth=2, max_tokens=limit)
    assert run.usage.amount.tokens == model.billed <= limit
    assert run.status == "partial" and "budget" in run.summary
    assert run.references


async def test_the_cost_limit_holds(research, model):
    model.script = spendthrift(model)
    run = await research(depth=2, max_cost=0.08)
    assert 0.02 < run.usage.cost_usd <= 0.08
    assert run.usage.amount.tokens == model.billed
    assert run.status == "partial" and run.references


@pytest.mark.parametrize("limit", [{"max_cost": 0.0001}, {"max_tokens": 100}])
async def test_a_budget_too_small_for_a_report_is_refused_and_leaves_no_run(research, model, limit):
    with pytest.raises(BadInput, match="too small"):
        await research(**limit)
    async with Runs() as runs:
        assert ((await runs.list()).runs, model.calls) == ([], [])


async def test_an_unknown_price_is_not_zero(research, model):
    run = await research(model="home-made")
    assert run.usage.cost_usd is None
    assert "price of home-made is unknown" in run.summary
    assert run.budget.tokens == 1_000_000
    async with Runs() as runs:
        assert "price of home-made" in (await runs.get(run.id, progress=True)).progress.activity[0]


async def test_missing_usage_is_estimated(research, model):
    def without_usage(body):
        answer = model.default(body)
        reply = model.completion(body, {"content": answer} if isinstance(answer, str) else answer).body
        return Response({name: value for name, value in reply.items() if name != "usage"})

    model.script = without_usage
    run = await research(depth=0)
    assert run.usage.estimated and run.usage.amount.tokens >= model.billed


async def test_an_attempt_that_timed_out_counts_at_its_worst_case(research, model, monkeypatch):
    monkeypatch.setenv("RESEARCH_MODEL_TIMEOUT", "1")
    model.script = lambda body: time.sleep(30) if len(model.calls) == 1 else None
    run = await research(depth=0)
    assert run.status == "complete" and run.usage.estimated
    assert run.usage.output_tokens >= model.output_tokens + model.cap(model.calls[0])


async def test_a_stall_that_uses_up_a_share_pauses_the_run_and_is_named(research, model, monkeypatch):
    monkeypatch.setenv("RESEARCH_MODEL_TIMEOUT", "0.1")
    model.delay = 30
    run = await research(depth=0, max_tokens=6000)
    assert run.status == "paused" and "no reply within" in run.reason


@pytest.mark.parametrize("status", [400, 429])
async def test_an_overlong_prompt_is_shrunk_and_sent_again(research, model, status):
    too_long = refusal(status, "Request too large: the maximum context length is 1000 tokens.")
    model.script = lambda body: too_long if len(str(body["messages"])) > 4500 else None
    run = await research(depth=0)
    assert run.claims and "shrunk" in run.summary
