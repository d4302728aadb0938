"""Naming a paper and approving its reproduction."""

import asyncio

import pytest

from research_fn.cli.checkpoint_views import view
from research_fn.errors import BadInput
from research_fn.runs import Runs
from research_fn.workflows import checkpoints
from tests.fakes.documents import pdf_paper
from tests.fakes.experimenter import PAPER, SCRIPT, install_experimenter, sections
from tests.fakes.http import Response, StandIn


@pytest.fixture
def no_claims(world, model):
    model.structured["claims"] = lambda body: {"claims": [], "datasets": [], "repository": "none"}


async def test_nothing_is_spent_or_downloaded_before_approval_or_after_rejection(
    reproduce, answer, world, model, arxiv
):
    run = await reproduce(f"https://arxiv.org/abs/{PAPER.id}v2", yes=False, max_cost=0.5)
    assert (run.status, run.checkpoint.name) == ("waiting", "approval")
    assert run.checkpoint.actions == ["approve", "reject"]
    assert (run.checkpoint.paper["title"], run.checkpoint.budget["usd"]) == (PAPER.title, 0.5)
    run = await answer(run, "reject")
    assert (run.status, run.summary) == ("cancelled", "")
    assert "rejected" in run.reason
    assert model.calls == world.git.requests == world.hub.requests == []
    assert arxiv.requests == arxiv.api_requests


@pytest.mark.parametrize(("tier", "name"), [(None, "small"), ("strong", "large")])
async def test_the_tier_chooses_the_model(reproduce, answer, model, no_claims, monkeypatch, tier, name):
    monkeypatch.setenv("RESEARCH_MODEL", "small")
    monkeypatch.setenv("RESEARCH_WRITER_MODEL", "large")
    run = await reproduce(yes=False)
    assert run.checkpoint.tiers == {"fast": "small", "strong": "large"}
    assert "price is unknown" in view(run) and "$" not in view(run)
    with pytest.raises(BadInput, match="leave out text"):
        await answer(run, "approve", text="Test the second table.")
    run = await answer(run, "approve", tier=tier)
    assert {body["model"] for body in model.calls} == {run.reproduction.model} == {name}


async def test_an_approval_that_expires_spends_nothing(reproduce, model, monkeypatch):
    monkeypatch.setattr(checkpoints, "LONGEST_WAIT", 0.05)
    run = await reproduce(yes=False)
    await asyncio.sleep(0.1)
    async with Runs() as runs:
        await runs.resume(run.id)
        run = await runs.wait(run.id)
    assert (run.status, model.calls) == ("cancelled", [])
    assert "Nobody approved" in run.reason


async def test_a_pdf_is_reproduced_with_the_page_of_each_quote(reproduce, world, model, arxiv, tmp_path):
    install_experimenter(model, first=SCRIPT)
    pages = [f"# {heading}\n{text}" for heading, text in sections(world.url).items()]
    (tmp_path / "my paper.pdf").write_bytes(pdf_paper(PAPER.title, pages))
    run = await reproduce("my paper.pdf")
    assert [(c.verdict, c.evidence[0].page) for c in run.claims] == [("verified", 3), ("failed", 3)]
    assert arxiv.requests == []


async def test_an_address_that_is_not_arxivs_or_a_dois_is_never_called(reproduce, arxiv, model):
    with StandIn() as elsewhere:
        run = await reproduce(f"{elsewhere.url}/paper.pdf", check_paper=False)
    assert run.status == "failed"
    assert "give an arXiv id or link" in run.reason
    assert elsewhere.requests == arxiv.requests == model.calls == []


async def test_the_workflow_opens_no_file_that_is_not_named_by_an_absolute_path(reproduce, model, tmp_path):
    (tmp_path / "own.pdf").write_bytes(pdf_paper("Private", ["Words of the server's owner. " * 50]))
    for name in "own.pdf", "./own.pdf", f"file://{tmp_path}/own.pdf":
        assert "No paper is known" in (await reproduce(name, check_paper=False)).reason
    assert model.calls == []


async def test_an_id_that_arxiv_does_not_list_yet_waits_for_approval(reproduce):
    run = await reproduce("2501.99999", yes=False, check_paper=False)
    assert run.status == "waiting"


async def test_an_id_that_is_still_unknown_after_approval_costs_nothing(reproduce, model):
    run = await reproduce("2501.99999", check_paper=False)
    assert (run.status, "No full text was found" in run.summary) == ("partial", True)
    assert model.calls == []


async def test_a_paper_is_read_even_while_the_catalogue_is_down(reproduce, arxiv, no_claims):
    arxiv.intercept = lambda request: Response("", 500) if request.path == "/api/query" else None
    run = await reproduce()
    assert [(r.paper_id, r.read_as) for r in run.coverage.readings] == [(PAPER.id, "html")]
