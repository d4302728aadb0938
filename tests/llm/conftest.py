import pytest

from research_fn.llm import Models
from research_fn.settings import Settings
from tests.fakes.model import FakeModel
from tests.llm.prompts import MODEL, PLENTY, asking


@pytest.fixture
def server():
    with FakeModel() as server:
        yield server


@pytest.fixture
async def models_with():
    built = []

    def build(**settings):
        built.append(Models(Settings.load(**settings)))
        return built[-1]

    yield build
    for models in built:
        await models.aclose()


@pytest.fixture
def models(models_with, server):
    return models_with(openai_base_url=server.base_url, openai_api_key="sk-synthetic-secret", retry_seconds=0)


@pytest.fixture
def ask(models):
    def ask(prompt=None, allowance=PLENTY, model=MODEL, **options):
        return models.complete(model, prompt or asking(), allowance, **options)

    return ask
