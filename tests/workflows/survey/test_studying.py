"""The analyses, the table and the graph."""

import threading
from xml.etree import ElementTree

import pytest

from research_fn.errors import ResearchError
from research_fn.runs import Runs
from research_fn.workflows.survey import analysis
from tests.fakes.documents import html_paper
from tests.fakes.model import schema_of
from tests.fakes.papers import PAPERS
from tests.fakes.semantic_scholar import FakeSemanticScholar

FIRST, SECOND, THIRD = PAPERS[10:13]
CLASSIC, LATER = PAPERS[0], PAPERS[29]


@pytest.fixture(autouse=True)
def three_papers(arxiv):
    arxiv.invent, arxiv.papers = False, [FIRST, SECOND, THIRD, CLASSIC]


def full_text(paper, method, references):
    sections = {
        "Abstract": paper.abstract,
        "2 Method": method,
        "3 Experiments": "We train on the Cora data set and report recall on GraphBench.",
        "4 Limitations": "One limitation is the memory that large graphs need.",
    }
    return html_paper(paper.title, sections, references)


def edges(run):
    return {(edge.source, edge.relation, edge.target) for edge in run.survey.graph.edges}


async def test_papers_are_analysed_at_once_and_finish_writes_no_survey(guide, surveyor, arxiv):
    arxiv.html[FIRST.id] = full_text(FIRST, "Messages pass along edges.", [])
    together = threading.Barrier(3, timeout=20)
    surveyor.script = lambda body: [schema_of(body) == "survey_analysis" and together.wait(), None][1]
    waiting = await guide.start(at="brief")
    assert not together.broken
    assert waiting.checkpoint.analyses == waiting.survey.model_dump(mode="json")["analyses"]

    calls = len(surveyor.calls)
    run = await guide.answer("finish")
    assert (run.status, run.survey.sections, len(surveyor.calls)) == ("complete", [], calls)
    analyses = {analysis.paper.id: analysis for analysis in run.survey.analyses}
    (dataset,) = analyses[FIRST.id].datasets
    sections = [passage.section for passage in analyses[FIRST.id].passages if passage.key in dataset.keys]
    assert (dataset.text, sections) == ("Cora", ["3 Experiments"])
    assert (analyses[SECOND.id].read_as, analyses[SECOND.id].datasets) == ("abstract", [])
    rows = {row.paper_id: row.cells[3:] for row in run.survey.table.rows}
    assert rows[FIRST.id] == ["Cora", "accuracy, recall", "GraphBench", "full text"]
    assert rows[SECOND.id] == ["", "accuracy", "", "abstract only"]
    assert "| Cora | accuracy, recall | GraphBench | full text |" in run.summary
    assert [paper.abstract for paper in run.references] == [a.paper.abstract for a in run.survey.analyses]


async def test_what_the_passages_do_not_bear_out_stays_empty(guide, surveyor):
    usual = surveyor.structured["survey_analysis"]

    def embellished(body):
        honest = usual(body)
        keys = honest["method"]["keys"]
        return honest | {
            "core_claim": {"text": "The method raises accuracy to 99.9%.", "keys": keys},
            "method": {"text": honest["method"]["text"], "keys": ["deadbeef"]},
            "datasets": [{"text": "ImageNet", "keys": keys}],
            "limitations": [{"text": "Training needs a cluster of GPUs.", "keys": keys}],
        }

    surveyor.structured["survey_analysis"] = embellished
    first = (await guide.start(at="brief")).survey.analyses[0]
    assert (first.core_claim, first.datasets, first.limitations) == (None, [], [])
    assert first.method.keys == [first.passages[0].key]


async def test_a_failed_analysis_is_named_and_its_paper_stays_in(guide, monkeypatch):
    usual = analysis._filled

    def failing(blank, data):
        if blank.paper.id == SECOND.id:
            raise ResearchError("It broke.")
        return usual(blank, data)

    monkeypatch.setattr(analysis, "_filled", failing)
    run = await guide.start()
    assert run.status == "partial"
    assert run.coverage.problems == [
        f"The analysis of {SECOND.id} failed, so only its record was used: It broke."
    ]
    assert [a.paper.id for a in run.survey.analyses if a.by_code] == [SECOND.id]
    assert SECOND.abstract in {item.passage for claim in run.claims for item in claim.evidence}


async def test_without_semantic_scholar_the_graph_comes_from_reference_lists(guide, arxiv):
    shared = [f"Someone. An old idea. arXiv:{CLASSIC.id}", "Anyone. A proof. doi:10.1000/proof."]
    by_title = f"{FIRST.authors[0]}. 2020. {FIRST.title}. In Proceedings."
    builds = f"We build on {FIRST.title.split(':')[0]} by adding a gate."
    arxiv.html[FIRST.id] = full_text(FIRST, "Messages pass along edges.", shared)
    arxiv.html[SECOND.id] = full_text(SECOND, builds, [by_title, *shared, "Nobody. No identifier. 1999."])
    run = await guide.start(at="brief")
    (pair,) = [{source, target} for source, relation, target in edges(run) if relation == "SHARED_FOUNDATION"]
    assert pair == {FIRST.id, SECOND.id}
    assert {edge for edge in edges(run) if edge[1] != "SHARED_FOUNDATION"} == {
        (SECOND.id, "CITES", FIRST.id),
        (SECOND.id, "EXTENDS", FIRST.id),
        *((paper.id, "CITES", work) for paper in (FIRST, SECOND) for work in (CLASSIC.id, "10.1000/proof")),
    }
    assert {node.id: node.title for node in run.survey.graph.nodes}[CLASSIC.id] == CLASSIC.title
    graphml = ElementTree.fromstring(await guide.runs.export(run.id, "graphml"))
    assert builds in [data.text for data in graphml.iterfind(".//{*}edge/{*}data[@key='quote']")]


async def test_semantic_scholar_adds_citers_but_no_dropped_paper(guide, monkeypatch):
    references = {FIRST.id: [CLASSIC.id, THIRD.id], SECOND.id: [FIRST.id], LATER.id: [FIRST.id, SECOND.id]}
    with FakeSemanticScholar([FIRST, SECOND, THIRD, CLASSIC, LATER], references) as scholar:
        monkeypatch.setenv("RESEARCH_S2_URL", scholar.url)
        monkeypatch.setenv("RESEARCH_SOURCES", "arxiv,semantic_scholar")
        async with Runs() as guide.runs:
            await guide.start(at="shortlist", until="2023")
            await guide.answer("edit", drop=[THIRD.id])
            run = await guide.answer("approve")
    assert {search.source for search in run.coverage.searches} == {"arxiv", "semantic_scholar"}
    assert edges(run) == {
        (FIRST.id, "CITES", CLASSIC.id),
        (SECOND.id, "CITES", FIRST.id),
        (FIRST.id, "CITED_BY", LATER.id),
        (SECOND.id, "CITED_BY", LATER.id),
    }


async def test_a_paper_that_no_model_analysed_is_not_shown_as_one_that_says_nothing(guide, surveyor):
    usual = surveyor.structured["survey_analysis"]
    junk = {"method": {"text": "placeholder method", "keys": []}}
    surveyor.structured["survey_analysis"] = lambda body: dict.fromkeys(usual(body)) | junk
    run = await guide.start(at="brief")
    assert [row.cells[2:] for row in run.survey.table.rows] == [["abstract only, not analysed"]] * 3
