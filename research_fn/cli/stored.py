"""Commands on runs that exist. They work while another process executes the run."""

from typing import Annotated

from typer import Option, Typer

from research_fn.cli import options as flag
from research_fn.cli.invocation import asynchronous, load_settings, result, result_json, tell
from research_fn.errors import BadInput, Conflict

app = Typer()


@app.command("list")
@asynchronous
async def list_runs(as_json: flag.Json = False) -> None:
    """List the runs: those that wait for a decision first, then the newest."""
    from research_fn.runs import Runs

    async with Runs(load_settings()) as runs:
        listing = await runs.list()
    for problem in listing.problems:
        tell(problem)
    if as_json:
        return result_json(listing)
    if not listing.runs:
        return tell('No runs yet; start one with `research-fn run "your topic"`.')
    width = max(len(run.id) for run in listing.runs)
    result(f"{'ID':{width}}  {'KIND':9}  {'STATUS':9}  {'STARTED (UTC)':16}  {'COST':>8}  TOPIC")
    for run in listing.runs:
        started = (run.created or "")[:16].replace("T", " ")
        cost = "unknown" if run.usage.cost_usd is None else f"${run.usage.cost_usd:.4f}"
        result(f"{run.id:{width}}  {run.kind:9}  {run.status:9}  {started:16}  {cost:>8}  {run.topic[:70]}")
    return None


@app.command()
@asynchronous
async def show(run_id: flag.RunId, as_json: flag.Json = False) -> None:
    """Print a run's report, or how it stands."""
    from research_fn.cli.reports import print_run
    from research_fn.runs import Runs

    async with Runs(load_settings()) as runs:
        run = await runs.get(run_id)
    print_run(run, as_json=as_json)
    if not (as_json or run.summary or run.checkpoint):
        result(f"Run {run.id} on “{run.topic}” is {run.status}: {run.usage}. {run.reason or ''}".rstrip())


@app.command()
@asynchronous
async def cancel(run_id: flag.RunId, as_json: flag.Json = False) -> None:
    """Stop every branch of a run."""
    from research_fn.runs import Runs

    async with Runs(load_settings()) as runs:
        run = await runs.cancel(run_id)
    result_json(run) if as_json else result(f"Run {run.id} is {run.status}: {run.usage}.")


@app.command()
@asynchronous
async def delete(run_id: flag.RunId, as_json: flag.Json = False) -> None:
    """Remove an embedded run for good."""
    import json

    from research_fn.runs import Runs

    async with Runs(load_settings()) as runs:
        await runs.delete(run_id)
    result(json.dumps({"id": run_id, "deleted": True}) if as_json else f"Deleted run {run_id}.")


@app.command()
@asynchronous
async def export(
    run_id: flag.RunId,
    output: flag.Output = None,
    notion: Annotated[bool, Option("--notion", help="Publish the report as a Notion page.")] = False,
    as_json: flag.Json = False,
) -> None:
    """Write a run's report to a file, or to Notion."""
    import json
    from datetime import date

    from research_fn.cli.reports import check_destination, save
    from research_fn.runs import Runs

    if not (output or notion):
        raise BadInput("Say where to export: -o FILE or --notion.")
    if output:
        check_destination(output)
    async with Runs(load_settings()) as runs:
        run = await runs.get(run_id)
    if not run.summary:
        raise Conflict(f"Run {run.id} is {run.status}, and has no report to export.")
    page = None
    if output:
        save(run, output)
    if notion:
        from research_fn.export.notion import publish

        page = await publish(run, runs.settings, day=date.today())
    if as_json or page:
        result(
            json.dumps({"id": run.id, "file": output and str(output), "notion": page})
            if as_json
            else f"{page}"
        )
