"""Docker and Daytona against stand-ins, and the choice among sandboxes."""

import os
from itertools import pairwise

import pytest

from research_fn.lab import Lab
from research_fn.records.reproduction import Script
from research_fn.settings import Settings
from tests.fakes.http import Response
from tests.fakes.sandboxes import Daytona, DockerCommand, require_bubblewrap


@pytest.fixture
def docker(tmp_path, monkeypatch):
    docker = DockerCommand(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{docker.folder}:{os.environ['PATH']}")
    monkeypatch.delenv("RESEARCH_SANDBOX")
    return docker


@pytest.fixture
def daytona(tmp_path, monkeypatch):
    with Daytona(tmp_path / "daytona") as daytona:
        monkeypatch.setenv("RESEARCH_SANDBOX", "daytona")
        monkeypatch.setenv("RESEARCH_DAYTONA_URL", daytona.url)
        monkeypatch.setenv("DAYTONA_API_KEY", daytona.KEY)
        yield daytona


async def test_docker_installs_wheels_then_runs_a_confined_container_and_removes_it(run, docker, tmp_path):
    docker.answer(image=(1, "No such image"))
    trial = await run("report(a=2)", ["numpy"], home=tmp_path / "a,b")
    assert (trial.sandbox, trial.measurements) == ("docker", {"a": 2})
    assert [call[0] for call in docker.calls] == ["info", "image", "pull", "run", "run", "rm"]
    install, experiment, removal = docker.calls[-3:]
    assert ("--only-binary", ":all:") in pairwise(install)
    options = dict(pairwise(experiment))
    confinement = {"--network": "none", "--cap-drop": "ALL", "--user": "65534:65534", "--pids-limit": "128"}
    assert confinement.items() <= options.items()
    assert "--read-only" in options and options["--memory"] == options["--memory-swap"]
    assert options["--mount"].startswith('type=bind,"src=')
    assert options["--mount"].endswith('",dst=/packages,readonly')
    assert options["--name"] in removal


async def test_a_container_that_the_engine_kills_ran_out_of_memory(run, docker):
    docker.answer(run=(137, ""))
    assert (await run("pass")).limit == "memory"


@pytest.mark.parametrize("info", [(1, "Cannot connect to the Docker daemon"), (0, "false true")])
async def test_a_docker_that_is_down_or_cannot_limit_gives_way_to_bubblewrap(docker, info):
    require_bubblewrap()
    docker.answer(info=info)
    sandbox, _ = await Lab(Settings()).diagnose()
    assert (sandbox.state, sandbox.detail) == ("ok", "bubblewrap")


async def test_a_chosen_sandbox_is_never_swapped_for_another(run, docker):
    docker.answer(info=(1, "Cannot connect to the Docker daemon"))
    trial = await run("report(a=1)", sandbox="docker")
    assert "Start the Docker engine" in trial.problem
    assert (trial.measurements, trial.repairable) == ({}, False)


async def test_with_no_sandbox_nothing_runs_and_the_problem_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    lab = Lab(Settings(sandbox=None))
    trial = await lab.run(Script(code=f"open({str(tmp_path / 'ran')!r}, 'w')"), None, [])
    assert not (tmp_path / "ran").exists()
    for remedy in "Install Docker", "apt install bubblewrap", "DAYTONA_API_KEY":
        assert remedy in trial.problem
    assert [check.state for check in await lab.diagnose()] == ["warning", "warning"]


async def test_daytona_gets_the_inputs_and_no_network_and_is_deleted(run, daytona, hub):
    hub.datasets["a/numbers"] = {"test": [{"x": 5}]}
    samples = [await Lab(Settings()).sample("numbers")]
    trial = await run("report(**json.load(open('/data/a--numbers/test.jsonl')))", ["numpy"], samples=samples)
    assert (trial.sandbox, trial.measurements) == ("daytona", {"x": 5})
    (asked,) = daytona.created
    assert asked["networkBlockAll"] and asked["ttlMinutes"] and "env" not in asked
    assert asked["buildInfo"]["dockerfileContent"].endswith("--only-binary :all: --target /packages numpy")
    assert daytona.sandboxes == {}


@pytest.mark.parametrize(
    ("built", "problem", "repairable"),
    [
        ({"state": "started", "networkBlockAll": False}, "did not block the sandbox's network", False),
        ({"state": "build_failed", "errorReason": "No matching distribution"}, "No matching", True),
        ({"state": "error", "errorReason": "No runner"}, "No runner", False),
    ],
)
async def test_nothing_is_sent_to_a_daytona_sandbox_that_is_not_right(
    run, daytona, built, problem, repairable
):
    daytona.once_built = built
    trial = await run("pass", ["numpy"])
    assert problem in trial.problem
    assert trial.repairable == repairable
    assert not any("toolbox" in request.path for request in daytona.requests)
    assert daytona.sandboxes == {}


async def test_daytona_failing_midway_is_named_without_the_key(run, daytona):
    daytona.intercept = lambda r: Response(f"bad {daytona.KEY}", 502) if "execute" in r.path else None
    assert (await run("pass")).problem == "Daytona answered 502: bad [redacted]"
    assert daytona.sandboxes == {}


async def test_a_wrong_daytona_key_is_named(daytona, monkeypatch):
    monkeypatch.setenv("DAYTONA_API_KEY", "wrong")
    sandbox, _ = await Lab(Settings()).diagnose()
    assert "check DAYTONA_API_KEY" in sandbox.detail
