"""The steps in which a survey asks its sources."""

import asyncio
import time
from collections.abc import Awaitable

from research_fn.durable.flow import Failed, Step
from research_fn.errors import ResearchError
from research_fn.evidence.extraction import worth_reading
from research_fn.evidence.graph import closest_to
from research_fn.evidence.lineage import as_peers, extensions, works_cited
from research_fn.records.brief import Brief, Scope
from research_fn.records.coverage import Coverage, Found, Reading
from research_fn.records.paper import FullText, Paper
from research_fn.records.survey import Work
from research_fn.sources import Sources
from research_fn.workflows.services import Services

PER_SEARCH = 15
MOST_CITED, MOST_CITERS = 100, 30  # besides approved papers


class Perusal(Found):
    """The passages of one paper that its analysis reads, and the works one hop from it."""

    works_cited: list[Work] = []
    cited_by: list[Work] = []
    extends: dict[str, str] = {}


async def search(step: Step, query: str, brief: Brief) -> Found:
    await step.ensure_wanted()
    found = await _in_time(step.use(Services).sources.search(query, brief.scope, PER_SEARCH), brief)
    return found.but(label=f"searched “{query}”", passages=[])


async def look_up(step: Step, names: list[str], brief: Brief) -> Found:
    await step.ensure_wanted()
    found = await _in_time(step.use(Services).sources.lookup(names, brief.scope), brief)
    return found.but(label="looked up by id", passages=[])


async def records_of(step: Step, names: list[str], brief: Brief) -> list[Paper]:
    """For records that are only nice to have."""
    try:
        return (await look_up(step, names, brief)).papers
    except ResearchError:
        return []


async def peruse(step: Step, paper: Paper, peers: list[Work], topic: str, brief: Brief) -> Perusal:
    await step.ensure_wanted()
    sources = step.use(Services).sources
    # What a paper cites is not limited to the dates and categories that were searched.
    scope = Scope(sources=brief.scope.sources, libraries=brief.scope.libraries)
    text = await _in_time(sources.read(paper, scope), brief)
    try:
        references, citers = await _in_time(_links(step, sources, paper, scope), brief)
    except ResearchError as error:
        references = citers = Found(coverage=Coverage(problems=[str(error)]))
    return await asyncio.to_thread(_perusal, text, references, citers, peers, topic)


async def _links(step: Step, sources: Sources, paper: Paper, scope: Scope) -> tuple[Found, Found]:
    if "semantic_scholar" not in scope.sources:
        return Found(), Found()
    references = await sources.references(paper.id, scope)
    await step.ensure_wanted()  # fifty papers queue for this source for a minute or more
    return references, await sources.citers(paper.id, scope)


def _perusal(text: FullText, references: Found, citers: Found, peers: list[Work], topic: str) -> Perusal:
    def few(works: list[Work], most: int) -> list[Work]:
        others = [work for work in works if work not in peers]
        return [w for w in works if w in peers and w.id != text.paper.id] + closest_to(topic, others)[:most]

    cited = few(works_cited(text.bibliography, list(map(Work.of, references.papers)), peers), MOST_CITED)
    lost = text.read_as == "abstract"
    return Perusal(
        label=f"read {text.paper.id}",
        papers=[text.paper],
        passages=worth_reading(text, topic),
        works_cited=cited,
        cited_by=few(as_peers(list(map(Work.of, citers.papers)), peers), MOST_CITERS),
        extends=extensions(text, cited),
        coverage=Coverage(
            readings=[Reading(paper_id=text.paper.id, read_as=text.read_as)],
            problems=text.problems * lost + references.coverage.problems + citers.coverage.problems,
            notes=[f"{text.paper.id}: {flaw}" for flaw in text.problems if not lost],
        ),
    )


async def _in_time[T](work: Awaitable[T], brief: Brief) -> T:
    try:
        return await asyncio.wait_for(work, brief.children_finish_by - time.time())
    except TimeoutError:
        raise ResearchError("The deadline came before a source had answered.") from None


def or_problem(result: Found | Failed, what: str) -> Found:
    if isinstance(result, Failed):
        return Found(coverage=Coverage(problems=[f"{what} failed: {result}"]))
    return result
