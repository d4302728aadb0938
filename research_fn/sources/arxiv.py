"""arXiv's query API.

The `arxiv` package writes the requests and reads the feeds. Its own transport has no timeout, retries a
400, drops Retry-After and takes an error page for "no results", so the requests travel by `Service`.
"""

import arxiv
from arxiv import _feed
from lxml import etree

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.base import Record
from research_fn.records.paper import Paper
from research_fn.sources.cache import Cache
from research_fn.sources.screening import one_line, screened
from research_fn.sources.service import Garbled, Service, SourceFailed

# One page size for all ordinary searches, so that they share cached replies.
PAGE = 25
_LARGEST_PAGE = 2000
_IDS_AT_ONCE = 100


class Page(Record):
    papers: list[Paper]


class Arxiv:
    def __init__(self, url: str, service: Service, cache: Cache) -> None:
        self._service = service
        self._cache = cache
        self._url = url
        self._client = arxiv.Client()
        self._client.query_url_format = url.replace("{", "{{").replace("}", "}}") + "/api/query?{}"

    async def search(self, query: str, limit: int) -> list[Paper]:
        return await self._page(arxiv.Search(query), min(max(limit, PAGE), _LARGEST_PAGE))

    async def lookup(self, ids: list[str]) -> list[Paper]:
        """Ids must be well formed, since one that is not fails the whole request."""
        papers = await self.remembered(ids)
        missing = sorted(set(ids) - {paper.id for paper in papers})
        for start in range(0, len(missing), _IDS_AT_ONCE):
            batch = missing[start : start + _IDS_AT_ONCE]
            page = await self._page(arxiv.Search(id_list=batch), len(batch))
            papers += [paper for paper in page if paper.id in batch]
        return papers

    async def remembered(self, ids: list[str]) -> list[Paper]:
        """The records that earlier replies held; asks nothing."""
        return await self._cache.get([f"{self._url} {name}" for name in ids], Paper)

    async def ping(self) -> None:
        await self._service.ask(self._client._format_url(arxiv.Search("all:electron"), 0, 1), _read_search)

    async def _page(self, search: arxiv.Search, size: int) -> list[Paper]:
        url = self._client._format_url(search, 0, size)

        async def fetch() -> Page:
            papers = await self._service.ask(url, _read if search.id_list else _read_search, redirects=True)
            await self._cache.put({f"{self._url} {paper.id}": paper for paper in papers})
            return Page(papers=papers)

        return (await self._cache.once(url, Page, fetch)).papers


def _read_search(status: int, content: bytes) -> list[Paper]:
    return _read(status, content, search=True)


def _read(status: int, content: bytes, search: bool = False) -> list[Paper]:
    if status != 200:
        raise SourceFailed(f"arXiv refused a request (HTTP {status}); run `research-fn doctor`.")
    try:
        # The package's parser recovers from anything, so it would accept half a feed or a web page.
        root = etree.fromstring(content.strip(), etree.XMLParser(resolve_entities=False))
        feed = _feed.parse(content.strip())
    except (etree.XMLSyntaxError, ValueError):
        raise Garbled from None
    errors = any("/api/errors" in (name.text or "") for name in root.iterfind("{*}entry/{*}id"))
    spuriously_empty = search and feed.header.total_results > 0 and not feed.results
    if root.tag != "{http://www.w3.org/2005/Atom}feed" or errors or spuriously_empty:
        raise Garbled
    return [_paper(name, result) for result in feed.results if (name := arxiv_id(result.get_short_id()))]


def _paper(name: str, result: arxiv.Result) -> Paper:
    paper = Paper(
        id=name,
        arxiv_id=name,
        title=one_line(result.title) or name,
        authors=[author for listed in result.authors if (author := one_line(listed.name))],
        year=result.published.year,
        published=result.published.date().isoformat(),
        url=f"https://arxiv.org/abs/{name}",
        abstract=one_line(result.summary),
        doi=doi(one_line(result.doi).split(" ")[0]),  # the field may list an erratum's too
        venue=one_line(result.journal_ref) or None,
        categories=list(dict.fromkeys(filter(None, [result.primary_category, *result.categories]))),
    )
    return screened(paper, result.comment or "")
