"""The four checkpoints."""

from pydantic import Field, InstanceOf, computed_field

from research_fn.durable.flow import Context, Flow
from research_fn.records.answer import Answer
from research_fn.records.run import Checkpoint, Run
from research_fn.records.survey import BriefStop, ReviewStop, ShortlistStop, Stop, TopicStop
from research_fn.workflows.checkpoints import decide
from research_fn.workflows.survey.dossier import AUTOMATIC_BRIEF, Dossier
from research_fn.workflows.survey.pool import DROPPED
from research_fn.workflows.survey.reporting import report


class Expired(Exception):
    """Nobody answered a checkpoint in time."""


class _WithReport(Checkpoint):
    """status.py takes the report out, and fills the checkpoint's large fields from it."""

    work: InstanceOf[Dossier] = Field(exclude=True, repr=False)

    # Computed when the notice is stored, so that a replay composes no report for the checkpoints it passes.
    @computed_field(repr=False)
    def report(self) -> Run:
        return report(self.work)


def at_topic(ctx: Context, work: Dossier) -> Flow[Answer]:
    return _stop(ctx, work, TopicStop(topic=work.understood, angles=work.angles, steering=work.steering))


def at_shortlist(ctx: Context, work: Dossier) -> Flow[Answer]:
    others = [paper for paper in work.pool.screening.excluded if paper.reason != DROPPED]
    return _stop(ctx, work, ShortlistStop(papers=work.pool.shortlist, others=others, steering=work.steering))


def at_brief(ctx: Context, work: Dossier) -> Flow[Answer]:
    return _stop(ctx, work, BriefStop(brief=AUTOMATIC_BRIEF))


def at_review(ctx: Context, work: Dossier) -> Flow[Answer]:
    return _stop(ctx, work, ReviewStop())


def _stop(ctx: Context, work: Dossier, stop: Stop) -> Flow[Answer]:
    fields = stop.but(notes=list(dict.fromkeys(work.news))).model_dump(mode="json")
    notice = _WithReport(work=work, **fields) if work.analyses else Checkpoint(**fields)
    work.news = []
    while answer := (yield from decide(ctx, notice, work.brief)):
        # Anyone who can reach a server can resolve the promise without going through `Runs.answer`.
        if answer.action in stop.actions:
            return answer
    work.report(f"Nobody answered the {stop.name} checkpoint in time, so the survey ended there.")
    raise Expired
