"""The main job: research a topic, recursively."""

from research_fn.durable.flow import Context, Flow, Handle, each, workflow
from research_fn.records.brief import Brief, Depth, Options, Topic
from research_fn.records.coverage import Found
from research_fn.records.run import Run
from research_fn.workflows.asking import consult
from research_fn.workflows.conclusion import conclude
from research_fn.workflows.notebook import Notebook
from research_fn.workflows.opening import open_brief
from research_fn.workflows.prompts.research import RESEARCH
from research_fn.workflows.tools import Errand, look_up


@workflow
def research(
    ctx: Context, topic: Topic, depth: Depth = 1, options: Options | None = None, brief: Brief | None = None
) -> Flow[Run]:
    """Research a topic, handing subtopics to parallel child runs while depth lasts."""
    notes = Notebook(topic, depth, brief or (yield from ctx.run(open_brief, "research", options)))
    while turn := notes.next_turn():
        reply = yield from consult(ctx, turn)
        if not (errands := notes.record(reply)):
            break
        yield from carry_out(ctx, errands, notes)
    yield from carry_out(ctx, notes.fallback_search(), notes)
    return (yield from conclude(ctx, notes))


def carry_out(ctx: Context, errands: list[Errand], notes: Notebook) -> Flow[None]:
    """Run all of a turn's errands at once, and answer each."""
    started = yield from each(begin(ctx, errand, notes) for errand in errands)
    for errand, handle in zip(errands, started, strict=True):
        notes.answer(errand, (yield from handle.outcome()) if handle else None)


def begin(ctx: Context, errand: Errand, notes: Notebook) -> Flow[Handle[Run] | Handle[Found] | None]:
    if errand.tool is RESEARCH:
        terms = notes.brief.for_child(notes.topic, errand.share)
        return (yield from ctx.begin_rpc(research, errand.subject, notes.depth - 1, brief=terms))
    if errand.tool:
        return (
            yield from ctx.begin_run(look_up, errand, notes.findings.papers.get(errand.subject), notes.brief)
        )
    return None
