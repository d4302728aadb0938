"""Make the stored runs that every later release must open and resume, from invented papers.

    python -m tools.store_runs tests/stored/RELEASE.zip

Add an archive when a release changes what it stores. Never remake one that has been released.
"""

import asyncio
import json
import sys
import threading
from pathlib import Path
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZipFile

from research_fn.runs import Runs
from tests.fakes.experimenter import PAPER, install_experimenter, pebbles
from tests.fakes.model import FakeModel, refusal, topic_of
from tests.fakes.processes import until
from tests.fakes.surveyor import install_surveyor
from tests.fakes.world import stand_ins

TOPIC = "graph neural networks"
CENTURY = 100 * 365 * 24 * 3600  # so that no run or checkpoint expires in the repository


async def make(model: FakeModel) -> dict[str, object]:
    """Leave runs of each kind in each state, and return what a reader of them sees."""

    async def leave(run_id: str, topic: str = TOPIC, approvals: int = 0, **request: object) -> None:
        async with Runs() as runs:
            await runs.wait((await runs.start(topic, id=run_id, **request)).id)
            for _ in range(approvals):
                await runs.wait((await runs.answer(run_id, "approve")).id)

    def refuse(when: bool) -> object:
        return refusal(401, "Bad key.") if when else None

    await leave("finished")
    await leave("survey-at-review", kind="survey", approvals=3)
    await leave("reproduction-finished", PAPER.id, kind="reproduce", approvals=1)
    model.script = lambda body: refuse("KeyError" in json.dumps(body))
    await leave("reproduction-paused", PAPER.id, kind="reproduce", approvals=1)
    model.script = lambda body: refuse(topic_of(body).endswith("methods"))
    await leave("paused")

    calls, gate = len(model.calls), threading.Event()
    model.script = lambda body: gate.wait() and None if len(body["messages"]) > 2 else None
    async with Runs() as runs:
        await runs.start(TOPIC, id="half-done")
        await asyncio.to_thread(until, lambda: len(model.calls) == calls + 5)
    gate.set()
    async with Runs() as runs:
        return {run.id: (await runs.get(run.id)).model_dump(mode="json") for run in (await runs.list()).runs}


def main(archive: Path) -> None:
    with (
        ZipFile(archive, "x", ZIP_DEFLATED) as stored,
        stand_ins() as (folder, model, arxiv),
        pebbles(arxiv, folder / "git"),
        patch("research_fn.durable.promise.LIFETIME", CENTURY),
        patch("research_fn.workflows.checkpoints.LONGEST_WAIT", CENTURY),
    ):
        install_surveyor(model, picks=3)
        stored.writestr("seen.json", json.dumps(asyncio.run(make(install_experimenter(model)))))
        for run in (folder / "home/runs").glob("*.db"):
            stored.write(run, f"runs/{run.name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
