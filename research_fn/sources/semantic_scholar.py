"""Semantic Scholar's graph API. Any field of any reply may be null or absent."""

import json
import re
from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import quote, urlencode

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.base import Record
from research_fn.records.brief import Scope
from research_fn.records.paper import Paper
from research_fn.sources.cache import Cache
from research_fn.sources.screening import one_line, screened
from research_fn.sources.service import Garbled, Service, SourceFailed

Link = Literal["references", "citations"]

PAGE = 25
MOST_LINKED = 200
_IDS_AT_ONCE = 500
_FIELDS = "title,abstract,authors,year,publicationDate,venue,externalIds,url"
_FIELDS_OF_STUDY = {
    "cs": "Computer Science",
    "econ": "Economics",
    "eess": "Engineering,Computer Science",
    "math": "Mathematics",
    "q-bio": "Biology,Medicine",
    "q-fin": "Economics,Business",
    "stat": "Mathematics,Computer Science",
}


class Page(Record):
    papers: list[Paper] | None  # None when the paper is unknown, or its publisher withholds the list
    next: int | None = None


class SemanticScholar:
    def __init__(self, url: str, service: Service, cache: Cache) -> None:
        self._url = url
        self._service = service
        self._cache = cache

    async def search(self, query: str, scope: Scope, limit: int) -> list[Paper]:
        # Hyphenated terms match nothing there.
        text = one_line(query.replace("-", " "))[:300]
        arguments = {"query": text, "limit": str(min(max(limit, PAGE), 100)), "fields": _FIELDS}
        if scope.since or scope.until:
            arguments["publicationDateOrYear"] = f"{scope.since or ''}:{scope.until or ''}"
        if archives := [category.split(".")[0].lower() for category in scope.categories]:
            fields = ",".join(_FIELDS_OF_STUDY.get(archive, "Physics") for archive in archives)
            arguments["fieldsOfStudy"] = ",".join(sorted(set(fields.split(","))))
        return (await self._page(f"search?{urlencode(arguments)}", _read_search)).papers or []

    async def lookup(self, ids: list[str]) -> list[Paper]:
        names = sorted({name for paper_id in ids if (name := s2_id(paper_id))})
        papers = []
        for start in range(0, len(names), _IDS_AT_ONCE):
            body = {"ids": names[start : start + _IDS_AT_ONCE]}
            papers += (await self._page(f"batch?fields={_FIELDS}", _read_batch, body)).papers or []
        return papers

    async def remembered(self, ids: list[str]) -> list[Paper]:
        """The records that earlier replies held; asks nothing."""
        return await self._cache.get([f"{self._url} {name}" for name in ids], Paper)

    async def linked(self, paper_id: str, link: Link) -> list[Paper] | None:
        """What a paper cites, or what cites it. None if Semantic Scholar cannot say."""
        if not (name := s2_id(paper_id)):
            return None
        papers: list[Paper] = []
        offset = 0
        while offset < MOST_LINKED:
            arguments = urlencode({"fields": _FIELDS, "offset": offset, "limit": MOST_LINKED - offset})
            page = await self._page(f"{quote(name, safe=':/')}/{link}?{arguments}", _read_links)
            if page.papers is None:
                return papers or None
            papers += page.papers
            if page.next is None or page.next <= offset:
                break
            offset = page.next
        return papers[:MOST_LINKED]

    async def ping(self) -> None:
        await self._service.ask(f"{self._url}/paper/search?query=electron&limit=1&fields=title", _read_search)

    async def _page(self, path: str, read: Callable[[int, bytes], Page], body: Any = None) -> Page:
        url = f"{self._url}/paper/{path}"

        async def fetch() -> Page:
            page = await self._service.ask(url, read, body=body)
            await self._cache.put({f"{self._url} {paper.id}": paper for paper in page.papers or []})
            return page

        return await self._cache.once(f"{url} {body}", Page, fetch)


def s2_id(text: str) -> str | None:
    """The name that Semantic Scholar knows a paper by. Only ids have one, since it becomes part of a URL."""
    if name := arxiv_id(text):
        return f"ARXIV:{name}"
    if name := doi(text):
        return None if {".", ".."} & set(name.split("/")) else f"DOI:{name}"
    if corpus := re.fullmatch(r"corpusid:([0-9]+)", text.lower()):
        return f"CorpusId:{corpus[1]}"
    return text if re.fullmatch(r"[0-9a-f]{40}", text) else None


def _read_search(status: int, content: bytes) -> Page:
    reply = _json(status, content, dict)
    if "data" not in reply and "total" not in reply:  # an empty search has a total and no data
        raise Garbled
    return Page(papers=_papers(reply.get("data")))


def _read_batch(status: int, content: bytes) -> Page:
    if status == 404 or (status == 400 and b"valid paper ids" in content):  # not one id was known
        return Page(papers=[])
    return Page(papers=_papers(_json(status, content, list)))


def _read_links(status: int, content: bytes) -> Page:
    if status == 404:
        return Page(papers=None)
    reply = _json(status, content, dict)
    if "data" not in reply and "offset" not in reply:
        raise Garbled
    if not (links := _as(list, reply.get("data"))) and reply.get("data") is None:
        return Page(papers=None)
    ends = [_as(dict, link).get("citedPaper") or _as(dict, link).get("citingPaper") for link in links]
    return Page(papers=_papers(ends), next=_as(int, reply.get("next")) or None)


def _json[T](status: int, content: bytes, shape: type[T]) -> T:
    if status in (401, 403):
        raise SourceFailed("Semantic Scholar refused access; correct or unset SEMANTIC_SCHOLAR_API_KEY.")
    if status != 200:
        raise SourceFailed(f"Semantic Scholar refused a request (HTTP {status}); run `research-fn doctor`.")
    try:
        reply = json.loads(content)
    except ValueError:
        raise Garbled from None
    if not isinstance(reply, shape):
        raise Garbled
    return reply


def _papers(records: object) -> list[Paper]:
    return [paper for record in _as(list, records) if (paper := _paper(_as(dict, record)))]


def _paper(record: dict[str, Any]) -> Paper | None:
    ids = _as(dict, record.get("externalIds"))
    published = doi(_text(ids, "DOI"))
    preprint = arxiv_id(_text(ids, "ArXiv")) or arxiv_id(published or "")
    own = s2_id(f"CorpusId:{ids.get('CorpusId')}") or _text(record, "paperId")
    if not (name := preprint or published or own) or not (title := _text(record, "title")):
        return None
    if preprint:
        url = f"https://arxiv.org/abs/{preprint}"
    elif published:
        url = f"https://doi.org/{quote(published)}"
    else:
        url = f"https://www.semanticscholar.org/paper/{quote(_text(record, 'paperId') or own)}"
    day = re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", _text(record, "publicationDate"))
    paper = Paper(
        id=name,
        title=title,
        authors=[who for author in _as(list, record.get("authors")) if (who := _text(author, "name"))],
        year=_as(int, record.get("year")) or None,
        published=day[0] if day else None,
        url=url,
        abstract=_text(record, "abstract"),
        arxiv_id=preprint,
        doi=None if arxiv_id(published or "") else published,
        venue=_text(record, "venue") or None,
    )
    return screened(paper)


def _text(record: object, name: str) -> str:
    return one_line(_as(str, _as(dict, record).get(name)))


def _as[T](shape: type[T], value: object) -> T:
    return value if isinstance(value, shape) else shape()
