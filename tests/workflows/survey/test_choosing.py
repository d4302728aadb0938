"""The topic and the shortlist."""

import json

import pytest

from research_fn.errors import BadInput, Conflict
from research_fn.runs import Runs
from tests.fakes.http import Response
from tests.fakes.model import schema_of, topic_of
from tests.fakes.papers import PAPERS, invented
from tests.fakes.surveyor import papers_in

ELSEWHERE = PAPERS[20]  # on quantum error correction, so no search finds it


def ids(run):
    return [paper["id"] for paper in run.checkpoint.papers]


def curations(model):
    return [body for body in model.calls if schema_of(body) == "survey_shortlist"]


async def test_a_survey_needs_a_model():
    async with Runs() as runs:
        with pytest.raises(BadInput, match="needs a language model"):
            await runs.start("anything", kind="survey")


async def test_an_edited_topic_is_shown_again_and_its_angles_are_searched(guide, surveyor, arxiv):
    run = await guide.start(at="topic")
    assert (len(run.checkpoint.angles), arxiv.requests) == (3, [])
    run = await guide.answer("edit", text="molecules")
    assert (run.checkpoint.name, run.checkpoint.topic) == (
        "topic",
        "Research on graph neural networks molecules",
    )
    run = await guide.answer("edit", angles=["spectral filters", "link prediction"])
    assert len(surveyor.calls) == 2
    await guide.answer("approve")
    assert sorted(arxiv.queries) == [
        "(all:graph AND all:neural AND all:networks AND all:molecules)",
        "(all:link AND all:prediction)",
        "(all:spectral AND all:filters)",
    ]
    assert len(curations(surveyor)) == 1


@pytest.mark.parametrize("slug", ["graph_neural_networks", "graph-neural-networks"])
async def test_a_slug_does_not_become_the_topic(guide, surveyor, slug):
    surveyor.structured["survey_topic"] = lambda body: {"topic": slug}
    assert (await guide.start(at="topic")).checkpoint.topic == "graph neural networks"


async def test_steering_accumulates_and_a_dropped_paper_stays_dropped(guide, surveyor):
    dropped, kept, _ = ids(await guide.start(at="shortlist"))
    link = f"https://arxiv.org/abs/{ELSEWHERE.id}v2"
    run = await guide.answer("edit", drop=[f"arXiv:{dropped}"], keep=[kept, link, "2401.00001"])
    assert ids(run)[::2] == [kept, ELSEWHERE.id]
    assert [note.split(":")[0] for note in run.checkpoint.notes] == ["2401.00001 was not added"]
    assert len(curations(surveyor)) == 1

    await guide.answer("steer", text="antibody loops")
    usual = surveyor.structured["survey_shortlist"]
    surveyor.structured["survey_shortlist"] = lambda body: {
        "papers": [{"id": dropped}, *usual(body)["papers"]]
    }
    run = await guide.answer("steer", text="sliding windows")
    titles = " ".join(paper["title"] for paper in run.checkpoint.papers)
    assert "antibody loops" in titles and "sliding windows" in titles
    assert {kept, ELSEWHERE.id} <= set(ids(run))
    assert dropped not in run.checkpoint.model_dump_json()
    assert dropped not in topic_of(curations(surveyor)[-1])

    screening = (await guide.answer("approve")).survey.screening
    assert (screening.included, screening.added) == (ids(run), 1)
    assert {paper.id: paper.reason for paper in screening.excluded}[dropped] == "dropped by you"
    assert screening.duplicates > 0
    assert screening.found == screening.duplicates + len(screening.excluded) + len(screening.included)


async def test_picks_that_are_not_among_the_candidates_fall_back_on_rank(guide, surveyor):
    surveyor.structured["survey_shortlist"] = lambda body: {"papers": [{"id": "1706.03762"}]}
    run = await guide.start(at="shortlist")
    assert ids(run) == [id_ for id_, _ in papers_in(curations(surveyor)[0])][:10]
    assert "not among the candidates, so the shortlist falls back on search rank" in run.checkpoint.notes[0]


async def test_the_method_table_holds_only_what_the_abstract_names(guide, surveyor):
    row = {"model_type": "a Bayesian transformer", "datasets": ["ImageNet"], "metrics": ["Accuracy", "BLEU"]}
    surveyor.structured["survey_shortlist"] = lambda body: {"papers": [row | {"id": papers_in(body)[0][0]}]}
    (paper,) = (await guide.start(at="shortlist")).checkpoint.papers
    assert (paper["model_type"], paper["datasets"], paper["metrics"]) == ("", [], ["Accuracy"])


async def test_an_abstract_is_no_model_type(guide, surveyor):
    surveyor.structured["survey_shortlist"] = lambda body: {
        "papers": [{"id": id_, "model_type": text} for id_, text in papers_in(body)[:1]]
    }
    (paper,) = (await guide.start(at="shortlist")).checkpoint.papers
    assert paper["model_type"] == ""


async def test_a_library_offers_candidates_and_a_withdrawn_paper_is_none(guide, surveyor, arxiv, tmp_path):
    arxiv.invent, arxiv.papers = False, PAPERS[10:12]
    arxiv.comments[PAPERS[10].id] = "This paper has been withdrawn by the author."
    own = invented("2203.00007", "graph neural networks", "road maps")
    (tmp_path / "own.jsonl").write_text(
        json.dumps({"id": own.id, "title": own.title, "abstract": own.abstract})
    )
    run = await guide.start(at="shortlist", libraries=["own.jsonl"])
    assert {p["id"]: p["in_library"] for p in run.checkpoint.papers} == {own.id: True, PAPERS[11].id: False}
    assert [(p["id"], p["reason"]) for p in run.checkpoint.others] == [(PAPERS[10].id, "withdrawn")]


async def test_finding_nothing_is_told_apart_from_a_source_that_is_down(guide, surveyor, arxiv):
    arxiv.invent, arxiv.papers = False, []
    run = await guide.start()
    assert (run.status, run.references, len(surveyor.calls)) == ("complete", [], 1)
    assert "No papers found" in run.summary
    arxiv.intercept = lambda request: Response("down", 500)
    run = await guide.start("protein folding", id="down")
    assert (run.status, "No source could be searched" in run.summary) == ("partial", True)


async def test_a_refused_answer_changes_nothing(guide, surveyor):
    run = await guide.start(at="shortlist")
    refusals = [
        ("finish", {}, "takes approve, edit, steer"),
        ("approve", {"checkpoint": "topic"}, "stale"),
        ("approve", {"drop": ["a"]}, "leave out drop"),
        ("edit", {}, "--keep ID or --drop ID"),
        ("steer", {"text": " \n"}, "give --text"),
        ("edit", {"keep": ["a"], "drop": ["a"]}, "both kept and dropped"),
        ("edit", {"keep": [str(n) for n in range(51)]}, "at most 50"),
    ]
    for action, details, complaint in refusals:
        with pytest.raises(BadInput, match=complaint):
            await guide.answer(action, **details)
    assert (await guide.runs.get(run.id), len(surveyor.calls)) == (run, 2)

    await guide.answer("edit", drop=ids(run), checkpoint=run.checkpoint.id)
    with pytest.raises(Conflict, match="stale"):
        await guide.answer("approve", checkpoint=run.checkpoint.id)
    assert "No paper was approved" in (await guide.answer("approve")).summary
    with pytest.raises(Conflict, match="waits for no answer"):
        await guide.answer("approve")


async def test_what_steering_rules_out_is_not_searched_for(guide, surveyor, arxiv):
    surveyor.structured |= {"survey_queries": lambda body: {"queries": []}}
    await guide.start(at="shortlist")
    searches = len(arxiv.queries)
    await guide.answer("steer", text="No tutorials.")
    assert len(arxiv.queries) == searches
    surveyor.structured["survey_shortlist"] = lambda body: {"papers": []}
    run = await guide.answer("steer", text="fewer surveys, more on molecules")
    assert "molecules" in arxiv.queries[-1] and "surveys" not in arxiv.queries[-1]
    assert "drop them by id" in run.checkpoint.notes[-1]
