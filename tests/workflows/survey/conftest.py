import pytest

from research_fn.runs import Runs
from tests.fakes.surveyor import install_surveyor

STOPS = ["topic", "shortlist", "brief", "review"]


class Guide:
    """One survey on the embedded engine, which replays it from disk after every answer."""

    def __init__(self, runs):
        self.runs = runs

    async def start(self, topic="graph neural networks", *, id="s", at=None, **options):
        """Approve everything before the checkpoint `at`, or with none, all of them."""
        self.id = (await self.runs.start(topic, kind="survey", id=id, yes=at is None, **options)).id
        run = await self.runs.wait(id)
        for _ in range(STOPS.index(at or "topic")):
            run = await self.answer("approve")
        return run

    async def answer(self, action, **details):
        await self.runs.answer(self.id, action, **details)
        return await self.runs.wait(self.id)

    async def resume(self):
        await self.runs.resume(self.id)
        return await self.runs.wait(self.id)


@pytest.fixture
def surveyor(model):
    return install_surveyor(model, picks=3)


@pytest.fixture
async def guide(surveyor, arxiv):
    async with Runs() as runs:
        yield Guide(runs)
