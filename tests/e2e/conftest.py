"""Real processes against stand-ins. A process takes the environment as it is when it starts."""

from contextlib import ExitStack

import pytest

from tests.fakes.processes import cloud_function, command_line, until
from tests.fakes.resonate import resonate_server


@pytest.fixture
def processes():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def cli(processes):
    """`cli(*words)` runs a command to its end; `cli.start(*words)` returns its process."""

    def cli(*words, env=None):
        return cli.start(*words, env=env).wait()

    cli.start = lambda *words, env=None: processes.enter_context(command_line(*words, env=env))
    return cli


@pytest.fixture
def server(monkeypatch, tmp_path):
    with resonate_server(tmp_path) as server:
        monkeypatch.setenv("RESONATE_URL", server.url)
        monkeypatch.setenv("RESEARCH_LEASE_SECONDS", "2")
        yield server


@pytest.fixture
def function(server, model, arxiv, monkeypatch, tmp_path):
    """With a RESEARCH_HOME of its own. After a change to the environment: `kill()`, then `start()`."""
    with cloud_function({"RESEARCH_HOME": str(tmp_path / "function")}) as function:
        monkeypatch.setenv("RESONATE_FUNCTION_URL", function.url)
        yield function


@pytest.fixture
def start_worker(server, cli):
    def start_worker(group="default"):
        worker = cli.start("worker", "--group", group)
        until(lambda: "Polling" in worker.output[1] or not worker.running)
        assert worker.running, worker.output[1]
        return worker

    return start_worker
