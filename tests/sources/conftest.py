import pytest

from research_fn.settings import Settings
from research_fn.sources import Sources
from tests.fakes.arxiv import FakeArxiv
from tests.fakes.semantic_scholar import FakeSemanticScholar


@pytest.fixture
def arxiv(monkeypatch):
    with FakeArxiv() as server:
        monkeypatch.setenv("RESEARCH_ARXIV_URL", server.url)
        yield server


@pytest.fixture
def s2(monkeypatch):
    with FakeSemanticScholar() as server:
        monkeypatch.setenv("RESEARCH_S2_URL", server.url)
        yield server


@pytest.fixture
async def connect():
    """Builds `Sources` with some settings changed, and closes them afterwards."""
    built = []

    def build(board=None, **settings):
        built.append(Sources(Settings.load(**settings), board))
        return built[-1]

    yield build
    for sources in built:
        await sources.aclose()
