"""Drafting, reviewing and revising the survey."""

import re
import sqlite3
from contextlib import closing

import pytest

from research_fn.durable.promise import LARGEST_VALUE
from research_fn.errors import BadInput
from research_fn.export import MEDIA_TYPES
from tests.fakes.documents import html_paper
from tests.fakes.model import schema_of, topic_of
from tests.fakes.papers import invented
from tests.fakes.surveyor import install_surveyor, lines_of, section_of, write


def drafts(model):
    return [body for body in model.calls if not schema_of(body)]


def texts(run):
    return [section["text"] for section in run.checkpoint.sections]


async def test_yes_writes_a_whole_survey_that_exports_in_every_format(guide, surveyor):
    run = await guide.start()
    assert (run.status, run.kind) == ("complete", "survey")
    assert re.findall(r"(?m)^## (.+)", run.summary) == [
        "1. Introduction", "2. Theme A", "Comparison", "3. Conclusion",
        "Screening", "Claim check", "References", "How it was searched",
    ]  # fmt: skip
    assert {body["model"] for body in drafts(surveyor)} == {"gpt-5.4"}
    assert (run.usage.model_calls, run.usage.amount.tokens) == (len(surveyor.calls), surveyor.billed)
    for claim in run.claims:
        (evidence,) = claim.evidence
        (number,) = re.findall(r"\[(\d+)\]", run.summary[slice(*claim.span)])
        assert evidence.quote in evidence.passage == run.references[int(number) - 1].abstract
    for number, paper in enumerate(run.references, 1):
        assert f"| {number} | {paper.title} |" in run.summary
    for format in MEDIA_TYPES:
        exported = await guide.runs.export(run.id, format)
        assert format in ("pdf", "docx") or run.references[0].title.split(":")[0].encode() in exported
    assert (await guide.runs.list()).runs[0].survey is None


async def test_the_reviewer_gets_one_revision_and_the_claims_are_verified(guide, surveyor):
    def review(body):
        return {"request": "Be brief.", "verdict": "revise" if section_of(body) == "Theme A" else "accept"}

    surveyor.structured["survey_review"] = review
    inventing = lambda body: lines_of(body, "Requested change") and not schema_of(body)  # noqa: E731
    surveyor.script = lambda body: f"{write(body)} It cures colds [@deadbeef]." if inventing(body) else None
    await guide.start(at="brief")
    run = await guide.answer("edit", audience="chemists", text="Stress speed.")
    assert sorted(map(section_of, drafts(surveyor))) == ["Conclusion", "Introduction", "Theme A", "Theme A"]
    for body in drafts(surveyor):
        assert (lines_of(body, "Audience"), lines_of(body, "Instructions")) == (
            ["chemists"],
            ["Stress speed."],
        )
    assert texts(run)[1].endswith("It cures colds [?]. **(unsupported)**")


async def test_parts_of_the_request_that_the_writer_copies_are_not_in_the_survey(guide, surveyor):
    def echo(body):
        passages = re.search(r"(?m)^Passages:\n(.+\n)+", topic_of(body))[0]
        return f"The section as it stands:\n{write(body)}\n\n{passages}"

    plain = await guide.start(at="review")
    surveyor.script = lambda body: None if schema_of(body) else echo(body)
    assert texts(await guide.start(id="echo", at="review")) == texts(plain)


async def test_revising_calls_the_model_for_that_section_only_and_keeps_the_other_bytes(guide, surveyor):
    install_surveyor(surveyor, picks=6)
    before = await guide.start(at="review")
    for sections, complaint in (
        ([5], "no section 5; the sections are 1 to 4"),
        ([0], "no section"),
        ([], "Name"),
    ):
        with pytest.raises(BadInput, match=complaint):
            await guide.answer("revise", sections=sections)
    surveyor.calls.clear()
    after = await guide.answer("revise", sections=[1, 1], text="Start with speed.")
    assert [section_of(body) for body in surveyor.calls] == ["Introduction"] * 2
    assert "Start with speed." in topic_of(surveyor.calls[0])
    old, new = texts(before)[0], texts(after)[0]
    assert re.findall(r"\[\d\]", new) == re.findall(r"\[\d\]", old)[::-1]
    assert after.summary.split("Usage:")[0] == before.summary.split("Usage:")[0].replace(old, new, 1)

    surveyor.script = lambda body: "I would rather not."
    refused = await guide.answer("revise", sections=[1])
    assert "Start with speed." in topic_of(surveyor.calls[-1])
    assert texts(refused) == texts(after)
    assert refused.checkpoint.notes[0].startswith("Section 1 was not revised")
    run = await guide.answer("approve")
    assert (run.status, [section.text for section in run.survey.sections]) == ("complete", texts(after))
    assert [section.revisions for section in run.survey.sections] == [1, 0, 0, 0]


async def test_fifty_papers_with_three_revisions_stay_far_under_the_size_limit(guide, arxiv, tmp_path):
    papers = [invented(f"2301.{70000 + n}", "graph neural networks", f"aspect {n}") for n in range(50)]
    arxiv.invent, arxiv.papers = False, papers
    filler = f"The results of this part are {'uncharacteristically ' * 8}good. " * 4
    for n, paper in enumerate(papers):
        body = {f"{k} Part": f"Part {k} of the work. {filler} It is part {k}." for k in range(1, 10)}
        cited = [f"Someone. {'A long title ' * 12}. arXiv:2201.{10000 + n + k}" for k in range(40)]
        cited += [f"arXiv:{earlier.id}" for earlier in papers[:n][-15:]]
        arxiv.html[paper.id] = html_paper(paper.title, {"Abstract": paper.abstract, **body}, cited)
    await guide.start(at="shortlist", max_cost=5)
    await guide.answer("edit", keep=[paper.id for paper in papers])
    await guide.answer("approve")
    await guide.answer("approve")
    for number in (2, 5, 2):
        await guide.answer("revise", sections=[number])
    run = await guide.answer("approve")
    assert (run.status, len(run.survey.analyses), len(run.references)) == ("complete", 50, 50)
    assert sum(section.revisions for section in run.survey.sections) == 3
    assert len(run.model_dump_json()) > LARGEST_VALUE
    with closing(sqlite3.connect(tmp_path / "home" / "runs" / "s.db")) as store:
        (largest,) = store.execute("SELECT max(length(record)) FROM promises").fetchone()
    assert largest < LARGEST_VALUE / 3
