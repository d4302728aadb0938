"""Groups the papers into themes, and gives each section its evidence."""

from typing import Literal

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.blocks import Block
from research_fn.evidence.extraction import in_turn
from research_fn.evidence.support import terms
from research_fn.evidence.themes import MOST_THEMES, Theme, by_phrases, completed, theme_count
from research_fn.records.paper import ABSTRACT, Passage
from research_fn.records.survey import Analysis, Guidance
from research_fn.workflows.prompts import survey as prompts
from research_fn.workflows.survey.choosing import meant
from research_fn.workflows.survey.dossier import Dossier
from research_fn.workflows.survey.ledger import entry, items, line
from research_fn.workflows.survey.section import Assignment, Part

MOST_PASSAGES = 30  # for a theme, unless it has more papers than that
MOST_FOR_FRAME = 16  # for the introduction or the conclusion
_GIST = 1000  # characters of each theme's text that those two are shown


def themed_parts(ctx: Context, work: Dossier, guidance: Guidance) -> Flow[list[Part]]:
    themes = yield from _themes(ctx, work, guidance)
    parts = []
    for number, theme in enumerate(themes, 2):
        analyses = [analysis for analysis in work.analyses if analysis.paper.id in theme.papers]
        passages = in_turn([analysis.passages for analysis in analyses])[: max(MOST_PASSAGES, len(analyses))]
        others = "; ".join(other.title for other in themes if other is not theme)
        setting = _setting(work, guidance, theme.title, f"Other sections cover: {others}" * bool(others))
        parts.append(Part(number, _assignment(work, theme.title, "theme", setting, passages), theme.papers))
    return parts


def framing_parts(work: Dossier, guidance: Guidance, themed: list[Part]) -> list[Part]:
    """The introduction and the conclusion, which are written once the sections between them are."""
    by_id = {analysis.paper.id: analysis for analysis in work.analyses}
    analyses = [by_id[id_] for id_ in in_turn([part.papers for part in themed])]
    gists = "\n".join(
        f"The section “{part.assignment.title}” says: "
        + line(" ".join(s.statement for s in part.draft.sentences if s.verdict != "unsupported"), _GIST)
        for part in themed
    )

    def part(number: int, role: Literal["introduction", "conclusion"], passages: list[Passage]) -> Part:
        setting = _setting(work, guidance, role.capitalize(), gists)
        return Part(number, _assignment(work, role.capitalize(), role, setting, passages[:MOST_FOR_FRAME]))

    return [
        part(1, "introduction", [_abstract(analysis) for analysis in analyses]),
        part(len(themed) + 2, "conclusion", in_turn([_outcomes(analysis) for analysis in analyses])),
    ]


def _themes(ctx: Context, work: Dossier, guidance: Guidance) -> Flow[list[Theme]]:
    papers = [analysis.paper for analysis in work.analyses]
    prompt = prompts.cluster(work.subject, guidance, work.analyses, theme_count(len(papers)))
    data = (yield from work.ask(ctx, prompt, "grouped the papers into themes", 0.2)).data or {}
    members: dict[str, list[str]] = {}
    for theme in (entry(item, "title") for item in items(data.get("themes"))):
        title = line(theme.get("title"), 100)
        ids = [paper.id for name in items(theme.get("papers")) if (paper := meant(name, papers))]
        if ids and terms(title) and not Block("heading", title).opens_references:
            members.setdefault(title, []).extend(ids)
    themes = [Theme(title, ids) for title, ids in members.items()][:MOST_THEMES]
    placed = len({id_ for theme in themes for id_ in theme.papers})
    if 2 * placed < len(papers):
        work.note("The model gave no usable themes, so code grouped the papers by the phrases they share.")
        return by_phrases(papers, work.topic)
    if placed < len(papers):
        work.note("The model left some papers out of its themes, so code put each in the closest.")
    return completed(themes, papers)


def _setting(work: Dossier, guidance: Guidance, title: str, context: str) -> str:
    return "\n".join(filter(None, [work.subject, prompts.briefing(guidance), context, f"Section: {title}"]))


def _assignment(
    work: Dossier,
    title: str,
    role: Literal["introduction", "theme", "conclusion"],
    setting: str,
    passages: list[Passage],
) -> Assignment:
    cited = {passage.paper_id for passage in passages}
    papers = [a.paper.but(abstract="", notes="") for a in work.analyses if a.paper.id in cited]
    return Assignment(title=title, role=role, setting=setting, papers=papers, passages=passages)


def _abstract(analysis: Analysis) -> Passage:
    return next(
        (passage for passage in analysis.passages if passage.section == ABSTRACT), analysis.passages[0]
    )


def _outcomes(analysis: Analysis) -> list[Passage]:
    keys = [
        key for finding in filter(None, [analysis.core_claim, *analysis.limitations]) for key in finding.keys
    ]
    return [passage for passage in analysis.passages if passage.key in keys] or [_abstract(analysis)]
