import pytest

from research_fn.runs import Runs
from tests.fakes.experimenter import PAPER, install_experimenter, pebbles
from tests.fakes.sandboxes import require_bubblewrap


@pytest.fixture
def world(arxiv, model, tmp_path):
    require_bubblewrap()
    install_experimenter(model)
    with pebbles(arxiv, tmp_path / "git") as world:
        yield world


@pytest.fixture
def reproduce(world, research):
    async def reproduce(paper=PAPER.id, **options):
        return await research(str(paper), kind="reproduce", **{"yes": True} | options)

    return reproduce


@pytest.fixture
def answer():
    async def answer(run, action, **details):
        async with Runs() as runs:
            await runs.answer(run.id, action, **details)
            return await runs.wait(run.id)

    return answer
