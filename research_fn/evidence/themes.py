"""Groups papers into themes by their words."""

from dataclasses import dataclass

from research_fn.evidence.phrases import key_phrases, mentions
from research_fn.evidence.rank import bm25
from research_fn.records.paper import Paper

MOST_THEMES = 8
PAPERS_PER_THEME = 4


@dataclass(frozen=True)
class Theme:
    title: str
    papers: list[str]


def theme_count(papers: int) -> int:
    return min(-(-papers // PAPERS_PER_THEME), MOST_THEMES)


def by_phrases(papers: list[Paper], topic: str) -> list[Theme]:
    """A theme for each phrase that sets some papers apart, and one for the papers that have none of them."""
    left = {paper.id: _words(paper) for paper in papers}
    titles = {paper.id: paper.title for paper in papers}
    themes = []
    for phrase in key_phrases(left, titles, topic, theme_count(len(papers)) - 1):
        if members := [id_ for id_, text in left.items() if mentions(text, phrase)]:
            themes.append(Theme(phrase[0].upper() + phrase[1:], members))
            left = {id_: text for id_, text in left.items() if id_ not in members}
    return themes + [Theme("Other work" if themes else "The papers", list(left))] * bool(left)


def completed(themes: list[Theme], papers: list[Paper]) -> list[Theme]:
    """Every paper in exactly one theme: the first that names it, or else the one it is closest to."""
    homes: dict[str, int] = {}
    for index, theme in enumerate(themes):
        homes = dict.fromkeys(theme.papers, index) | homes
    texts = [
        " ".join([t.title, *(_words(p) for p in papers if homes.get(p.id) == i)])
        for i, t in enumerate(themes)
    ]
    for paper in papers:
        if paper.id not in homes:
            scores = bm25(_words(paper), texts)
            homes[paper.id] = scores.index(max(scores))
    filled = [Theme(t.title, [p.id for p in papers if homes[p.id] == i]) for i, t in enumerate(themes)]
    return [theme for theme in filled if theme.papers]


def _words(paper: Paper) -> str:
    return f"{paper.title}. {paper.abstract}"
