"""One record for each paper, however many sources know it."""

import unicodedata
from collections.abc import Iterable

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.paper import Paper

# Unrelated papers share short titles such as "Editorial" or "Deep learning".
_DISTINCTIVE_TITLE = 25


def merge(papers: Iterable[Paper]) -> list[Paper]:
    """Join records with the same id, DOI or title. A paper keeps the place of its first record."""
    merged: dict[int, Paper] = {}
    places: dict[str, list[int]] = {}
    for place, paper in enumerate(papers):
        names = _names(paper)
        for other in sorted({other for name in names for other in places.get(name, [])}):
            if other in merged and same_paper(merged[other], paper):
                names |= _names(merged[other])
                if other < place:
                    merged.pop(place, None)
                    place, paper = other, _join(merged[other], paper)
                else:
                    paper = _join(paper, merged.pop(other))
        merged[place] = paper
        for name in names:
            places.setdefault(name, []).append(place)
    return [merged[place] for place in sorted(merged)]


def same_paper(one: Paper, other: Paper) -> bool:
    if one.id == other.id:
        return True
    if (first := _preprint(one)) and (second := _preprint(other)):
        return first == second
    if (first := _published(one)) and (second := _published(other)):
        return first == second
    title = _letters(one.title)
    if not title or title != _letters(other.title):
        return False
    if one.authors and other.authors:
        return bool(_surnames(one) & _surnames(other))
    return len(title) >= _DISTINCTIVE_TITLE or (one.year is not None and one.year == other.year)


def _join(first: Paper, second: Paper) -> Paper:
    """The first record, with its gaps filled from the second, under the better of their ids."""
    filled = {name: value for name, value in second if getattr(first, name) in (None, "", [])}
    paper = first.but(**filled).but(withdrawn=first.withdrawn or second.withdrawn)
    if (first.more_authors or not first.authors) and len(second.authors) > len(first.authors):
        paper = paper.but(authors=second.authors, more_authors=second.more_authors)
    if second.in_library:
        paper = paper.but(in_library=True)
    named = min(first, second, key=lambda record: (not arxiv_id(record.id), not doi(record.id)))
    return paper.but(id=named.id, url=named.url or paper.url)


def _names(paper: Paper) -> set[str]:
    return {name for name in (paper.id, _preprint(paper), _published(paper), _letters(paper.title)) if name}


def _preprint(paper: Paper) -> str | None:
    return paper.arxiv_id or arxiv_id(paper.id) or arxiv_id(paper.doi or "")


def _published(paper: Paper) -> str | None:
    """The publisher's DOI; the one that arXiv issues names the preprint."""
    name = doi(paper.doi or paper.id)
    return None if name and arxiv_id(name) else name


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _surnames(paper: Paper) -> set[str]:
    return {_letters(name.split()[-1]) for name in paper.authors if name.strip()}
