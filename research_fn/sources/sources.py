"""Everything that a workflow asks about papers, whether a library or a remote source answers."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from research_fn.durable.board import Board
from research_fn.errors import BadInput, NotFound, ResearchError
from research_fn.evidence.ids import arxiv_id, arxiv_ids_in, doi
from research_fn.evidence.merge import merge, same_paper
from research_fn.evidence.passages import record_passages
from research_fn.records.brief import Scope
from research_fn.records.check import Check
from research_fn.records.coverage import Coverage, Found, Reading, Search
from research_fn.records.paper import FullText, Paper, Passage
from research_fn.settings import Settings
from research_fn.sources.library.library import Library
from research_fn.sources.ranker import Ranker
from research_fn.sources.screening import one_line, screened, within

if TYPE_CHECKING:
    from research_fn.sources.remote import Remote

MOST_REFERENCES = 200


class Sources:
    """Cheap to build. Use it from one event loop."""

    def __init__(self, settings: Settings, board: Board | None = None) -> None:
        self._settings = settings
        self._board = board
        self._library = Library(settings.home)
        self._ranker = Ranker(settings)
        self._connected: Remote | None = None
        self._connecting = asyncio.Lock()

    async def prepare(self, scope: Scope) -> Coverage:
        """Index the libraries, so that a missing one is refused before any spending."""
        return (
            await asyncio.to_thread(self._library.index, scope.libraries) if scope.libraries else Coverage()
        )

    async def search(self, query: str, scope: Scope, limit: int = 8) -> Found:
        query = one_line(query)
        if (arxiv_id(query) or doi(query)) and (named := await self.lookup([query], scope)).papers:
            return _as_search(query, named, scope)

        async def remotely() -> list[Found]:
            return await (await self._remote()).search(query, scope, limit) if scope.sources else []

        remote, own = await asyncio.gather(remotely(), self._search_library(query, scope, limit))
        found = await self._offer(await self._best(query, [*remote, own], limit), scope)
        return await self._with_excerpts(query, found, scope) if own.papers else found

    async def lookup(self, ids: list[str], scope: Scope) -> Found:
        """The papers with these ids, in any spelling, whatever the scope's filters."""
        names = list(dict.fromkeys(_canonical(name) for name in ids))
        own: dict[str, Paper | None] = {}
        found = Found()
        try:
            if scope.libraries:
                own = await asyncio.to_thread(
                    lambda: {name: self._library.get(name, scope) for name in names}
                )
        except ResearchError as error:
            found = _problem(error)
        if scope.sources:
            # A library's record cannot say whether its preprint has been withdrawn since.
            asked = [paper.arxiv_id if (paper := own.get(name)) else name for name in names]
            remote = await (await self._remote()).lookup([name for name in asked if name], scope)
            found = remote.but(coverage=found.coverage + remote.coverage)
        places = {name: place for place, name in enumerate(names)}
        places |= {paper.id: places[name] for name, paper in own.items() if paper}
        papers = merge([*found.papers, *filter(None, own.values())])
        papers.sort(key=lambda paper: places.get(paper.id, places.get(paper.doi or "", len(names))))
        return await self._offer(found.but(papers=papers), scope)

    async def related(self, paper_id: str, scope: Scope, limit: int = 8) -> Found:
        """The references and citers that are closest to the paper's own subject."""
        seed, *links = await asyncio.gather(
            self.lookup([paper_id], scope), self.references(paper_id, scope), self.citers(paper_id, scope)
        )
        subject = " ".join(f"{paper.title} {paper.abstract}" for paper in seed.papers)
        best = await self._best(subject, links, limit)
        coverage = seed.coverage + best.coverage
        if scope.sources:
            best = await (await self._remote()).confirm(best.papers, scope)
        papers = [paper for paper in best.papers if within(paper, scope)]
        return await self._offer(Found(papers=papers, coverage=coverage + best.coverage), scope)

    async def references(self, paper_id: str, scope: Scope) -> Found:
        found = await self._linked(paper_id, scope, citing=False)
        if not found.papers:
            listed = await self._reference_list(paper_id, scope)
            found = listed.but(coverage=found.coverage + listed.coverage)
        return await self._marked(found.but(papers=[p for p in found.papers if within(p, scope)]), scope)

    async def citers(self, paper_id: str, scope: Scope) -> Found:
        found = await self._linked(paper_id, scope, citing=True)
        if "semantic_scholar" not in scope.sources:
            found = Found(
                coverage=Coverage(notes=["Citing papers were not followed: that needs Semantic Scholar."])
            )
        return await self._marked(found.but(papers=[p for p in found.papers if within(p, scope)]), scope)

    async def read(self, paper: str | Paper, scope: Scope) -> FullText:
        """The user's own PDF, else what can be fetched, else the abstract. Text is only ever an id here."""
        if isinstance(paper, str):
            paper = await self._identify(paper, scope)
        if scope.libraries and (own := await asyncio.to_thread(self._own_pdf, paper, scope)):
            return own
        why_not = ""
        if scope.sources:
            try:
                document = await (await self._remote()).documents.fetch(paper)
            except ResearchError as error:
                why_not = str(error)
            else:
                if document.text:
                    return document.text.but(paper=paper)
                why_not = document.why_not
        problems = [f"The full text of {paper.id} was not read. {why_not}"] if why_not else []
        return FullText(paper=paper, read_as="abstract", passages=record_passages(paper), problems=problems)

    async def read_file(self, path: str | Path) -> FullText:
        """Read a file that the user named. Never pass it anything that a model wrote."""
        from research_fn.sources.files import read_file

        return await asyncio.to_thread(read_file, Path(path))

    async def consult(self, paper: str | Paper, question: str, scope: Scope, limit: int = 6) -> Found:
        """The passages of one paper that bear most on a question."""
        try:
            text = await self.read(paper, scope)
        except NotFound as error:  # a mistaken id leaves nothing missing from the research
            return Found(coverage=Coverage(notes=[str(error)]))
        except ResearchError as error:
            return _problem(error)
        passages = await asyncio.to_thread(self._ranker.passages, question, text.passages, limit)
        lost = text.read_as == "abstract"
        coverage = Coverage(
            readings=[Reading(paper_id=text.paper.id, read_as=text.read_as)],
            problems=text.problems if lost else [],
            notes=self._ranker.notes
            + ([] if lost else [f"{text.paper.id}: {flaw}" for flaw in text.problems]),
        )
        return Found(papers=[text.paper], passages=passages, coverage=coverage)

    async def diagnose(self) -> list[Check]:
        keyed = self._settings.firecrawl_api_key
        detail = (
            "A key is set; not tried, since scrapes are billed." if keyed else "FIRECRAWL_API_KEY is not set."
        )
        return [
            *await (await self._remote()).diagnose(),
            Check(name="Firecrawl", state="skipped", detail=detail),
        ]

    async def aclose(self) -> None:
        if self._connected:
            await self._connected.aclose()
            self._connected = None

    async def _remote(self) -> "Remote":
        def connect() -> "Remote":
            from research_fn.sources.remote import Remote

            return Remote(self._settings, self._board)

        async with self._connecting:
            self._connected = self._connected or await asyncio.to_thread(connect)
            return self._connected

    async def _search_library(self, query: str, scope: Scope, limit: int) -> Found:
        if not scope.libraries:
            return Found()
        try:
            most = max(limit, self._ranker.pool)
            papers = await asyncio.to_thread(self._library.search, query, scope, most)
        except ResearchError as error:
            return _problem(error)
        search = Search(source="library", query=query, hits=len(papers))
        return Found(papers=papers, coverage=Coverage(searches=[search]))

    async def _with_excerpts(self, query: str, found: Found, scope: Scope) -> Found:
        """A PDF may have been found by its text, of which its abstract or title says nothing."""
        try:
            excerpts = await asyncio.to_thread(self._library.excerpts, query, found.papers, scope)
        except ResearchError as error:
            return found.but(coverage=found.coverage + _problem(error).coverage)
        places = {paper.id: place for place, paper in enumerate(found.papers)}
        return found.but(passages=sorted(found.passages + excerpts, key=lambda p: places[p.paper_id]))

    async def _best(self, query: str, results: list[Found], limit: int) -> Found:
        papers = await asyncio.to_thread(self._ranker.papers, query, [r.papers for r in results], limit)
        coverage = sum((result.coverage for result in results), Coverage(notes=self._ranker.notes))
        return Found(papers=papers, coverage=coverage)

    async def _marked(self, found: Found, scope: Scope) -> Found:
        def mark() -> list[Paper]:
            papers = [screened(paper) for paper in found.papers]
            return self._library.holding(papers, scope) if scope.libraries else papers

        try:
            return found.but(papers=await asyncio.to_thread(mark))
        except ResearchError as error:
            return found.but(coverage=found.coverage + _problem(error).coverage)

    async def _offer(self, found: Found, scope: Scope) -> Found:
        found = await self._marked(found, scope)
        passages = await asyncio.to_thread(
            lambda: [p for paper in found.papers for p in record_passages(paper)]
        )
        return found.but(passages=passages)

    async def _identify(self, name: str, scope: Scope) -> Paper:
        found = await self.lookup([name], scope)
        if found.papers:
            return found.papers[0]
        if found.coverage.problems:
            raise ResearchError(" ".join(found.coverage.problems))
        where = "arXiv id, DOI or library key" if scope.sources else "id or key from the library"
        raise NotFound(f"No paper is known as `{one_line(name)[:100]}`; give its {where}.")

    def _own_pdf(self, paper: Paper, scope: Scope) -> FullText | None:
        for name in dict.fromkeys(filter(None, [paper.id, paper.doi, paper.citation_key])):
            try:
                text = self._library.full_text(name, scope)
            except BadInput:  # the library has gone since the run began, which its searches report
                return None
            if text and same_paper(text.paper, paper):
                passages = [Passage.of(paper.id, p.text, p.section, p.page) for p in text.passages]
                return text.but(paper=paper, passages=passages)
        return None

    async def _linked(self, paper_id: str, scope: Scope, citing: bool) -> Found:
        if "semantic_scholar" not in scope.sources:
            return Found()
        name = _canonical(paper_id)
        if scope.libraries and (own := (await self.lookup([name], scope.but(sources=[]))).papers):
            name = own[0].arxiv_id or own[0].doi or name
        found = await (await self._remote()).linked(name, "citations" if citing else "references")
        return found.but(papers=merge(paper for paper in found.papers if paper.id != name))

    async def _reference_list(self, paper_id: str, scope: Scope) -> Found:
        """The papers that the paper's own reference list names by their arXiv ids."""
        try:
            text = await self.read(paper_id, scope)
        except NotFound as error:
            return Found(coverage=Coverage(notes=[str(error)]))
        except ResearchError as error:
            return _problem(error)
        if text.read_as == "abstract":
            note = f"The reference list of {text.paper.id} is not available."
            return Found(coverage=Coverage(problems=text.problems, notes=[note]))
        ids = [name for name in arxiv_ids_in("\n".join(text.bibliography)) if name != text.paper.id]
        found = await self.lookup(ids[:MOST_REFERENCES], scope)
        return _as_search(f"references of {text.paper.id}", found, scope).but(passages=[])


def _as_search(query: str, lookup: Found, scope: Scope) -> Found:
    """List a look-up among the searches, if it was answered."""
    if lookup.coverage.problems:
        return lookup
    search = Search(source=min(scope.sources, default="library"), query=query, hits=len(lookup.papers))
    return lookup.but(coverage=lookup.coverage + Coverage(searches=[search]))


def _canonical(name: str) -> str:
    name = one_line(name)
    return arxiv_id(name) or doi(name) or name


def _problem(error: ResearchError) -> Found:
    return Found(coverage=Coverage(problems=[str(error)]))
