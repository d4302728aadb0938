"""Analyses the approved papers in parallel, and charts how they cite each other."""

import asyncio
from typing import Literal

from research_fn.durable.flow import Context, Failed, Flow, Step, each
from research_fn.evidence.extraction import on_record
from research_fn.evidence.graph import Links, citation_graph
from research_fn.evidence.merge import same_paper
from research_fn.records.base import Record
from research_fn.records.brief import Brief
from research_fn.records.paper import Paper
from research_fn.records.survey import Analysis, Graph, Work
from research_fn.workflows.purse import least_to_write
from research_fn.workflows.survey import fetching
from research_fn.workflows.survey.analysis import Analysed, by_code, survey_analysis
from research_fn.workflows.survey.dossier import Dossier
from research_fn.workflows.survey.pool import Pool, named

OWN_LISTS = "Without Semantic Scholar, citations come from the reference lists of the papers read in full."


class Charted(Record):
    kind: Literal["graph"] = "graph"
    label: str = "built the citation graph"
    graph: Graph


def study(ctx: Context, work: Dossier) -> Flow[None]:
    papers = work.pool.chosen
    peers = [Work.of(paper) for paper in papers]
    shares = work.divide(0.5, len(papers), least_to_write(work.team.explorer))
    handles = yield from each(
        ctx.begin_rpc(survey_analysis, paper, peers, work.brief.for_child(work.topic, share))
        for paper, share in zip(papers, shares, strict=True)
    )
    links = []
    for paper, peer, share, handle in zip(papers, peers, shares, handles, strict=True):
        if isinstance(result := (yield from handle.outcome()), Failed):
            work.purse.forfeited += share
            work.report(f"The analysis of {paper.id} failed, so only its record was used: {result}")
            stand_in = by_code(Analysis(paper=paper, read_as="abstract", passages=on_record(paper)[:3]))
            work.stand_ins.append(stand_in)
            result = Analysed(analysis=stand_in)
        work.purse.usage += result.usage
        work.take(result.coverage)
        work.analyses.append(result.analysis)
        links.append(Links(peer, result.analysis.works_cited, result.cited_by, result.extends))
    if "semantic_scholar" not in work.brief.scope.sources:
        work.note(OWN_LISTS)
    yield from ctx.run(chart, links, work.topic, work.pool, work.brief)


async def chart(step: Step, links: list[Links], topic: str, pool: Pool, brief: Brief) -> Charted:
    """A step, so that the graph has a promise of its own and no replay builds it again."""
    dropped = [paper for paper in pool.papers.values() if pool.is_dropped(paper)]

    def is_dropped(work: Work) -> bool:
        paper = Paper(id=work.id, title=work.title, year=work.year)
        return pool.is_dropped(paper) or any(same_paper(paper, other) for other in dropped)

    graph = await asyncio.to_thread(citation_graph, links, topic, is_dropped)
    # An entry of a reference list stands in for its title, unless a source knows the paper.
    if unknown := [node.id for node in graph.nodes if not node.approved and not node.year]:
        papers = await fetching.records_of(step, unknown, brief)
        nodes = [
            node.but(**dict(Work.of(paper).but(id=node.id))) if (paper := named(node.id, papers)) else node
            for node in graph.nodes
        ]
        graph = graph.but(nodes=nodes)
    return Charted(graph=graph)
