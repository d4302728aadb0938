"""A survey comes to a sound end whatever the model, the budget or the person does."""

import asyncio
import json
import threading

import pytest

from research_fn.errors import Conflict
from research_fn.workflows import checkpoints
from tests.fakes.model import refusal, schema_of


def shaped(schema, leaf):
    """The least thoughtful value that fits a schema."""
    if schema["type"] == "object":
        return {name: shaped(field, leaf) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        return [shaped(schema["items"], leaf)] * 3
    return schema.get("enum", [leaf])[-1]


def schema_in(body):
    return body["response_format"]["json_schema"]["schema"]


NONSENSE = {
    "prose": lambda body: "As an assistant I find this topic fascinating. See https://example.org [1].",
    "placeholders": lambda body: (
        json.dumps(shaped(schema_in(body), "string")) if schema_of(body) else "string"
    ),
    "wrong types": lambda body: (
        json.dumps(dict.fromkeys(schema_in(body)["required"], (None, 7, {"id": [], "text": {}}, [True])))
        if schema_of(body)
        else "```\ncode\n```\n# A title"
    ),
}


@pytest.mark.parametrize("nonsense", NONSENSE)
async def test_code_stands_in_for_a_model_that_talks_nonsense_and_says_so(guide, surveyor, arxiv, nonsense):
    surveyor.script, arxiv.invent = NONSENSE[nonsense], False
    run = await guide.start()
    assert (run.status, len(run.survey.angles)) == ("partial", 3)
    assert len(run.references) >= 5 and all("neural networks" in paper.title for paper in run.references)
    assert {claim.verdict for claim in run.claims} == {"quoted"}
    assert {item.paper_id for claim in run.claims for item in claim.evidence} == {
        p.id for p in run.references
    }
    assert all(analysis.by_code and analysis.core_claim for analysis in run.survey.analyses)
    assert all("quoted by code" in section.text for section in run.survey.sections)
    for admission in ("code added stock ones", "falls back on search rank", "code grouped the papers"):
        assert admission in run.summary
    assert "example.org" not in run.summary


@pytest.mark.parametrize("limit", [{"max_tokens": 2500}, {"max_tokens": 12_000}, {"max_cost": 0.03}])
async def test_the_budget_holds_against_a_model_that_writes_up_to_every_cap(guide, surveyor, limit):
    surveyor.script = lambda body: surveyor.default(body) + " " * 40_000 + "."
    run = await guide.start(**limit)
    assert (run.status, bool(run.claims)) == ("partial", True)
    assert any("budget ran short" in problem for problem in run.coverage.problems)
    assert 0 < surveyor.billed == run.usage.amount.tokens <= run.budget.tokens
    assert run.usage.cost_usd <= run.budget.usd


async def test_a_refused_key_pauses_the_analyses_and_resume_pays_for_nothing_twice(guide, surveyor):
    await guide.start(at="shortlist")
    surveyor.script = lambda body: refusal(401, "Incorrect API key provided.")
    run = await guide.answer("approve")
    assert (run.status, run.checkpoint, "key" in run.reason) == ("paused", None, True)
    surveyor.script = lambda body: None
    surveyor.calls.clear()
    run = await guide.resume()
    assert (run.checkpoint.name, run.coverage.problems) == ("brief", [])
    assert list(map(schema_of, surveyor.calls)) == ["survey_analysis"] * 3


async def test_a_cancelled_survey_takes_no_answer_and_asks_no_more(guide, surveyor):
    await guide.start(at="topic", id="waiting")
    assert (await guide.runs.cancel("waiting")).status == "cancelled"
    with pytest.raises(Conflict):
        await guide.answer("approve")

    await guide.start(at="brief")
    drafting, cancelled = threading.Event(), threading.Event()
    surveyor.script = lambda body: None if schema_of(body) else [drafting.set(), cancelled.wait(20), None][2]
    await guide.runs.answer("s", "approve")
    await asyncio.to_thread(drafting.wait, 20)
    await guide.runs.cancel("s")
    calls = len(surveyor.calls)
    cancelled.set()
    assert (await guide.resume()).status == "cancelled"
    await guide.runs.delete("s")  # which waits for the engine to let go
    assert len(surveyor.calls) == calls


@pytest.mark.parametrize(
    ("before", "expiring", "kept"),
    [
        (None, "topic", "## Search angles"),
        ("topic", "shortlist", "## Shortlist"),
        ("shortlist", "brief", "## Analyses"),
        ("brief", "review", "## 3. Conclusion"),
    ],
)
async def test_an_expired_checkpoint_ends_the_run_with_the_work_so_far(
    guide, surveyor, monkeypatch, before, expiring, kept
):
    if before:
        await guide.start(at=before)
    monkeypatch.setattr(checkpoints, "LONGEST_WAIT", 0.3)
    run = await (guide.answer("approve") if before else guide.start(at="topic"))
    calls = len(surveyor.calls)
    while run.status in ("waiting", "running"):
        await asyncio.sleep(0.05)
        run = await guide.runs.get("s")
    assert run.status == "partial" or "Its wait expired" in run.reason
    with pytest.raises(Conflict):
        await guide.answer("approve")
    run = await guide.resume()
    assert (run.status, len(run.references), len(surveyor.calls)) == ("partial", 3 if before else 0, calls)
    assert kept in run.summary
    assert f"the {expiring} checkpoint in time" in run.coverage.problems[0]
