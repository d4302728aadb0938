"""Commands that start a run or make it go on."""

from typing import Annotated

from typer import Argument, Option, Typer

from research_fn.cli import options as flag
from research_fn.cli.invocation import asynchronous

app = Typer()


@app.command()
@asynchronous
async def run(
    topic: Annotated[str, Argument(help="What to research.")],
    depth: Annotated[
        int | None, Option(metavar="N", help="Levels of subtopics, 0 to 5.  [default: 1]")
    ] = None,
    breadth: Annotated[
        int | None, Option(metavar="N", help="Subtopics a turn, 1 to 10.  [default: 4]")
    ] = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="Turns with tools in a branch.  [default: 4]")
    ] = None,
    run_id: flag.NewId = None,
    model: flag.Model = None,
    max_cost: flag.MaxCost = None,
    max_tokens: flag.MaxTokens = None,
    categories: flag.Categories = None,
    since: flag.Since = None,
    until: flag.Until = None,
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    detach: flag.Detach = False,
    strict: flag.Strict = False,
    output: flag.Output = None,
    as_json: flag.Json = False,
) -> int:
    """Research a topic and print a cited report."""
    from research_fn.cli.following import Following

    return await Following(detach, strict, output, as_json).start(
        topic, id=run_id, depth=depth, breadth=breadth, rounds=rounds, model=model, max_cost=max_cost,
        max_tokens=max_tokens, categories=categories, since=since, until=until, libraries=libraries,
        offline=offline,
    )  # fmt: skip


@app.command()
@asynchronous
async def survey(
    topic: Annotated[str, Argument(help="What to survey; it may be vague.")],
    yes: flag.Yes = False,
    run_id: flag.NewId = None,
    model: flag.Model = None,
    max_cost: flag.MaxCost = None,
    max_tokens: flag.MaxTokens = None,
    categories: flag.Categories = None,
    since: flag.Since = None,
    until: flag.Until = None,
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    detach: flag.Detach = False,
    strict: flag.Strict = False,
    output: flag.Output = None,
    as_json: flag.Json = False,
) -> int:
    """Choose papers with you at four checkpoints, and write a survey of them."""
    from research_fn.cli.following import Following

    return await Following(detach, strict, output, as_json).start(
        topic, kind="survey", yes=yes, id=run_id, model=model, max_cost=max_cost, max_tokens=max_tokens,
        categories=categories, since=since, until=until, libraries=libraries, offline=offline,
    )  # fmt: skip


@app.command()
@asynchronous
async def reproduce(
    paper: Annotated[str, Argument(help="An arXiv id or link, a DOI, or a PDF file.")],
    yes: flag.Yes = False,
    run_id: flag.NewId = None,
    model: flag.Model = None,
    max_cost: flag.MaxCost = None,
    max_tokens: flag.MaxTokens = None,
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    detach: flag.Detach = False,
    strict: flag.Strict = False,
    output: flag.Output = None,
    as_json: flag.Json = False,
) -> int:
    """Test a paper's claims in a sandbox and print a memo."""
    from research_fn.cli.following import Following

    return await Following(detach, strict, output, as_json).start(
        paper, kind="reproduce", yes=yes, id=run_id, model=model, max_cost=max_cost, max_tokens=max_tokens,
        libraries=libraries, offline=offline,
    )  # fmt: skip


@app.command()
@asynchronous
async def answer(
    run_id: flag.RunId,
    action: Annotated[str, Argument(help="One of the checkpoint's actions.")],
    text: Annotated[str | None, Option(help="What to change or steer toward.")] = None,
    sections: Annotated[
        list[int] | None, Option("--section", metavar="N", help="A section to revise.")
    ] = None,
    keep: Annotated[list[str] | None, Option(metavar="ID", help="A paper to keep or add.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="ID", help="A paper to drop.")] = None,
    tier: Annotated[str | None, Option(metavar="fast|strong", help="The model of a reproduction.")] = None,
    checkpoint: Annotated[
        str | None, Option(metavar="NAME", help="Refuse if the run waits elsewhere.")
    ] = None,
    detach: flag.Detach = False,
    strict: flag.Strict = False,
    output: flag.Output = None,
    as_json: flag.Json = False,
) -> int:
    """Decide at the checkpoint where a run waits, and go on to the next."""
    from research_fn.cli.following import Following

    details = {
        "text": text,
        "sections": sections,
        "keep": keep,
        "drop": drop,
        "tier": tier,
        "checkpoint": checkpoint,
    }
    return await Following(detach, strict, output, as_json, rejecting=action == "reject").after(
        lambda runs: runs.answer(run_id, action, **details)
    )


@app.command()
@asynchronous
async def resume(
    run_id: flag.RunId,
    model: flag.Model = None,
    detach: flag.Detach = False,
    strict: flag.Strict = False,
    output: flag.Output = None,
    as_json: flag.Json = False,
) -> int:
    """Go on with a paused or interrupted run, without paying again."""
    from research_fn.cli.following import Following

    return await Following(detach, strict, output, as_json).after(
        lambda runs: runs.resume(run_id, model=model)
    )
