"""Runs that a release stored, made by tools/store_runs.py. If these fail, version the change to the steps."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from research_fn.runs import Runs
from tests.fakes.experimenter import asked, install_experimenter
from tests.fakes.surveyor import install_surveyor


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda archive: archive.stem)
def seen(request, tmp_path):
    """Each run's JSON, as the release that stored it gave it."""
    with ZipFile(request.param) as archive:
        archive.extractall(tmp_path / "home")
    return json.loads((tmp_path / "home/seen.json").read_text())


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(now[name], then[name]) for name in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(without_new_fields, now, then)]
    return now


async def test_every_run_opens_whole(seen):
    async with Runs() as runs:
        assert {run.id for run in (await runs.list()).runs} == seen.keys()
        for id, then in seen.items():
            assert without_new_fields((await runs.get(id)).model_dump(mode="json"), then) == then


@pytest.mark.parametrize("id", ["paused", "half-done"])
async def test_a_research_resumes_to_the_finished_ones_claims_without_paying_again(seen, id, model, arxiv):
    async with Runs() as runs:
        run = await runs.wait((await runs.resume(id)).id)
    assert run.status == "complete"
    assert [claim.text for claim in run.claims] == [claim["text"] for claim in seen["finished"]["claims"]]
    assert len(model.calls) == seen["finished"]["usage"]["model_calls"] - seen[id]["usage"]["model_calls"]
    assert len(arxiv.queries) == (id == "paused")


async def test_a_survey_replays_to_its_review_and_ends_with_no_call(seen, model, arxiv):
    install_surveyor(model, picks=3)
    async with Runs() as runs:
        run = await runs.wait((await runs.answer("survey-at-review", "approve")).id)
    assert (run.status, model.calls, arxiv.requests) == ("complete", [], [])
    assert [claim.text for claim in run.claims] == [claim["text"] for claim in seen[run.id]["claims"]]


async def test_a_reproduction_goes_on_with_its_repair_though_its_repository_is_gone(seen, model, arxiv):
    install_experimenter(model)
    async with Runs() as runs:
        run = await runs.wait((await runs.resume("reproduction-paused")).id)
    assert (run.status, asked(model), arxiv.requests) == ("partial", ["script"], [])
    assert [claim.claimed for claim in run.claims] == [92.5, 71.4]
    assert "KeyError" in run.reproduction.attempts[0].trial.log
