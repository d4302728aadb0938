"""Several `--library` paths as one collection, in which each paper appears once."""

from collections.abc import Iterator
from pathlib import Path

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.evidence.merge import merge, same_paper
from research_fn.evidence.rank import bm25
from research_fn.records.brief import Scope
from research_fn.records.coverage import Coverage
from research_fn.records.paper import ABSTRACT, FullText, Paper, Passage
from research_fn.sources.library.index import Filters, Index, best_hits, notes_on
from research_fn.sources.library.names import has_local_id, letters, long_id, names_of

MOST_EXCERPTS = 2  # from one PDF


class Library:
    """Every method blocks, first indexes the files that changed, and is safe in any thread or process."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def index(self, paths: list[str]) -> Coverage:
        """Raises `BadInput` for a path that gives no paper. Skipped entries and files become notes."""
        return Coverage(notes=notes_on(self._indexes(paths)))

    def search(self, query: str, scope: Scope, limit: int) -> list[Paper]:
        """The papers that share a word with the query, best first."""
        indexes = self._indexes(scope.libraries)
        hits = best_hits(indexes, query, Filters(scope.since, scope.until, scope.categories), limit)
        papers = [Paper.model_validate_json(hit.record) for hit in hits]
        best = merge(_told_apart(paper, indexes) for paper in papers)[:limit]
        return merge(_whole(paper, indexes) for paper in best)

    def get(self, id: str, scope: Scope) -> Paper | None:
        """The paper with this arXiv id, DOI or citation key, whatever the scope's filters."""
        return _get(id, self._indexes(scope.libraries))

    def holding(self, papers: list[Paper], scope: Scope) -> list[Paper]:
        """The same papers, marked with whether the user has each, and with their key and notes."""
        if not (indexes := self._indexes(scope.libraries)):
            return papers
        marked = []
        for paper in papers:
            if own := merge(_copies(paper, indexes)):
                key, notes = own[0].citation_key or paper.citation_key, own[0].notes or paper.notes
                paper = paper.but(
                    citation_key=key, notes=notes, withdrawn=paper.withdrawn or own[0].withdrawn
                )
            marked.append(paper.but(in_library=bool(own)))
        return marked

    def full_text(self, id: str, scope: Scope) -> FullText | None:
        """The user's PDF of the paper, which a bibliography may know under another id."""
        indexes = self._indexes(scope.libraries)
        return _text_of(paper, indexes) if (paper := _get(id, indexes)) else None

    def excerpts(self, query: str, papers: list[Paper], scope: Scope) -> list[Passage]:
        """Where the user's PDFs of these papers match the query, beyond their abstracts."""
        indexes = self._indexes(scope.libraries)
        found = []
        for text in filter(None, (_text_of(paper, indexes) for paper in papers if paper.in_library)):
            body = [passage for passage in text.passages if passage.section != ABSTRACT]
            scored = zip(bm25(query, [passage.text for passage in body]), body, strict=True)
            found += [p for score, p in sorted(scored, key=lambda pair: -pair[0])[:MOST_EXCERPTS] if score]
        return found

    def _indexes(self, paths: list[str]) -> list[Index]:
        return [Index(self._home, path) for path in dict.fromkeys(paths)]


def _named(names: set[str], indexes: list[Index]) -> Iterator[Paper]:
    return (Paper.model_validate_json(record) for index in indexes for record in index.named(names))


def _get(id: str, indexes: list[Index]) -> Paper | None:
    names = {id.strip().encode(errors="replace").decode(), arxiv_id(id) or "", doi(id) or ""}
    found = next(_named(names, indexes), None)
    return _whole(_told_apart(found, indexes), indexes) if found else None


def _text_of(paper: Paper, indexes: list[Index]) -> FullText | None:
    stored = (text for index in indexes for text in index.full_texts(names_of(paper)))
    for text in map(FullText.model_validate_json, stored):
        if same_paper(paper, _told_apart(text.paper, indexes)):
            passages = [Passage.of(paper.id, p.text, p.section, p.page) for p in text.passages]
            return text.but(paper=paper, passages=passages)
    return None


def _whole(paper: Paper, indexes: list[Index]) -> Paper:
    """All that the libraries know of a paper. A bibliography's record beats one guessed from a PDF."""
    return merge(sorted(_copies(paper, indexes) or [paper], key=lambda copy: not copy.citation_key))[0]


def _copies(paper: Paper, indexes: list[Index]) -> list[Paper]:
    named = (_told_apart(copy, indexes) for copy in _named(names_of(paper), indexes))
    return [copy for copy in named if same_paper(paper, copy)]


def _told_apart(paper: Paper, indexes: list[Index]) -> Paper:
    """Of different papers with one key, the first keeps it as its id."""
    if has_local_id(paper):
        first = next(_named({paper.id}, indexes), paper)
        if letters(first.title) != letters(paper.title):
            return paper.but(id=long_id(paper))
    return paper
