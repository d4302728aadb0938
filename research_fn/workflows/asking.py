"""Asking a model from a workflow. A call that is blocked pauses the branch until someone resumes it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from research_fn.durable.flow import Context, Flow, Step, each
from research_fn.errors import BadInput
from research_fn.records.answer import Pause, Resumption
from research_fn.records.budget import Budget
from research_fn.records.model import Model, Prompt, Reply
from research_fn.workflows.services import Services

type Planner = Callable[[], Reply]  # answers in place of a model, by code


@dataclass(frozen=True)
class Question:
    model: Model | Planner
    prompt: Prompt
    allowance: Budget
    until: float
    label: str
    for_writer: bool = False  # which of the team takes over when the run changes models
    essential: bool = False  # nothing can stand in for the answer, so any failure pauses


async def ask(step: Step, question: Question) -> Reply:
    """The step behind every turn. Which planner answers was fixed when the run began."""
    models, model = step.use(Services).models, question.model
    if not isinstance(model, Model):
        await step.ensure_wanted()
        return (await asyncio.to_thread(model)).but(label=question.label)
    notes = []
    if changes := await step.amendments(Resumption):
        named = next((change.model for change in reversed(changes) if change.model), None)
        try:
            team = await asyncio.to_thread(models.team, named)
        except BadInput as error:
            return Reply(label=question.label, outcome="blocked", problem=str(error))
        if team and model not in (team.explorer, team.writer):
            former, model = model, team.writer if question.for_writer else team.explorer
            unpriced = "" if model.price else " Its price is unknown, so only the token limit bounds it."
            notes.append(f"On resuming, {model.name} took over from {former.name}.{unpriced}")
    reply = await models.complete(
        model, question.prompt, question.allowance, until=question.until, before=step.ensure_wanted
    )
    blocked = question.essential and reply.outcome == "failed"
    outcome = "blocked" if blocked else reply.outcome
    return reply.but(label=question.label, outcome=outcome, notes=notes + reply.notes)


def consult(ctx: Context, question: Question) -> Flow[Reply]:
    return (yield from consult_all(ctx, [question]))[0]


def consult_all(ctx: Context, questions: list[Question]) -> Flow[list[Reply]]:
    """Ask all at once. Each reply carries the usage of all its attempts, and none is `blocked`."""
    handles = yield from each(ctx.begin_run(ask, question) for question in questions)
    replies = yield from each(handles)
    if not (blocked := [i for i, reply in enumerate(replies) if reply.outcome == "blocked"]):
        return replies
    # A settled refusal would replay for ever, so the retry is a new step after a wait.
    until = min(questions[i].until for i in blocked)
    if (yield from ctx.wait(Pause(reason=replies[blocked[0]].problem), Resumption, until)):
        again = [
            replace(questions[i], allowance=questions[i].allowance - replies[i].usage.amount) for i in blocked
        ]
        for i, reply in zip(blocked, (yield from consult_all(ctx, again)), strict=True):
            replies[i] = reply.but(usage=replies[i].usage + reply.usage)
    return [reply.but(outcome="late") if reply.outcome == "blocked" else reply for reply in replies]
