"""What each checkpoint shows, as Markdown that reads as well raw as rendered."""

import json
from collections import Counter

from research_fn.evidence.markdown import escape
from research_fn.records.budget import Budget
from research_fn.records.paper import Paper
from research_fn.records.run import Run
from research_fn.records.survey import BriefStop, Candidate, Graph, ShortlistStop, TopicStop

OTHERS_SHOWN = 5


def view(run: Run) -> str:
    assert run.checkpoint
    name, fields = run.checkpoint.name, run.checkpoint.model_dump()
    match name:
        case "topic":
            body = _topic(TopicStop(**fields))
        case "shortlist":
            body = _shortlist(ShortlistStop(**fields))
        case "brief":
            body = _brief(BriefStop(**fields), run)
        case "review":
            body = run.summary.strip()
        case "approval":
            terms = _terms(Budget(**fields["budget"]), fields["tiers"], fields.get("unpriced", []))
            body = _approval(Paper(**fields["paper"]), terms)
        case _:
            body = f"```\n{json.dumps(run.checkpoint.model_extra, indent=2, ensure_ascii=False)}\n```"
    steering, notes = (_bullets([*map(escape, fields.get(key, []))]) for key in ("steering", "notes"))
    return _joined(
        f"**Run {escape(run.id)} waits at `{name}`.**",
        body,
        _headed("Steering so far", steering),
        _headed("Worth knowing", notes),
    )


def others(stop: ShortlistStop, most: int | None = None) -> str:
    """Numbered on from the shortlist, so that one number names any candidate."""
    lines = [
        f"{number}. {escape(paper.title)} ({escape(paper.id)}; {paper.reason})"
        for number, paper in enumerate(stop.others[:most], len(stop.papers) + 1)
    ]
    count = f"{len(lines)} of {len(stop.others)}" if len(lines) < len(stop.others) else len(lines)
    return _headed(f"Other candidates ({count})", "\n".join(lines))


def _topic(stop: TopicStop) -> str:
    angles = [f"{n}. **{escape(a.title)}**: “{escape(a.query)}”" for n, a in enumerate(stop.angles, 1)]
    return _joined(
        _headed("The topic, as understood", escape(stop.topic)), _headed("Search angles", "\n".join(angles))
    )


def _shortlist(stop: ShortlistStop) -> str:
    papers = "\n".join(_entry(number, paper) for number, paper in enumerate(stop.papers, 1))
    rows = [
        [str(number), paper.model_type, *map(", ".join, (paper.datasets, paper.metrics, paper.benchmarks))]
        for number, paper in enumerate(stop.papers, 1)
    ]
    table = [["No.", "Model type", "Data sets", "Metrics", "Benchmarks"], ["---"] * 5]
    table += [list(map(escape, row)) for row in rows if any(row[1:])]
    return _joined(
        _headed(f"Shortlist ({len(stop.papers)})", papers or "It is empty. Steer, or add a paper by its id."),
        _headed(
            "Methods, by the abstracts",
            "\n".join(f"| {' | '.join(row)} |" for row in table) * (len(table) > 2),
        ),
        others(stop, OTHERS_SHOWN),
    )


def _entry(number: int, paper: Candidate) -> str:
    flags = {"kept": paper.kept, "in your library": paper.in_library, "WITHDRAWN": paper.withdrawn}
    facts = [paper.id, *_byline(paper), *(flag for flag, applies in flags.items() if applies)]
    lines = [f"{number}. **{escape(paper.title)}**", escape("; ".join(facts)), escape(paper.reason)]
    return ("  \n" + " " * len(f"{number}. ")).join(lines)


def _byline(paper: Paper | Candidate) -> list[str]:
    authors = [paper.authors[0] + " et al." * (len(paper.authors) > 1)] if paper.authors else []
    return authors + [str(paper.year)] * bool(paper.year)


def _brief(stop: BriefStop, run: Run) -> str:
    brief = [f"**{name.capitalize()}:** {escape(value)}" for name, value in stop.brief if value]
    return _joined(
        run.summary.partition("\n\n## Screening\n")[0],
        _headed("Citation graph", _graph(stop.graph, run.id)),
        _headed("The automatic brief", _bullets(brief)),
    )


def _graph(graph: Graph, run_id: str) -> str:
    if not graph.edges:
        return "No citation was found among these papers or around them."
    titles = {node.id: escape(node.title[:80]) for node in graph.nodes}
    counts = ", ".join(f"{n} {name}" for name, n in Counter(edge.relation for edge in graph.edges).items())
    neighbours = [node.id for node in graph.nodes if not node.approved]
    lines = [
        f"“{titles[e.source]}” extends “{titles[e.target]}”" for e in graph.edges if e.relation == "EXTENDS"
    ]
    lines += [f"Neighbour: {titles[id_]} ({escape(id_)})" for id_ in neighbours[:OTHERS_SHOWN]]
    overview = f"Neighbours: {len(neighbours)}. Edges: {counts}."
    return _joined(f"{overview} To see it: `research-fn export {run_id} -o graph.svg`", _bullets(lines))


def _terms(budget: Budget, tiers: dict[str, str], unpriced: list[str]) -> list[str]:
    dollars = f"${budget.usd:.2f} and " * (len(unpriced) < len(tiers))
    unknown = " Its price is unknown, so only tokens limit it."
    return [
        f"The budget is {dollars}{budget.tokens:,} tokens.",
        *(
            f"The {tier} model is {escape(name)}.{unknown * (tier in unpriced)}"
            for tier, name in tiers.items()
        ),
    ]


def _approval(paper: Paper, terms: list[str]) -> str:
    return _joined(
        _headed("The paper", f"**{escape(paper.title)}** ({escape('; '.join([paper.id, *_byline(paper)]))})"),
        "**It has been withdrawn.**" * paper.withdrawn,
        escape(paper.abstract),
        _headed("If you approve", "A model writes a script to test its claims, and a sandbox runs it."),
        _bullets(terms),
    )


def _headed(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body}" if body else ""


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
