"""The remote sources, asked together. A failure comes back as a problem in the coverage."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from typing import Any

import httpx

from research_fn.durable.board import Board
from research_fn.evidence.ids import arxiv_id
from research_fn.evidence.merge import merge
from research_fn.records.brief import Scope
from research_fn.records.check import Check
from research_fn.records.coverage import Coverage, Found, Search
from research_fn.records.paper import Paper
from research_fn.settings import Settings
from research_fn.sources.arxiv import Arxiv
from research_fn.sources.cache import Cache
from research_fn.sources.documents import Documents
from research_fn.sources.fulltext import LARGEST_FILE
from research_fn.sources.pace import Pace
from research_fn.sources.query import arxiv_queries, terms
from research_fn.sources.screening import within
from research_fn.sources.semantic_scholar import Link, SemanticScholar
from research_fn.sources.service import Service, SourceFailed

ENOUGH_HITS = 3
_DOWNLOAD_INTERVAL = 0.25  # arXiv allows four downloads a second
_RELAXED = "Some arXiv searches found too little, and were repeated asking for fewer of their words."
_UNFILTERED = (
    "Semantic Scholar knows no arXiv categories, so its papers were filtered by field of study only."
)


class Remote:
    """Slow to import and to build, so do both in a thread."""

    def __init__(self, settings: Settings, board: Board | None) -> None:
        self._settings = settings
        self._board = board
        self._client = httpx.AsyncClient(headers={"user-agent": "research-fn"})
        self._cache = Cache(settings.home / "cache" / "sources", settings.cache_megabytes)
        queries = self._service("arXiv", settings.arxiv_url, settings.arxiv_interval)
        self._arxiv = Arxiv(settings.arxiv_url, queries, self._cache)
        self._s2 = SemanticScholar(settings.s2_url, self._s2_service(), self._cache)
        self.documents = self._documents()

    async def search(self, query: str, scope: Scope, limit: int) -> list[Found]:
        """One result for each source."""
        if not terms(query):
            return [Found(coverage=Coverage(notes=["A query without a single word was not searched for."]))]
        ask = {"arxiv": self._search_arxiv, "semantic_scholar": self._search_s2}
        return await asyncio.gather(
            *(ask[source](query, scope, limit) for source in dict.fromkeys(scope.sources))
        )

    async def lookup(self, ids: list[str], scope: Scope) -> Found:
        """arXiv has the last word on its own ids; Semantic Scholar is asked for the rest, or in its stead."""
        found = Found()
        if "arxiv" in scope.sources:
            found = await _caught(self._arxiv.lookup([name for name in ids if arxiv_id(name)]))
            if not found.coverage.problems:
                ids = [name for name in ids if not arxiv_id(name)]
        if "semantic_scholar" not in scope.sources:
            return found
        papers = await self._s2.remembered(ids)
        more = await _caught(self._s2.lookup(list(set(ids) - {paper.id for paper in papers})))
        return Found(
            papers=merge(found.papers + papers + more.papers), coverage=found.coverage + more.coverage
        )

    async def linked(self, paper_id: str, link: Link) -> Found:
        """Lists no search if Semantic Scholar could not say."""
        try:
            papers = await self._s2.linked(paper_id, link)
        except SourceFailed as failure:
            return Found(coverage=Coverage(problems=[str(failure)]))
        if papers is None:
            return Found()
        search = Search(source="semantic_scholar", query=f"{link} of {paper_id}", hits=len(papers))
        return Found(papers=await self._with_known_records(papers), coverage=Coverage(searches=[search]))

    async def confirm(self, papers: list[Paper], scope: Scope) -> Found:
        """The same papers with arXiv's records, which alone hold categories and notices of withdrawal."""
        if "arxiv" not in scope.sources:
            return Found(papers=papers)
        records = await _caught(self._arxiv.lookup([paper.id for paper in papers if arxiv_id(paper.id)]))
        return records.but(papers=_completed(papers, records.papers))

    async def diagnose(self) -> list[Check]:
        async def check(source: str, name: str, ping: Callable[[], Awaitable[None]]) -> Check:
            if source not in self._settings.sources:
                return Check(name=name, state="skipped", detail="Not listed in RESEARCH_SOURCES.")
            try:
                await ping()
            except SourceFailed as failure:
                # Runs go on without a second source, and its anonymous pool is often busy.
                spare = source != "arxiv" and len(self._settings.sources) > 1 and not self._s2_key
                return Check(name=name, state="warning" if spare else "failed", detail=str(failure))
            return Check(name=name, state="ok", detail="Answered a search.")

        checks = await asyncio.gather(
            check("arxiv", "arXiv", self._arxiv.ping),
            check("semantic_scholar", "Semantic Scholar", self._s2.ping),
        )
        return list(checks)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _search_arxiv(self, query: str, scope: Scope, limit: int) -> Found:
        papers: list[Paper] = []
        coverage, answered = Coverage(), 0
        for wording in arxiv_queries(query, scope):
            found = await _caught(self._arxiv.search(wording, limit))
            coverage += found.coverage
            if coverage.problems:
                break
            answered += 1
            papers = merge(papers + [paper for paper in found.papers if within(paper, scope)])
            if len(papers) >= min(limit, ENOUGH_HITS):
                break
        if papers or not coverage.problems:
            search = Search(source="arxiv", query=query, hits=len(papers))
            coverage += Coverage(searches=[search], notes=[_RELAXED] if answered > 1 else [])
        return Found(papers=papers, coverage=coverage)

    async def _search_s2(self, query: str, scope: Scope, limit: int) -> Found:
        found = await _caught(self._s2.search(query, scope, limit))
        if found.coverage.problems:
            return found
        papers, coverage = await self._with_known_records(found.papers), Coverage()
        if scope.categories and papers:
            confirmed = await self.confirm(papers, scope)
            if "arxiv" in scope.sources and not confirmed.coverage.problems:
                papers = [paper for paper in confirmed.papers if paper.categories]
            else:
                coverage = confirmed.coverage + Coverage(notes=[_UNFILTERED])
        papers = [paper for paper in papers if within(paper, scope)]
        search = Search(source="semantic_scholar", query=query, hits=len(papers))
        return Found(papers=papers, coverage=Coverage(searches=[search]) + coverage)

    async def _with_known_records(self, papers: list[Paper]) -> list[Paper]:
        return _completed(papers, await self._arxiv.remembered([paper.id for paper in papers]))

    @property
    def _s2_key(self) -> str:
        key = self._settings.semantic_scholar_api_key
        return _header(key.get_secret_value()) if key else ""

    def _s2_service(self) -> Service:
        settings = self._settings
        if self._s2_key:
            headers = {"x-api-key": self._s2_key}
            return self._service("Semantic Scholar", settings.s2_url, settings.s2_interval, headers=headers)
        # The anonymous pool is often exhausted for minutes, so a search does not wait long for it.
        return self._service(
            "Semantic Scholar",
            f"{settings.s2_url} anonymous",
            settings.s2_interval,
            timeout=settings.source_timeout / 2,
            patience=5,
            throttle_advice="set SEMANTIC_SCHOLAR_API_KEY, or try again later",
        )

    def _documents(self) -> Documents:
        settings = self._settings
        interval = _DOWNLOAD_INTERVAL if settings.arxiv_interval else 0
        # A paper that arXiv cannot serve fails twice, as HTML and as PDF, and is no sign of an outage.
        downloads = self._service(
            "arXiv", f"{settings.arxiv_url}/pdf", interval, largest=LARGEST_FILE, tolerance=4
        )
        firecrawl = None
        if key := settings.firecrawl_api_key:
            headers = {"authorization": f"Bearer {_header(key.get_secret_value())}"}
            timeout = 3.5 * settings.source_timeout  # a scrape may take a minute
            firecrawl = self._service(
                "Firecrawl", settings.firecrawl_url, 0, headers=headers, timeout=timeout
            )
        return Documents(settings.arxiv_url, downloads, settings.firecrawl_url, firecrawl, self._cache)

    def _service(self, name: str, quota: str, interval: float, **terms: Any) -> Service:
        """Everyone who names the same `quota` shares one pace."""
        settings = self._settings
        pace = Pace(
            settings.home / "pace", hashlib.sha256(quota.encode()).hexdigest()[:12], interval, self._board
        )
        usual: dict[str, Any] = {
            "timeout": settings.source_timeout,
            "patience": 30,
            "backoff": settings.retry_seconds,
        }
        return Service(name, self._client, pace, **usual | terms)


async def _caught(asking: Awaitable[list[Paper]]) -> Found:
    try:
        return Found(papers=await asking)
    except SourceFailed as failure:
        return Found(coverage=Coverage(problems=[str(failure)]))


def _completed(papers: list[Paper], records: list[Paper]) -> list[Paper]:
    by_id = {record.id: record for record in records}
    return [merge([by_id[paper.id], paper])[0] if paper.id in by_id else paper for paper in papers]


def _header(key: str) -> str:
    """A key pasted with a line break or a stray character should draw "bad key", and not a crash."""
    return key.strip().encode("ascii", errors="replace").decode()
