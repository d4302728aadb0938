"""Requests to Notion, and what its refusals mean."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import httpx

from research_fn.errors import ResearchError
from research_fn.settings import Settings

VERSION = "2025-09-03"
_MOST_WAITS = 8
_LONGEST_WAIT = 120

type Json = dict[str, Any]

_REMEDIES = {
    401: "Check NOTION_API_KEY.",
    403: "Let the integration read, insert and update content, and check the workspace's block limit.",
    404: "Check NOTION_RESEARCH_DB_ID and NOTION_DAILY_PAGE_PARENT_ID, and share both with the integration.",
}


class Uncertain(ResearchError):
    """A request that may or may not have taken effect. Look before repeating it."""


class Missing(ResearchError):
    """Notion has no such thing, or does not show it to this integration."""


class Notion:
    def __init__(self, client: httpx.AsyncClient, settings: Settings) -> None:
        self._client = client
        self._settings = settings

    async def call(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        for attempt in range(_MOST_WAITS):
            response = await self._send(method, path, body, query)
            if response.status_code not in (429, 529):  # these two were not carried out
                return self._answer(response)
            asked = response.headers.get("retry-after", "")
            wait = float(asked) if asked.replace(".", "", 1).isdecimal() else None
            if wait and wait > _LONGEST_WAIT:
                raise ResearchError(
                    f"Notion's rate limit asks for a wait of {wait:.0f} s; export again then."
                )
            await asyncio.sleep(self._settings.retry_seconds * 2 ** min(attempt, 5) if wait is None else wait)
        raise ResearchError("Notion's rate limit did not lift; export again in a few minutes.")

    async def children(self, block: str) -> list[Json]:
        return [child async for child in self._listed("GET", f"/blocks/{block}/children")]

    async def rows(self, data_source: str, condition: Json) -> list[Json]:
        path = f"/data_sources/{data_source}/query"
        return [row async for row in self._listed("POST", path, {"filter": condition})]

    async def append(self, block: str, children: list[Json]) -> None:
        await self.call("PATCH", f"/blocks/{block}/children", {"children": children})

    async def trash(self, block: str) -> None:
        await self.call("DELETE", f"/blocks/{block}")

    async def _listed(self, method: str, path: str, body: Json | None = None) -> AsyncIterator[Json]:
        cursor: dict[str, str] = {}
        while True:
            page = await (
                self.call(method, path, body | cursor) if body else self.call(method, path, None, **cursor)
            )
            for result in page["results"]:
                yield result
            if not page["has_more"]:
                return
            cursor = {"start_cursor": page["next_cursor"]}

    async def _send(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> httpx.Response:
        key = (
            self._settings.notion_api_key.get_secret_value().strip() if self._settings.notion_api_key else ""
        )
        if not (key.isascii() and key.isprintable() and key):
            raise ResearchError("NOTION_API_KEY has characters that no key has; copy it again.")
        headers = {"Authorization": f"Bearer {key}", "Notion-Version": VERSION}
        url = self._settings.notion_url + path
        try:
            return await self._client.request(method, url, json=body, params=query, headers=headers)
        except httpx.RequestError as error:
            raise Uncertain(f"Notion did not answer ({type(error).__name__}).") from None

    def _answer(self, response: httpx.Response) -> Json:
        status = response.status_code
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success and isinstance(body, dict):
            return body
        message = body.get("message") if isinstance(body, dict) else "not a reply of its API"
        cause = f"Notion answered {status}: {self._settings.redact(str(message))[:400].rstrip('.')}."
        if status >= 500 or status == 409 or response.is_success:
            raise Uncertain(cause)
        remedy = _REMEDIES.get(status, "Export to a file instead, or correct this and export again.")
        raise (Missing if status == 404 else ResearchError)(f"{cause} {remedy}")
