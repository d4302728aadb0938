import asyncio
from pathlib import Path

import pytest

from research_fn.errors import BadInput, NotFound, ResearchError
from research_fn.records.brief import Scope
from research_fn.records.coverage import Reading
from tests.fakes.documents import html_paper, pdf_paper
from tests.fakes.firecrawl import FakeFirecrawl
from tests.fakes.http import Response
from tests.fakes.papers import PAPERS

ARXIV = Scope(sources=["arxiv"])
PAPER = PAPERS[0]
METHOD = "We count the sheep of seven farms with a camera above each gate. " * 10
HTML = html_paper(PAPER.title, {"Method": METHOD, "Cost": "Training took 41 hours on one processor."})
PDF = pdf_paper(PAPER.title, [METHOD])


def downloads(arxiv):
    return [request.path.split("/")[1] for request in arxiv.requests if request.path != "/api/query"]


@pytest.fixture
def firecrawl(monkeypatch):
    with FakeFirecrawl() as server:
        monkeypatch.setenv("RESEARCH_FIRECRAWL_URL", server.url)
        monkeypatch.setenv("FIRECRAWL_API_KEY", server.key)
        yield server


@pytest.mark.parametrize(
    ("html", "pdf", "read_as"),
    [(HTML, PDF, "html"), (None, PDF, "pdf"), (HTML[:-300], PDF, "pdf"), (None, None, "abstract")],
    ids=["html", "no html", "html cut short", "neither"],
)
async def test_a_paper_is_read_in_its_best_form_and_fetched_once(arxiv, connect, html, pdf, read_as):
    arxiv.html[PAPER.id], arxiv.pdf[PAPER.id] = html, pdf
    texts = await asyncio.gather(*(connect().read(name, ARXIV) for name in (PAPER.id, PAPER.url, PAPER)))
    assert [(text.paper, text.read_as, text.problems) for text in texts] == [(PAPER, read_as, [])] * 3
    assert downloads(arxiv) == (["html"] if read_as == "html" else ["html", "pdf"])


async def test_consulting_gives_the_passages_that_bear_on_the_question(arxiv, connect):
    arxiv.html[PAPER.id] = HTML
    found = await connect().consult(PAPER.id, "How many hours did training take?", ARXIV, limit=1)
    assert [passage.section for passage in found.passages] == ["Cost"]
    assert found.coverage.readings == [Reading(paper_id=PAPER.id, read_as="html")]


@pytest.mark.parametrize("reply", [Response("", 500), Response("<html>Back soon</html>")])
async def test_a_passing_failure_is_said_and_not_cached(arxiv, connect, reply):
    sources = connect()
    arxiv.pdf[PAPER.id], arxiv.intercept = PDF, lambda request: reply
    found = await sources.consult(PAPER, "sheep", ARXIV)
    assert found.passages[0].text == PAPER.abstract
    assert PAPER.id in found.coverage.problems[0]
    arxiv.intercept = lambda request: None
    assert (await sources.read(PAPER, ARXIV)).read_as == "pdf"


async def test_a_download_stops_at_the_size_limit(arxiv, connect, monkeypatch):
    monkeypatch.setattr("research_fn.sources.remote.LARGEST_FILE", 1_000_000)
    arxiv.pdf[PAPER.id] = PDF + bytes(2_000_000)
    text = await connect().read(PAPER, ARXIV)
    assert text.read_as == "abstract"
    assert "limit of 1 MB" in text.problems[0]


async def test_at_most_four_downloads_start_in_a_second(arxiv, connect):
    sources = connect(arxiv_interval=0.01)
    await asyncio.gather(*(sources.read(paper, ARXIV) for paper in PAPERS[:3]))
    times = [request.at for request in arxiv.requests]
    assert min(times[4] - times[0], times[5] - times[1]) >= 0.95


async def test_firecrawl_reads_what_arxiv_cannot_serve_and_its_error_pages_are_no_text(
    arxiv, firecrawl, connect
):
    firecrawl.pages[f"https://arxiv.org/pdf/{PAPER.id}"] = f"# {PAPER.title}\n\n## Method\n\n{METHOD}"
    sources = connect()
    assert "seven farms" in (await sources.read(PAPER, ARXIV)).passages[-1].text
    assert (await sources.read(PAPERS[1], ARXIV)).read_as == "abstract"


async def test_spent_firecrawl_credits_are_named_and_not_retried(arxiv, firecrawl, connect):
    firecrawl.intercept = lambda request: Response({"success": False, "error": "Payment required"}, 402)
    assert "credits" in (await connect().read(PAPER, ARXIV)).problems[0]
    assert len(firecrawl.requests) == 1


async def test_the_users_own_pdf_comes_before_any_download(arxiv, connect):
    Path(f"{PAPER.id}.pdf").write_bytes(PDF)
    text = await connect().read(PAPER, ARXIV.but(libraries=[f"{PAPER.id}.pdf"]))
    assert (text.read_as, {passage.paper_id for passage in text.passages}) == ("pdf", {PAPER.id})
    assert not arxiv.requests


async def test_a_path_or_another_sites_address_is_not_a_paper(arxiv, s2, firecrawl, connect):
    Path("private.pdf").write_bytes(PDF)
    sources, scope = connect(), Scope(sources=["arxiv", "semantic_scholar"])
    for name in ("private.pdf", f"{arxiv.url}/pdf/{PAPER.id}", "10.1000/../../search"):
        with pytest.raises(NotFound):
            await sources.read(name, scope)
        assert not (await sources.consult(name, "sheep", scope)).passages
        assert not (await sources.related(name, scope)).papers
    assert not arxiv.requests + s2.requests + firecrawl.requests


async def test_a_source_that_is_down_does_not_deny_that_the_paper_exists(connect):
    with pytest.raises(ResearchError, match="could not be reached") as raised:
        await connect().read(PAPER.id, ARXIV)
    assert not isinstance(raised.value, NotFound)


async def test_a_named_file_is_read_and_a_bad_one_is_refused_by_name(connect):
    Path("good.pdf").write_bytes(PDF)
    Path("bad.pdf").write_text("Not a PDF")
    assert (await connect().read_file("good.pdf")).passages[0].page == 1
    for name in ("bad.pdf", "absent.pdf"):
        with pytest.raises(BadInput, match=name):
            await connect().read_file(name)


async def test_a_search_offers_the_passage_by_which_an_own_pdf_was_found(connect, tmp_path):
    (tmp_path / "own.pdf").write_bytes(pdf_paper(PAPER.title, [METHOD, "Goats were left out. " * 30]))
    found = await connect().search("goats", Scope(libraries=["own.pdf"]))
    assert [(p.page, p.text[:20]) for p in found.passages if p.page] == [(2, "Goats were left out.")]
