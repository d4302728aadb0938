import pytest

from tests.fakes.serving import web_app


@pytest.fixture
def api(arxiv, model):
    with web_app() as api:
        yield api
