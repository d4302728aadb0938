import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from research_fn.runs import Runs
from tests.fakes.arxiv import FakeArxiv
from tests.fakes.judge import install_judge
from tests.fakes.model import FakeModel
from tests.fakes.world import isolate

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys or runs, and every service address is on loopback."""
    wanted = dict(os.environ)
    isolate(wanted, tmp_path / "home")
    for name in os.environ.keys() - wanted.keys():
        monkeypatch.delenv(name)
    for name, value in wanted.items() - os.environ.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """Other people's data, which lies beside the checkout and is not part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the recorded data in ../shared/data is not here")
    return folder


@pytest.fixture
def arxiv(monkeypatch):
    with FakeArxiv(invent=True) as arxiv:
        monkeypatch.setenv("RESEARCH_ARXIV_URL", arxiv.url)
        yield arxiv


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-the-tests")
        yield install_judge(model)


@pytest.fixture
def research(arxiv):
    """Take a run, in this process, to its end or to where it needs a person."""

    async def research(topic="graph neural networks", **options):
        async with Runs() as runs:
            return await runs.wait((await runs.start(topic, **options)).id)

    return research
