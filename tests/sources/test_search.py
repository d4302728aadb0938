import asyncio
import json
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import pytest

from research_fn.records.brief import Scope
from research_fn.records.coverage import Search
from tests.fakes.arxiv import entry, error_feed, feed
from tests.fakes.http import Response
from tests.fakes.papers import PAPERS

ARXIV = Scope(sources=["arxiv"])
BOTH = Scope(sources=["arxiv", "semantic_scholar"])
TOPIC = "graph neural networks"
GRAPHS = [paper for paper in PAPERS if TOPIC in paper.title]


def library_of(*papers):
    records = (p.model_dump(include={"id", "title", "abstract", "authors"}) for p in papers)
    Path("own.jsonl").write_text("\n".join(map(json.dumps, records)))
    return ["own.jsonl"]


async def test_a_search_gives_papers_their_abstracts_and_its_own_record(arxiv, connect):
    found = await connect().search(TOPIC, ARXIV)
    assert found.papers == GRAPHS
    assert [passage.text for passage in found.passages] == [paper.abstract for paper in GRAPHS]
    assert found.coverage.searches == [Search(source="arxiv", query=TOPIC, hits=5)]
    assert len(arxiv.queries) == 1


async def test_a_query_that_finds_too_little_is_relaxed(arxiv, connect):
    found = await connect().search("oversmoothing graph neural zebras", ARXIV)
    assert "oversmoothing" in found.papers[0].title
    assert len(found.papers) == 5
    assert len(arxiv.queries) == 2


async def test_nothing_found_is_zero_hits_and_no_problem(arxiv, s2, connect):
    found = await connect().search("zebra okapi", BOTH)
    assert [search.hits for search in found.coverage.searches] == [0, 0]
    assert not found.coverage.problems


async def test_filters_hold_for_both_sources(arxiv, s2, connect):
    scope = BOTH.but(categories=["cs.CL"], since=date(2021, 1, 1), until=date(2022, 12, 31))
    found = await connect().search("accuracy", scope)
    assert {(paper.year, *paper.categories) for paper in found.papers} == {(2021, "cs.CL"), (2022, "cs.CL")}


async def test_sources_are_asked_at_once_and_their_duplicates_merged(arxiv, s2, connect):
    together = threading.Barrier(2, timeout=20)

    def meet(request):
        together.wait()

    arxiv.intercept = s2.intercept = meet
    arxiv.comments[GRAPHS[0].id] = "This paper has been withdrawn"
    s2.papers = [GRAPHS[0].but(venue="Invented Letters")]
    found = await connect().search(TOPIC, BOTH.but(libraries=library_of(GRAPHS[0])))
    assert len(found.papers) == 5
    assert [(p.id, p.withdrawn, p.venue) for p in found.papers if p.in_library] == [
        (GRAPHS[0].id, True, "Invented Letters")
    ]
    assert [search.source for search in found.coverage.searches] == ["arxiv", "semantic_scholar", "library"]


@pytest.mark.parametrize(
    "reply",
    [
        Response("<html><body>Back soon</body></html>"),
        Response("Rate exceeded."),
        Response(""),
        Response(error_feed("Something broke")),
        Response(feed([], total=40)),
        Response(feed([entry(paper) for paper in GRAPHS], total=5)[:2500]),
        *(Response("", status) for status in (406, 429, 500, 503)),
    ],
)
async def test_a_bad_reply_is_retried_and_if_it_lasts_is_a_problem_and_not_zero_hits(arxiv, connect, reply):
    sources = connect()
    arxiv.intercept = lambda request: reply if len(arxiv.requests) != 3 else None
    assert (await sources.search(TOPIC, ARXIV)).papers == GRAPHS
    failed = await sources.search("quantum error", ARXIV)
    assert [problem.split()[0] for problem in failed.coverage.problems] == ["arXiv"]
    assert not failed.coverage.searches
    assert len(arxiv.requests) == 6


async def test_a_refused_query_is_not_retried_and_spoils_no_other(arxiv, connect):
    sources = connect()
    arxiv.intercept = lambda request: Response(error_feed("No"), 400) if len(arxiv.requests) == 1 else None
    assert "HTTP 400" in (await sources.search("quantum", ARXIV)).coverage.problems[0]
    assert (await sources.search(TOPIC, ARXIV)).papers
    assert len(arxiv.requests) == 2


async def test_a_source_that_hangs_is_waited_for_by_one_search_only(arxiv, connect):
    over = threading.Event()
    arxiv.intercept = lambda request: over.wait(60) and None
    sources = connect(source_timeout=0.3)
    results = await asyncio.gather(*(sources.search(f"topic{n}", ARXIV) for n in range(10)))
    over.set()
    (problem,) = {problem for found in results for problem in found.coverage.problems}
    assert "did not answer in time" in problem
    assert len(arxiv.requests) <= 2


async def test_an_unreachable_source_is_named_and_the_others_are_used(s2, connect):
    found = await connect().search(TOPIC, BOTH)
    assert len(found.papers) == 5
    assert "arXiv could not be reached" in found.coverage.problems[0]
    assert [search.source for search in found.coverage.searches] == ["semantic_scholar"]


async def test_a_source_that_was_down_is_asked_again_later(arxiv, connect):
    sources = connect()
    arxiv.intercept = lambda request: Response("", 429) if len(arxiv.requests) <= 3 else None
    assert (await sources.search(TOPIC, ARXIV)).coverage.problems
    async with asyncio.timeout(60):
        while not (await sources.search(TOPIC, ARXIV)).papers:
            await asyncio.sleep(0.1)


async def test_lookup_takes_any_spelling_and_sends_only_well_formed_ids(arxiv, connect):
    first, second = PAPERS[:2]
    ids = [f"https://arxiv.org/pdf/{second.id}v2", "nonsense", "2401.00000", f"arXiv:{first.id}", first.id]
    found = await connect().lookup(ids, ARXIV)
    assert (found.papers, found.coverage.problems) == ([second, first], [])
    assert len(arxiv.queries) == 1


async def test_a_paper_just_found_is_looked_up_without_a_query(arxiv, connect):
    await connect().search(TOPIC, ARXIV)
    assert (await connect().search(GRAPHS[0].url, ARXIV)).papers == GRAPHS[:1]
    assert len(arxiv.queries) == 1


async def test_lookup_tells_that_a_paper_in_the_library_has_been_withdrawn(arxiv, connect):
    arxiv.comments[PAPERS[0].id] = "Withdrawn"
    (paper,) = (await connect().lookup([PAPERS[0].id], ARXIV.but(libraries=library_of(PAPERS[0])))).papers
    assert paper.withdrawn
    assert paper.in_library


async def test_with_no_sources_nothing_remote_is_asked(arxiv, s2, connect):
    sources, scope = connect(), Scope(libraries=library_of(*GRAPHS))
    assert len((await sources.search(TOPIC, scope)).papers) == 5
    assert (await sources.read(GRAPHS[0].id, scope)).read_as == "abstract"
    assert not (await sources.related(GRAPHS[0].id, scope)).papers
    assert not (await sources.lookup([PAPERS[0].id], scope)).papers
    assert not arxiv.requests + s2.requests


def test_an_offline_search_imports_no_network_library():
    program = f"""
import asyncio, sys
from research_fn.records.brief import Scope
from research_fn.settings import Settings
from research_fn.sources import Sources
assert asyncio.run(Sources(Settings()).search("graph", Scope(libraries={library_of(*GRAPHS)}))).papers
assert not {{"httpx", "arxiv", "requests"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_doctor_really_asks_each_source(arxiv, connect):
    sources = connect(sources="arxiv,semantic_scholar")
    assert [check.state for check in await sources.diagnose()] == ["ok", "warning", "skipped"]
    arxiv.intercept = lambda request: Response("<html/>")
    assert (await sources.diagnose())[0].state == "failed"


@pytest.mark.parametrize(
    ("name", "count"),
    [("search_100", 100), ("search_page1", 10), ("old_style_id", 1), ("versioned_title_zero", 1)],
)
async def test_recorded_feeds_are_read_whole(arxiv, connect, shared_data, name, count):
    arxiv.intercept = lambda request: Response((shared_data / "arxiv_atom" / f"{name}.xml").read_bytes())
    papers = (await connect().search("testing", ARXIV, limit=100)).papers
    assert len(papers) == count
    assert all(paper.authors and paper.year and paper.abstract and not paper.withdrawn for paper in papers)


async def test_the_earlier_servers_padding_and_line_breaks_are_removed(arxiv, connect, shared_data):
    arxiv.intercept = lambda request: Response(
        (shared_data / "arxiv_atom/legacy_format_2025.xml").read_bytes()
    )
    papers = (await connect().search("testing", ARXIV)).papers
    assert papers
    assert all(text == " ".join(text.split()) for paper in papers for text in (paper.title, paper.abstract))
