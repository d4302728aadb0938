"""Puts the API, the pages and their guard together, and keeps house while they are served."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from research_fn.errors import ResearchError
from research_fn.runs import Runs
from research_fn.web import api, pages, problems
from research_fn.web.feeds import Feeds
from research_fn.web.guard import Guard
from research_fn.web.tokens import Lock

log = logging.getLogger(__name__)


def create_app(runs: Runs, *, loopback: bool = True) -> FastAPI:
    """The app opens and closes `runs`."""
    app = FastAPI(
        title="research-fn",
        version=version("research-fn"),
        summary="Start, watch, answer and export literature research runs.",
        lifespan=_lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runs, app.state.feeds, app.state.lock = runs, Feeds(runs), Lock(runs.settings.api_token)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    app.add_middleware(Guard, lock=app.state.lock, loopback=loopback)
    problems.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    runs: Runs = app.state.runs
    if runs.settings.retention_days and not runs.embedded:
        log.warning("RESEARCH_RETENTION_DAYS has no effect: a Resonate server cannot delete runs.")
    async with runs:
        await runs.adopt()
        pruning = asyncio.create_task(_keep_pruning(runs))
        try:
            yield
        finally:
            app.state.feeds.close()
            pruning.cancel()
            await asyncio.gather(pruning, return_exceptions=True)


async def _keep_pruning(runs: Runs) -> None:
    days = runs.settings.retention_days
    while True:
        try:
            await runs.prune(days)
        except (ResearchError, OSError) as error:
            log.warning("Old runs and uploads were not removed: %s", error)
        await asyncio.sleep(min(3600, max(1, (days or 1) * 24 * 3600 / 10)))
