"""Commands on papers and reports, which need no run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from research_fn.cli import options as flag
from research_fn.cli.invocation import asynchronous, load_settings, result, result_json, tell
from research_fn.quick_search import heading, listing

if TYPE_CHECKING:
    from research_fn.records.claim import Claim

app = Typer()


@app.command()
@asynchronous
async def search(
    query: Annotated[str, Argument(help="Plain words, or an arXiv id.")],
    limit: Annotated[int, Option(metavar="N", help="The most papers to list.")] = 10,
    categories: flag.Categories = None,
    since: flag.Since = None,
    until: flag.Until = None,
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    as_json: flag.Json = False,
) -> int:
    """Search for papers, with no model."""
    from research_fn.desk import Desk

    async with Desk(load_settings()) as desk:
        found = await desk.search(
            query,
            limit,
            categories=categories,
            since=since,
            until=until,
            libraries=libraries,
            offline=offline,
        )
    for remark in found.coverage.notes + found.coverage.problems:
        tell(remark)
    if as_json:
        print(found.model_dump_json(indent=2, include={"papers", "coverage"}), flush=True)
    elif found.papers or found.coverage.searches:
        result(listing([dict(paper) for paper in found.papers]))
    return int(bool(found.coverage.problems) and not found.coverage.searches)


@app.command()
@asynchronous
async def read(
    paper: Annotated[str, Argument(help="An arXiv id or link, a DOI, or a file.")],
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    as_json: flag.Json = False,
) -> None:
    """Print a paper's passages, with no model."""
    from research_fn.desk import Desk

    async with Desk(load_settings()) as desk:
        text = await desk.read(paper, allow_files=True, libraries=libraries, offline=offline)
    for problem in text.problems:
        tell(problem)
    if as_json:
        return result_json(text)
    parts, section = [f"{heading(dict(text.paper))}\n   Read as: {text.read_as}"], None
    for passage in text.passages:
        if passage.section != section and (section := passage.section):
            parts.append(f"## {section}")
        parts.append(f"[@{passage.key}] {f'(p. {passage.page}) ' if passage.page else ''}{passage.text}")
    return result("\n\n".join(parts))


@app.command()
@asynchronous
async def verify(
    file: Annotated[Path, Argument(help="An exported JSON report, or any Markdown that cites arXiv.")],
    model: flag.Model = None,
    max_cost: flag.MaxCost = None,
    max_tokens: flag.MaxTokens = None,
    libraries: flag.Libraries = None,
    offline: flag.Offline = False,
    as_json: flag.Json = False,
) -> int:
    """Check a report's citations. Exits with 3 if one fails."""
    from collections import Counter

    from research_fn.desk import Desk

    async with Desk(load_settings()) as desk:
        audit = await desk.verify(
            file, model=model, max_cost=max_cost, max_tokens=max_tokens, libraries=libraries, offline=offline
        )
    if as_json:
        result_json(audit)
    else:
        for claim in audit.claims:
            result(_checked(claim))
        for label, lines in (("problem", audit.problems), ("note", audit.notes)):
            for line in lines:
                result(f"{label:12} {line}")
        counts = [f"{count} {verdict}" for verdict, count in Counter(c.verdict for c in audit.claims).items()]
        result(f"\n{'Passed' if audit.passed else 'Failed'}: {', '.join(counts) or 'no claims'}.")
        if audit.usage.model_calls:
            tell(f"Usage: {audit.usage}.")
    return 0 if audit.passed else 3


def _checked(claim: "Claim") -> str:
    """A claim, and under it the first quote from each paper."""
    lines = [claim.text, claim.reason]
    shown = set()
    for item in claim.evidence:
        if item.paper_id not in shown:
            shown.add(item.paper_id)
            page = f"p. {item.page}" if item.page else None
            place = ", ".join(filter(None, [item.paper_id, item.section, page]))
            lines.append(f"> {place}" if claim.verdict == "quoted" else f"> {place}: “{item.quote}”")
    return f"{claim.verdict:12} " + f"\n{'':12} ".join(filter(None, lines))
