"""Stages before and after the experiment. Whichever fails, the memo is written and names it."""

import threading
from datetime import date

import pytest

from research_fn.evidence.markdown import escape
from research_fn.export.notion import publish
from research_fn.settings import Settings
from research_fn.workflows import opening
from tests.fakes.documents import html_paper
from tests.fakes.experimenter import PAPER, asked, claims, sections, written
from tests.fakes.http import Response
from tests.fakes.model import schema_of
from tests.fakes.notion import FakeNotion, error


@pytest.fixture(autouse=True)
def no_script(world, model):
    model.structured["script"] = lambda body: written("", "Not this time.")


@pytest.fixture
def notion(monkeypatch, model):
    model.structured["claims"] = lambda body: claims(body) | {"datasets": [], "repository": "none"}
    with FakeNotion() as notion:
        for name, value in notion.environment.items():
            monkeypatch.setenv(name, value)
        yield notion


def failed_stages(run):
    assert all(escape(problem) in run.summary for problem in run.coverage.problems)
    return [problem.partition(":")[0] for problem in run.coverage.problems]


async def test_a_paper_with_only_an_abstract_says_so(reproduce, arxiv):
    del arxiv.html[PAPER.id]
    run = await reproduce()
    assert (run.status, failed_stages(run)) == ("partial", ["Reading"])
    assert "give the paper as a PDF" in run.summary and "abstract only" in run.summary


async def test_a_file_that_is_gone_by_the_approval_is_named(reproduce, answer, world, model, tmp_path):
    (file := tmp_path / "paper.html").write_bytes(html_paper(PAPER.title, sections(world.url)))
    run = await reproduce(file, yes=False)
    file.unlink()
    assert failed_stages(await answer(run, "approve")) == ["Reading"]
    assert model.calls == []


async def test_a_run_that_is_out_of_time_still_writes_its_memo(reproduce, model, monkeypatch):
    async def late(*terms, draw_up=opening.draw_up):
        return (await draw_up(*terms)).but(explore_until=0)

    monkeypatch.setattr(opening, "draw_up", late)
    run = await reproduce()
    assert (failed_stages(run), model.calls) == (["Reading"], [])
    assert "deadline came first" in run.summary


async def test_a_long_paper_keeps_its_results_and_its_repository(reproduce, arxiv, world, model):
    filler = "\n\n".join(
        f"Shore number {n} was visited. " + "The tide came and went. " * 30 for n in range(150)
    )
    arxiv.html[PAPER.id] = html_paper(PAPER.title, {"Travels": filler} | sections(world.url))
    run = await reproduce()
    assert len(model.calls[0]["messages"][1]["content"]) < 50_000
    assert (len(run.claims), run.reproduction.repository.url) == (2, world.url)
    assert "of the paper's" in run.summary


async def test_a_paper_with_nothing_to_measure_ends_there(reproduce, model):
    model.structured["claims"] = lambda body: claims(body) | {"claims": []}
    run = await reproduce()
    assert (run.status, run.claims, asked(model)) == ("complete", [], ["claims"])
    assert "No testable claim" in run.summary


@pytest.mark.parametrize("reply", ["I would rather not.", "{}", '{"claims": [7, {"key": [], "value": {}}]}'])
async def test_an_unusable_list_of_claims_is_a_failure_and_not_a_paper_without_claims(
    reproduce, model, reply
):
    model.script = lambda body: reply
    assert failed_stages(await reproduce()) == ["Claims"]


async def test_what_the_model_makes_up_is_neither_tested_nor_cloned(reproduce, world, model):
    def inventive(body):
        first, second = claims(body)["claims"]
        listed = [first | {"value": "97.3"}, first | {"key": "00000000"}, second, second]
        return {"claims": listed, "datasets": None, "repository": f"{world.git.url}/others/code"}

    model.structured["claims"] = inventive
    run = await reproduce()
    assert [claim.claimed for claim in run.claims] == [71.4]
    assert "Dropped 2 of the model's claims" in run.summary
    assert not any("others" in request.path for request in world.git.requests)


async def test_code_and_data_are_fetched_at_once_and_their_failures_are_named(reproduce, world, model):
    arrived, overlapped = {"git": threading.Event(), "hub": threading.Event()}, []

    def refuse(name, other):
        arrived[name].set()
        overlapped.append(arrived[other].wait(10))
        return Response("", 503)

    world.git.intercept = lambda request: refuse("git", "hub")
    world.hub.intercept = lambda request: refuse("hub", "git")
    run = await reproduce()
    assert overlapped and all(overlapped)
    assert failed_stages(run) == ["Code", "Data", "Experiment"]
    assert "There is no repository." in model.calls[-1]["messages"][1]["content"]


async def test_a_missing_data_set_is_a_note_and_a_failed_analysis_keeps_the_clone(reproduce, world, model):
    world.hub.datasets.clear()
    model.script = lambda body: "No." if schema_of(body) == "code_notes" else None
    run = await reproduce()
    assert failed_stages(run) == ["Code", "Experiment"]
    assert "The Hugging Face Hub has no data set named Pebbles." in run.coverage.notes
    assert run.reproduction.repository.commit == world.commit


async def test_an_offline_run_fetches_nothing(reproduce, world, arxiv, tmp_path):
    (tmp_path / "library.bib").write_text("@article{one, title={A Paper}}")
    (file := tmp_path / "paper.html").write_bytes(html_paper(PAPER.title, sections(world.url)))
    run = await reproduce(file, offline=True, libraries=["library.bib"])
    assert len(run.claims) == 2
    assert arxiv.requests == world.git.requests == world.hub.requests == []


async def test_the_memo_becomes_one_notion_page_with_a_daily_link(reproduce, notion):
    run = await reproduce(id="pebbles")
    [page], [daily] = notion.rows, notion.children[notion.daily_parent]
    assert run.reproduction.notion_url == page["url"]
    title = page["properties"]["Name"]["title"][0]["plain_text"]
    assert title == f"Reproduction: {PAPER.title} [run pebbles]"
    assert any(line.endswith("92.5% | none | not tested") for line in notion.lines(page["id"]))
    assert [block["link_to_page"]["page_id"] for block in notion.children[daily["id"]]] == [page["id"]]


async def test_a_notion_failure_keeps_the_memo_and_a_later_export_finishes_the_page(reproduce, notion):
    notion.intercept = lambda r: error(403, "restricted_resource", "Full.") if r.method == "PATCH" else None
    run = await reproduce(id="pebbles")
    assert (failed_stages(run)[-1], run.reproduction.notion_url) == ("Notion", None)
    assert "## Claims" in run.summary and "research-fn export pebbles --notion" in run.summary
    notion.intercept = lambda request: None
    await publish(run, Settings.load(), day=date.today())
    [page] = notion.rows
    assert notion.lines(page["id"]).count("Claims") == 1
