"""Reproductions by real processes, with real git and bubblewrap. The paper and the model are synthetic."""

import uuid

import pytest

from research_fn.runs import Runs
from tests.fakes.experimenter import PAPER, SCRIPT, asked, install_experimenter, pebbles
from tests.fakes.processes import until
from tests.fakes.sandboxes import processes_with, require_bubblewrap


@pytest.fixture(autouse=True)
def world(arxiv, model, tmp_path):
    require_bubblewrap()
    install_experimenter(model)
    with pebbles(arxiv, tmp_path / "git") as world:
        yield world


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setenv("RESEARCH_SANDBOX_WAIT_SECONDS", "1")


async def reproduce_on_the_server():
    async with Runs() as runs:
        return await runs.wait((await runs.start(PAPER.id, kind="reproduce", yes=True)).id, 90)


def test_a_kill_during_the_experiment_resumes_to_its_verdicts_without_asking_again(cli, model, tmp_path):
    mark = uuid.uuid4().hex
    # The repaired script shows itself to the host, and lingers for long enough to be killed.
    linger = f"import subprocess; subprocess.run(['sh', '-c', 'sleep 1.5; true', {mark!r}])\n"
    install_experimenter(model, repaired=linger + SCRIPT)
    first = cli.start("reproduce", PAPER.id, "--yes", "--id", "pebbles")
    until(lambda: processes_with(mark) or not first.running)
    assert first.kill().code == -9
    until(lambda: not processes_with(mark))
    assert asked(model) == ["claims", "code_notes", "script", "script"]

    resumed = cli("resume", "pebbles", "--json")
    run = resumed.json
    assert (resumed.code, run["status"], run["usage"]["model_calls"]) == (0, "complete", 4)
    assert len(model.calls) == 4
    assert [(claim["verdict"], claim["claimed"], claim["measured"]) for claim in run["claims"]] == [
        ("verified", 92.5, 92.5),
        ("failed", 71.4, 50),
    ]
    trials = [attempt["trial"] for attempt in run["reproduction"]["attempts"]]
    assert [(trial["sandbox"], "KeyError" in trial["log"]) for trial in trials] == [
        ("bubblewrap", True),
        ("bubblewrap", False),
    ]
    assert not list((tmp_path / "home").rglob("nearest_mean.py"))


async def test_a_function_sends_the_experiment_to_a_worker_that_fetches_its_own_inputs(
    function, start_worker, monkeypatch, tmp_path
):
    with monkeypatch.context() as keyless:
        keyless.delenv("OPENAI_API_KEY")
        keyless.delenv("OPENAI_BASE_URL")
        keyless.setenv("RESEARCH_HOME", str(tmp_path / "worker"))
        start_worker("sandbox")
    run = await reproduce_on_the_server()
    assert (run.status, [claim.verdict for claim in run.claims]) == ("complete", ["verified", "failed"])
    assert list((tmp_path / "worker").rglob("test.jsonl"))
    assert not list((tmp_path / "function").rglob("*.jsonl"))


async def test_a_function_waits_only_so_long_for_a_sandbox_worker(short_wait, function, model):
    run = await reproduce_on_the_server()
    assert (run.status, [claim.verdict for claim in run.claims]) == ("partial", ["not_tested"] * 2)
    assert "research-fn worker --group sandbox" in run.summary
    assert "script" not in asked(model)


def test_a_rejection_succeeds_as_a_command_and_spends_nothing(cli, model):
    assert cli("reproduce", PAPER.id, "--id", "pebbles").code == 0
    rejected = cli("answer", "pebbles", "reject", "--json")
    assert (rejected.code, rejected.json["status"], model.calls) == (0, "cancelled", [])
