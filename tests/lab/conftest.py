import textwrap

import pytest

from research_fn.lab import Lab
from research_fn.records.reproduction import Script
from research_fn.settings import Settings
from tests.fakes.git import GitHost
from tests.fakes.hub import Hub
from tests.fakes.sandboxes import require_bubblewrap


@pytest.fixture(autouse=True)
def no_other_sandbox(isolated, monkeypatch):
    """Left to choose, the lab would ask this machine's Docker engine."""
    monkeypatch.setenv("RESEARCH_SANDBOX", "bubblewrap")


@pytest.fixture
def run():
    """Run code in a sandbox. Keyword arguments are settings."""
    require_bubblewrap()

    async def run(code, packages=(), repository=None, samples=(), **settings):
        prelude = (
            "import json, os, sys, time\ndef report(**v): json.dump(v, open('/work/results.json', 'w'))\n"
        )
        script = Script(code=prelude + textwrap.dedent(code), packages=packages)
        return await Lab(Settings(**settings)).run(script, repository, list(samples))

    return run


@pytest.fixture
def git_host(tmp_path, monkeypatch):
    with GitHost(tmp_path / "git") as host:
        for name, value in host.env.items():
            monkeypatch.setenv(name, value)
        yield host


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("RESEARCH_DATASETS_URL", hub.url)
        yield hub
