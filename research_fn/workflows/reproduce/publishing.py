"""Put the memo in Notion, if that is set up. Whatever Notion does, the run keeps its memo."""

from datetime import date

from research_fn.durable.flow import Context, Failed, Flow, Step
from research_fn.evidence.markdown import escape
from research_fn.records.brief import Brief
from research_fn.records.coverage import Coverage
from research_fn.records.run import Run
from research_fn.workflows.reproduce.study import ending_by
from research_fn.workflows.services import Services


def publish(ctx: Context, run: Run, brief: Brief) -> Flow[Run]:
    """The outcome goes last in the memo, so a later export finds the start of a half-made page unchanged."""
    if not (day := (yield from ctx.run(day_of_publication))):
        return run
    page = yield from (yield from ctx.begin_run(make_page, run, day, brief.finish_by)).outcome()
    if isinstance(page, Failed):
        advice = "" if "--notion" in str(page) else f" To try again: research-fn export {run.id} --notion"
        problem = f"Notion: {page}{advice}"
        return run.but(
            status="partial",
            coverage=run.coverage + Coverage(problems=[problem]),
            summary=f"{run.summary}\n## Publishing failed\n\n{escape(problem)}\n",
        )
    return run.but(reproduction=run.reproduction and run.reproduction.but(notion_url=page))


async def day_of_publication(step: Step) -> date | None:
    """Stored, so that a retry after midnight links no second daily page. None without Notion."""
    settings = step.use(Services).settings
    if not settings.notion_api_key:  # spares most runs the import
        return None
    from research_fn.export.notion import configured

    return date.today() if configured(settings) else None


async def make_page(step: Step, run: Run, day: date, until: float) -> str:
    from research_fn.export import notion

    await step.ensure_wanted()
    async with ending_by(until):
        return await notion.publish(run, step.use(Services).settings, day=day)
