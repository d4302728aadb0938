"""The user's own papers: bibliographies, PDFs and folders of them."""

from pathlib import Path

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.evidence.merge import merge, same_paper
from research_fn.records.brief import Scope
from research_fn.records.coverage import Coverage
from research_fn.records.paper import FullText, Paper, Passage
from research_fn.sources.library.index import Index
from research_fn.sources.library.names import has_local_id, letters, long_id, names_of
from research_fn.sources.library.query import best_first, query_terms

MOST_NOTES = 50


class Library:
    """Every method blocks, first indexes the files that changed, and is safe in any thread or process."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def index(self, paths: list[str]) -> Coverage:
        """Raises `BadInput` for a path that gives no paper. Skipped entries and files become notes."""
        notes = [note for index in self._indexes(paths) for note in index.notes()]
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more such notes on the libraries."]
        return Coverage(notes=notes)

    def search(self, query: str, scope: Scope, limit: int) -> list[Paper]:
        """The papers that share a word with the query, best first."""
        indexes = self._indexes(scope.libraries)
        if not (terms := query_terms(query)) or limit < 1:
            return []
        # More than the limit, since a paper may be in several files and the final order differs a little.
        hits = [hit for index in indexes for hit in index.matches(terms, scope, min(2 * limit + 20, 10**9))]
        hits = best_first(terms, hits, [index.statistics(terms) for index in indexes])
        papers = [Paper.model_validate_json(hit.record) for hit in hits[: 2 * limit + 20]]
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
        if paper := _get(id, indexes):
            for text in (text for index in indexes for text in index.full_texts(names_of(paper))):
                if same_paper(paper, _told_apart(text.paper, indexes)):
                    passages = [Passage.of(paper.id, p.text, p.section, p.page) for p in text.passages]
                    return text.but(paper=paper, passages=passages)
        return None

    def _indexes(self, paths: list[str]) -> list[Index]:
        return [Index(self._home, path) for path in dict.fromkeys(paths)]


def _get(id: str, indexes: list[Index]) -> Paper | None:
    names = {id.strip().encode(errors="replace").decode(), arxiv_id(id) or "", doi(id) or ""}
    found = next((paper for index in indexes for paper in index.named(names)), None)
    return _whole(_told_apart(found, indexes), indexes) if found else None


def _whole(paper: Paper, indexes: list[Index]) -> Paper:
    """All that the libraries know of a paper. A bibliography's record beats one guessed from a PDF."""
    return merge(sorted(_copies(paper, indexes) or [paper], key=lambda copy: not copy.citation_key))[0]


def _copies(paper: Paper, indexes: list[Index]) -> list[Paper]:
    named = (_told_apart(copy, indexes) for index in indexes for copy in index.named(names_of(paper)))
    return [copy for copy in named if same_paper(paper, copy)]


def _told_apart(paper: Paper, indexes: list[Index]) -> Paper:
    """Of different papers with one key, the first keeps it as its id."""
    if has_local_id(paper):
        first = next((other for index in indexes for other in index.named({paper.id})), paper)
        if letters(first.title) != letters(paper.title):
            return paper.but(id=long_id(paper))
    return paper
