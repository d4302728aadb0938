"""Fetch a paper's full text: arXiv's HTML, else its PDF, else Firecrawl."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from urllib.parse import quote

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.base import Record
from research_fn.records.paper import FullText, Paper
from research_fn.sources.cache import DAY, Cache
from research_fn.sources.fulltext import Unreadable, parse_html, parse_markdown, parse_pdf
from research_fn.sources.service import Garbled, Service, SourceFailed, TooLarge

_MOST_SCRAPED_PAGES = 50  # Firecrawl bills each page of a PDF


class Document(Record):
    text: FullText | None = None
    why_not: str = ""  # set when there is a full text, but it cannot be used


class Documents:
    """Every address is built from a checked id; none comes from a record or from a model."""

    def __init__(
        self, arxiv_url: str, arxiv: Service, firecrawl_url: str, firecrawl: Service | None, cache: Cache
    ) -> None:
        self._arxiv_url, self._arxiv = arxiv_url, arxiv
        self._firecrawl_url, self._firecrawl = firecrawl_url, firecrawl
        self._cache = cache

    async def fetch(self, paper: Paper) -> Document:
        """Raises `SourceFailed` if trying later might help; any other outcome is cached."""
        routes: list[Callable[[Paper], Awaitable[FullText | None]]] = []
        if _preprint(paper):
            routes += [self._html, self._pdf]
        if self._firecrawl and _public_url(paper):
            routes.append(self._scrape)
        if not routes:
            return Document()
        return await self._cache.once(
            f"{self._arxiv_url} text of {paper.id} {_public_url(paper)} by {len(routes)} routes",
            Document,
            lambda: self._first_readable(paper, routes),
            lambda document: 7 * DAY if document.text else DAY,
        )

    async def _first_readable(
        self, paper: Paper, routes: list[Callable[[Paper], Awaitable[FullText | None]]]
    ) -> Document:
        failure, why_not = None, ""
        for route in routes:
            try:
                if text := await route(paper):
                    return Document(text=text.but(paper=Paper(id=paper.id, title=paper.title)))
            except (Unreadable, TooLarge) as error:
                why_not = str(error)
            except SourceFailed as error:
                failure = error
        if failure:
            raise failure
        return Document(why_not=why_not)

    async def _html(self, paper: Paper) -> FullText | None:
        data = await self._arxiv.ask(f"{self._arxiv_url}/html/{_preprint(paper)}", _file, redirects=True)
        return await asyncio.to_thread(parse_html, data, paper) if data is not None else None

    async def _pdf(self, paper: Paper) -> FullText | None:
        data = await self._arxiv.ask(f"{self._arxiv_url}/pdf/{_preprint(paper)}", _pdf_file, redirects=True)
        return await asyncio.to_thread(parse_pdf, data, paper) if data is not None else None

    async def _scrape(self, paper: Paper) -> FullText | None:
        assert self._firecrawl
        body = {
            "url": _public_url(paper),
            "formats": ["markdown"],
            "onlyMainContent": True,
            "parsers": [{"type": "pdf", "maxPages": _MOST_SCRAPED_PAGES}],
        }
        markdown = await self._firecrawl.ask(f"{self._firecrawl_url}/v2/scrape", _scraped, body=body)
        if markdown is None:
            return None
        text = await asyncio.to_thread(parse_markdown, markdown, paper)
        return text.but(read_as="pdf") if _preprint(paper) else text


def _preprint(paper: Paper) -> str | None:
    return arxiv_id(paper.arxiv_id or paper.id)


def _public_url(paper: Paper) -> str | None:
    if name := _preprint(paper):
        return f"https://arxiv.org/pdf/{name}"
    name = doi(paper.doi or paper.id)
    return f"https://doi.org/{quote(name)}" if name else None


def _file(status: int, content: bytes) -> bytes | None:
    if status in (404, 410):
        return None
    if status != 200:
        raise SourceFailed(f"arXiv refused a download (HTTP {status}); try again later.")
    return content


def _pdf_file(status: int, content: bytes) -> bytes | None:
    if status == 200 and b"%PDF" not in content[:1024]:
        raise Garbled
    return _file(status, content)


def _scraped(status: int, content: bytes) -> str | None:
    if status == 401:
        raise SourceFailed("Firecrawl refused the key; correct or unset FIRECRAWL_API_KEY.")
    if status == 402:
        raise SourceFailed("Firecrawl's credits are spent; add credits, or unset FIRECRAWL_API_KEY.")
    if status != 200:
        raise SourceFailed(f"Firecrawl refused a request (HTTP {status}).")
    try:
        page = json.loads(content)["data"]
        # Firecrawl answers 200 for a target that did not.
        target_status = int((page.get("metadata") or {}).get("statusCode") or 200)
        markdown = (page.get("markdown") or "").encode(errors="replace").decode()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Garbled from None
    if target_status == 429 or target_status >= 500:
        raise SourceFailed("The site that Firecrawl asked is failing; try again later.")
    return markdown if target_status < 400 else None
