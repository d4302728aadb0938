from research_fn.durable.flow import Context, Flow
from research_fn.records.answer import Answer
from research_fn.records.brief import Brief
from research_fn.records.run import Checkpoint

LONGEST_WAIT = 7 * 24 * 3600


def decide(ctx: Context, checkpoint: Checkpoint, brief: Brief) -> Flow[Answer | None]:
    """Wait for a person's decision, with no process running. None when the checkpoint expires."""
    if brief.yes:
        return Answer(action="approve")
    return (yield from ctx.wait(checkpoint, Answer, brief.explore_until, at_most=LONGEST_WAIT))
