"""The survey from start to end."""

from contextlib import suppress

from research_fn.durable.flow import Context, Flow, workflow
from research_fn.records.brief import Options, Topic
from research_fn.records.run import Run
from research_fn.workflows.opening import open_brief
from research_fn.workflows.survey.choosing import amend, gather
from research_fn.workflows.survey.dossier import Dossier
from research_fn.workflows.survey.framing import frame
from research_fn.workflows.survey.reporting import report
from research_fn.workflows.survey.stops import Expired, at_brief, at_review, at_shortlist, at_topic
from research_fn.workflows.survey.studying import study
from research_fn.workflows.survey.writing import revise, write


@workflow
def survey(ctx: Context, topic: Topic, options: Options | None = None) -> Flow[Run]:
    """Choose papers with a person, analyse them, and write a survey of them."""
    work = Dossier(ctx.id, topic, (yield from ctx.run(open_brief, "survey", options)))
    with suppress(Expired):  # the work so far is the result
        yield from frame(ctx, work)
        while (answer := (yield from at_topic(ctx, work))).action == "edit":
            yield from frame(ctx, work, answer)

        yield from gather(ctx, work)
        while (answer := (yield from at_shortlist(ctx, work))).action != "approve":
            yield from amend(ctx, work, answer)
        if not work.pool.chosen:
            return report(work)

        yield from study(ctx, work)
        if (answer := (yield from at_brief(ctx, work))).action == "finish":
            return report(work)

        yield from write(ctx, work, answer)
        while (answer := (yield from at_review(ctx, work))).action == "revise":
            yield from revise(ctx, work, answer)
    return report(work)
