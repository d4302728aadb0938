"""The third job: say which of a paper's claims hold up in a small experiment."""

from research_fn.durable.flow import Context, Flow, workflow
from research_fn.records.brief import Brief, Options, Topic
from research_fn.records.paper import Paper
from research_fn.records.run import Checkpoint, Run
from research_fn.workflows.checkpoints import decide
from research_fn.workflows.opening import open_brief
from research_fn.workflows.reproduce.claims import choose_claims
from research_fn.workflows.reproduce.experiment import experiment
from research_fn.workflows.reproduce.materials import gather
from research_fn.workflows.reproduce.publishing import publish
from research_fn.workflows.reproduce.reading import identify, read
from research_fn.workflows.reproduce.study import Study

REJECTED = "The reproduction was rejected, and nothing was spent."
EXPIRED = "Nobody approved the reproduction in time, and nothing was spent; start it again if it is wanted."


@workflow
def reproduce(ctx: Context, paper: Topic, options: Options | None = None) -> Flow[Run]:
    """Once a person approves, test a paper's claims in a sandbox. A stage that fails is named in the memo."""
    brief = yield from ctx.run(open_brief, "reproduce", options)
    record = yield from ctx.run(identify, paper, brief.scope)
    answer = yield from decide(ctx, approval(record, brief), brief)
    if not answer or answer.action == "reject":
        return declined(ctx, paper, record, REJECTED if answer else EXPIRED)
    study = Study(paper, record, brief, answer.tier or "fast")
    text = yield from read(ctx, study)
    if text and text.passages and (needs := (yield from choose_claims(ctx, study, text))):
        yield from gather(ctx, study, needs, offline=bool(options and options.offline))
        yield from experiment(ctx, study, text.passages)
    return (yield from publish(ctx, study.memo(ctx.id), brief))


def approval(paper: Paper, brief: Brief) -> Checkpoint:
    assert brief.team
    models = {"fast": brief.team.explorer, "strong": brief.team.writer}
    tiers = {tier: model.name for tier, model in models.items()}
    unpriced = [tier for tier, model in models.items() if not model.price]
    shown = {"paper": paper.model_dump(mode="json"), "budget": brief.budget.model_dump(), "tiers": tiers}
    return Checkpoint(name="approval", actions=["approve", "reject"], unpriced=unpriced, **shown)


def declined(ctx: Context, name: str, paper: Paper, reason: str) -> Run:
    return Run(id=ctx.id, kind="reproduce", topic=name, status="cancelled", reason=reason, references=[paper])
