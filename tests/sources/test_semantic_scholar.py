import asyncio

import pytest

from research_fn.records.brief import Scope
from research_fn.records.paper import Paper
from tests.fakes.documents import html_paper
from tests.fakes.http import Response
from tests.fakes.papers import PAPERS

S2 = Scope(sources=["semantic_scholar"])
BOTH = Scope(sources=["arxiv", "semantic_scholar"])
SEED, CITED, ALSO_CITED, CITER = (paper.id for paper in PAPERS[:4])


def ids(found):
    return {paper.id for paper in found.papers}


async def test_related_papers_are_references_and_citers_with_withdrawals_flagged(arxiv, s2, connect):
    s2.references, s2.largest_page = {SEED: [CITED, ALSO_CITED], CITER: [SEED]}, 1
    arxiv.comments[CITER] = "Withdrawn by the authors"
    found = await connect().related(f"arXiv:{SEED}v2", BOTH)
    assert {paper.id: paper.withdrawn for paper in found.papers} == {
        CITED: False,
        ALSO_CITED: False,
        CITER: True,
    }
    assert {passage.paper_id for passage in found.passages} == ids(found)


@pytest.mark.parametrize("scope", [BOTH, Scope(sources=["arxiv"])])
async def test_the_papers_own_reference_list_stands_in_for_semantic_scholars(arxiv, s2, connect, scope):
    s2.references = {SEED: None}
    references = [f"Author A. A title. arXiv preprint arXiv:{CITED}, 2021.", "Author B. A book."]
    arxiv.html[SEED] = html_paper("A title", {"Method": "We measure sheep."}, references)
    found = await connect().references(SEED, scope)
    assert (ids(found), found.coverage.problems) == ({CITED}, [])


async def test_a_paper_is_looked_up_by_its_doi(s2, connect):
    s2.papers = [Paper(id="10.1000/sheep", doi="10.1000/sheep", title="Counting sheep")]
    sources = connect()
    assert ids(await sources.lookup(["https://doi.org/10.1000/SHEEP"], S2)) == {"10.1000/sheep"}
    unknown = await sources.lookup(["10.1000/goats"], S2)
    assert not unknown.papers + unknown.coverage.problems


async def test_lasting_throttling_costs_three_requests_and_spares_arxivs_papers(arxiv, s2, connect):
    s2.intercept = lambda request: Response({"message": "Too Many Requests"}, 429)
    sources = connect(retry_seconds=0.1)
    results = await asyncio.gather(*(sources.search(word, BOTH) for word in ("graph", "protein", "quantum")))
    assert all(found.papers and "SEMANTIC_SCHOLAR_API_KEY" in found.coverage.problems[0] for found in results)
    assert len(s2.requests) == 3


async def test_a_key_is_sent_and_a_refusal_names_the_variable_and_not_the_key(s2, connect, monkeypatch):
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "synthetic-key\n")
    s2.intercept = lambda request: Response({"message": "Forbidden"}, 403)
    found = await connect().search("graph", S2)
    assert [request.headers["x-api-key"] for request in s2.requests] == ["synthetic-key"]
    assert "SEMANTIC_SCHOLAR_API_KEY" in found.coverage.problems[0]
    assert "synthetic-key" not in found.model_dump_json()


async def test_fields_of_the_wrong_shape_are_ignored(s2, connect):
    odd = {"paperId": "a" * 40, "title": "Odd \ud800", "authors": [None, {}], "year": "?", "externalIds": []}
    s2.intercept = lambda request: Response({"total": 3, "data": [None, {"title": None}, odd]})
    assert [paper.title for paper in (await connect().search("odd", S2)).papers] == ["Odd"]


@pytest.mark.parametrize(
    ("name", "status", "method", "has_papers", "has_problem"),
    [
        ("search_full_fields", 200, "search", True, False),
        ("search_titles", 200, "search", True, False),
        ("match_arxiv_paper", 200, "search", True, False),
        ("search_empty_no_data_key", 200, "search", False, False),
        ("batch_with_null", 200, "lookup", True, False),
        ("references_page1", 200, "references", True, False),
        ("references_last_page_null_ids", 200, "references", True, False),
        ("references_with_contexts", 200, "references", True, False),
        ("citations_page1", 200, "citers", True, False),
        ("citations_with_contexts", 200, "citers", True, False),
        ("error_404", 404, "citers", False, False),
        ("error_404_title_match", 404, "lookup", False, False),
        ("error_400_bad_field", 400, "search", False, True),
        ("error_403_bad_key", 403, "lookup", False, True),
        ("error_429", 429, "search", False, True),
    ],
)
async def test_every_recorded_reply_is_handled(
    s2, connect, shared_data, name, status, method, has_papers, has_problem
):
    s2.intercept = lambda request: Response(
        (shared_data / f"semantic_scholar/{name}.json").read_bytes(), status
    )
    argument = {"search": "turing", "lookup": ["10.1000/x"]}.get(method, "10.1000/x")
    found = await getattr(connect(), method)(argument, S2)
    assert (bool(found.papers), bool(found.coverage.problems)) == (has_papers, has_problem)
