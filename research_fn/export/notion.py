"""A report as a page in a Notion database.

Notion has no idempotency keys, so every attempt looks at what is there and adds only what is missing.
"""

import asyncio
import re
from datetime import date

import httpx

from research_fn.errors import BadInput, Conflict, ResearchError
from research_fn.export.appendix import appendix
from research_fn.export.document import Heading, Paragraph, Span, plain
from research_fn.export.notion_api import Json, Missing, Notion, Uncertain
from research_fn.export.notion_blocks import batches, blocks, cut, fingerprint
from research_fn.export.parsing import parse, title_of
from research_fn.records.run import Run
from research_fn.settings import Settings

_ATTEMPTS = 5


def configured(settings: Settings) -> bool:
    return bool(settings.notion_api_key and settings.notion_research_db_id)


async def publish(run: Run, settings: Settings, *, day: date) -> str:
    """Make the run's page, or finish it, and return its address. Give the same `day` on every retry."""
    if not configured(settings):
        raise BadInput("Notion is not set up; set NOTION_API_KEY and NOTION_RESEARCH_DB_ID.")
    if not run.summary.strip():
        raise Conflict(f"Run {run.id} has no report to publish: its status is {run.status}.")
    database = _id(settings.notion_research_db_id or "", "NOTION_RESEARCH_DB_ID")
    parent = settings.notion_daily_page_parent_id
    parent = parent and _id(parent, "NOTION_DAILY_PAGE_PARENT_ID")
    title, content = await asyncio.to_thread(_content, run)
    async with await asyncio.to_thread(httpx.AsyncClient, timeout=settings.notion_timeout) as client:
        publication = _Publication(Notion(client, settings), run.id, title, content)
        for attempt in range(_ATTEMPTS):
            if attempt:
                await asyncio.sleep(settings.retry_seconds * 2**attempt)
            try:
                page = await publication.write(database)
                if parent:
                    await publication.link(page, parent, day)
                return str(page["url"])
            except Uncertain as error:
                failure = error
            except (KeyError, TypeError) as error:
                raise ResearchError(
                    "The reply was not one of Notion's; check RESEARCH_NOTION_URL."
                ) from error
    raise ResearchError(f"{failure} Run `research-fn export {run.id} --notion` later to finish the page.")


def _id(value: str, variable: str) -> str:
    """People paste the id with or without dashes, or the whole link."""
    path = value.strip().partition("?")[0].partition("#")[0].rstrip("/")
    if not (found := re.search(r"[0-9a-f]{32}$", path.replace("-", "").lower())):
        raise BadInput(f"{variable} is not a Notion id; paste the link that Notion's Copy link gives.")
    return re.sub(r"(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", found[0], count=1)


def _content(run: Run) -> tuple[str, list[Json]]:
    """The page's title and its blocks, the last of which says that the page is whole."""
    document = parse(run) + appendix(run)
    first = document[0]
    heading = plain(first.spans) if isinstance(first, Heading) and first.level == 1 else ""
    title = title_of(run, document)[:200].strip()
    if heading == title:
        del document[0]
    return title, blocks([*document, Paragraph([Span(f"End of research-fn run {run.id}.", italic=True)])])


def _title(text: str) -> Json:
    return {"title": [{"type": "text", "text": {"content": part}} for part in cut(text)]}


class _Publication:
    def __init__(self, notion: Notion, run_id: str, topic: str, content: list[Json]) -> None:
        self._notion = notion
        self._topic = topic
        self._tag = f"[run {run_id}]"
        self._content = content
        self._created: list[Json] = []  # a query may not show a new page at once
        self._appended = False

    async def write(self, database: str) -> Json:
        source, title = await self._data_source(database)
        pages = await self._pages(source, title) or self._created
        if not pages:
            parent = {"type": "data_source_id", "data_source_id": source}
            properties = {title: _title(f"{self._topic} {self._tag}")}
            page = await self._notion.call("POST", "/pages", {"parent": parent, "properties": properties})
            pages = self._created = [page]
        page, present = await self._fullest(pages)
        if fingerprint(self._content[-1]) not in map(fingerprint, present):
            self._appended = True
            for batch in batches(self._content[self._compare(present)[0] :]):
                await self._notion.append(page["id"], batch)
        if self._appended:
            # A write that timed out can land after its repeat.
            for block in self._compare(await self._notion.children(page["id"]))[1]:
                await self._notion.trash(block["id"])
            await self._trash_empty_twins(page, await self._pages(source, title))
        return page

    async def link(self, page: Json, parent: str, day: date) -> None:
        try:
            if not (dailies := await self._dailies(parent, day)):
                body = {"parent": {"page_id": parent}, "properties": {"title": _title(day.isoformat())}}
                dailies = [await self._notion.call("POST", "/pages", body)]
            daily, present = await self._fullest(dailies)
            target = {"type": "page_id", "page_id": page["id"]}
            if not _links(present, page):
                await self._notion.append(daily["id"], [{"type": "link_to_page", "link_to_page": target}])
            for repeat in _links(await self._notion.children(daily["id"]), page)[1:]:
                await self._notion.trash(repeat["id"])
            await self._trash_empty_twins(daily, await self._dailies(parent, day))
        except ResearchError as error:
            raise type(error)(f"The report is at {page['url']}, but has no daily link. {error}") from None

    async def _data_source(self, database: str) -> tuple[str, str]:
        """Its id and the name of its title property."""
        try:
            sources = (await self._notion.call("GET", f"/databases/{database}"))["data_sources"]
        except Missing:
            sources = [{"id": database}]  # Notion also offers "Copy data source ID"
        if not sources:
            raise ResearchError(
                "The Notion database has no data source; use its original, not a linked view."
            )
        source = await self._notion.call("GET", f"/data_sources/{sources[0]['id']}")
        names = {column["type"]: name for name, column in source["properties"].items()}
        return source["id"], names["title"]

    async def _pages(self, source: str, title: str) -> list[Json]:
        rows = await self._notion.rows(source, {"property": title, "title": {"contains": self._tag}})
        # Notion's filter ignores case, and a topic could quote another run's tag.
        titles = ((row, _words(row["properties"][title]["title"])) for row in rows)
        return [row for row, words in titles if words[words.rfind("[run ") :].startswith(self._tag)]

    async def _dailies(self, parent: str, day: date) -> list[Json]:
        children = await self._notion.children(parent)
        return [child for child in children if child.get("child_page", {}).get("title") == day.isoformat()]

    async def _fullest(self, pages: list[Json]) -> tuple[Json, list[Json]]:
        listed = [(page, await self._notion.children(page["id"])) for page in pages]
        return max(listed, key=lambda pair: (len(pair[1]), pair[0]["id"]))

    async def _trash_empty_twins(self, kept: Json, pages: list[Json]) -> None:
        for page in pages:
            if page["id"] != kept["id"] and not await self._notion.children(page["id"]):
                await self._notion.call("PATCH", f"/pages/{page['id']}", {"in_trash": True})

    def _compare(self, present: list[Json]) -> tuple[int, list[Json]]:
        """How much of the content is on the page, and once all is, the blocks that repeat some of it."""
        wanted = [fingerprint(block) for block in self._content]
        ours, done, repeats = set(wanted), 0, []
        for block in present:
            if [mark := fingerprint(block)] == wanted[done : done + 1]:
                done += 1
            elif mark in ours:
                repeats.append(block)
        return done, repeats if done == len(wanted) else []


def _words(pieces: list[Json]) -> str:
    return "".join(piece["plain_text"] for piece in pieces)


def _links(present: list[Json], page: Json) -> list[Json]:
    return [block for block in present if block.get("link_to_page", {}).get("page_id") == page["id"]]
