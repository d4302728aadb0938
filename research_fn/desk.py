"""Searching, reading and verifying outside a run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from research_fn.errors import BadInput
from research_fn.quick_search import MOST_RESULTS
from research_fn.records.brief import Options, clean_topic
from research_fn.records.coverage import Found
from research_fn.records.paper import FullText
from research_fn.settings import Settings
from research_fn.sources import Sources

if TYPE_CHECKING:
    from research_fn.workflows.audit import Audit


class Desk:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sources = Sources(settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._sources.aclose()

    async def search(self, query: str, limit: int = 10, **options: Any) -> Found:
        if not 1 <= limit <= MOST_RESULTS:
            raise BadInput(f"The limit must be from 1 to {MOST_RESULTS}, not {limit}.")
        try:
            query = clean_topic(query)
        except ValueError as error:
            raise BadInput(str(error).replace("topic", "query").replace("research", "search for")) from None
        scope = Options.checked(**options).scope(self._settings.sources)
        indexed = await self._sources.prepare(scope)
        found = await self._sources.search(query, scope, limit)
        return found.but(coverage=indexed + found.coverage)

    async def read(self, paper: str, *, allow_files: bool = False, **options: Any) -> FullText:
        if allow_files and names_a_file(paper):
            return await self._sources.read_file(Path(paper).expanduser())
        scope = Options.checked(**options).scope(self._settings.sources)
        await self._sources.prepare(scope)
        return await self._sources.read(paper, scope)

    async def verify(self, file: Path, **options: Any) -> "Audit":
        from research_fn.workflows.audit import audit
        from research_fn.workflows.services import Services

        # An exported report is checked with no source at all, so here --offline needs no library.
        offline = options.pop("offline", False)
        services = Services(self._settings)
        try:
            return await audit(file, services, options=Options.checked(**options).but(offline=offline))
        finally:
            await services.aclose()


def names_a_file(paper: str) -> bool:
    """Whether a person who typed this meant a file, be it there or not."""
    is_remote = "://" in paper or paper.lower().startswith(("arxiv.org/", "www.", "10.", "doi:", "arxiv:"))
    return os.path.isfile(paper) or (not is_remote and paper.lower().endswith((".pdf", ".html", ".htm")))  # noqa: PTH113
