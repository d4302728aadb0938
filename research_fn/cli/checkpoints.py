"""Checkpoints in a terminal."""

import yaml
from rich.prompt import Prompt

from research_fn.cli.invocation import result, tell
from research_fn.errors import BadInput
from research_fn.records.run import Run
from research_fn.runs import Runs


def show(run: Run) -> None:
    assert run.checkpoint
    result(f"Checkpoint `{run.checkpoint.name}` of run {run.id}\n")
    result(yaml.safe_dump(run.checkpoint.model_extra, sort_keys=False, allow_unicode=True))
    result(f"\nGo on with: research-fn answer {run.id} {'|'.join(run.checkpoint.actions)}")


async def decide(runs: Runs, run: Run) -> None:
    """Ask until an answer is accepted."""
    assert run.checkpoint
    show(run)
    while True:
        action = Prompt.ask("Your decision", choices=run.checkpoint.actions)
        try:
            await runs.answer(run.id, action, checkpoint=run.checkpoint.id)
            return
        except BadInput as error:
            tell(str(error))
