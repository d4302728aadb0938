"""The citation graph of a survey. docs/survey.md states each rule."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from research_fn.evidence.rank import bm25
from research_fn.records.survey import Edge, Graph, Node, Work

LEAST_SHARED = 2  # nearly any two papers of one field have a single reference in common
MOST_PARTNERS = 3
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 5, 20


@dataclass(frozen=True)
class Links:
    """An approved paper and the works one hop from it."""

    work: Work
    cites: list[Work] = field(default_factory=list)
    cited_by: list[Work] = field(default_factory=list)
    extends: dict[str, str] = field(default_factory=dict)  # the sentence that says so, by paper id


def citation_graph(papers: list[Links], topic: str, is_dropped: Callable[[Work], bool]) -> Graph:
    approved = {paper.work.id: Node(**dict(paper.work), approved=True) for paper in papers}
    neighbours = _neighbours(papers, topic, lambda work: work.id in approved or is_dropped(work))
    nodes = approved | {work.id: Node(**dict(work)) for work in neighbours}
    edges = dict.fromkeys([*_citations(papers, nodes), *_shared_foundations(papers)])
    return Graph(nodes=list(nodes.values()), edges=[edge for edge in edges if edge.source != edge.target])


def closest_to(topic: str, works: list[Work]) -> list[Work]:
    scores = bm25(topic, [work.title for work in works])
    return [works[i] for i in sorted(range(len(works)), key=lambda i: -scores[i])]


def _neighbours(papers: list[Links], topic: str, is_barred: Callable[[Work], bool]) -> list[Work]:
    """The works linked with the most approved papers. Closeness to the topic breaks ties."""
    works: dict[str, Work] = {}
    strength: Counter[str] = Counter()
    for paper in papers:
        linked = {work.id: work for work in [*paper.cites, *paper.cited_by]}
        strength.update(linked.keys())
        works = linked | works
    ranked = sorted(closest_to(topic, list(works.values())), key=lambda work: -strength[work.id])
    wanted = min(max(len(papers), FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)
    return [work for work in ranked if not is_barred(work)][:wanted]


def _citations(papers: list[Links], nodes: dict[str, Node]) -> Iterator[Edge]:
    for paper in papers:
        own = paper.work.id
        for work in paper.cites:
            if work.id in nodes:
                yield Edge(source=own, target=work.id, relation="CITES")
                if work.id in paper.extends:
                    yield Edge(source=own, target=work.id, relation="EXTENDS", quote=paper.extends[work.id])
        for node in (nodes[work.id] for work in paper.cited_by if work.id in nodes):
            if node.approved:
                yield Edge(source=node.id, target=own, relation="CITES")
            else:
                yield Edge(source=own, target=node.id, relation="CITED_BY")


def _shared_foundations(papers: list[Links]) -> Iterator[Edge]:
    """Only each paper's strongest few, or a set of papers on one subject would be joined all round."""
    cited = {paper.work.id: {work.id for work in paper.cites} for paper in papers}
    shared = {(one, other): len(cited[one] & cited[other]) for one, other in combinations(cited, 2)}
    seen: Counter[str] = Counter()
    for (one, other), weight in sorted(shared.items(), key=lambda pair: -pair[1]):
        if weight >= LEAST_SHARED and min(seen[one], seen[other]) < MOST_PARTNERS:
            yield Edge(source=one, target=other, relation="SHARED_FOUNDATION", weight=weight)
        seen.update((one, other))
