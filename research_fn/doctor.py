"""Checks everything that a run depends on."""

import asyncio
import shutil
import tempfile

from research_fn.durable.server import Server
from research_fn.errors import ResearchError
from research_fn.lab import Lab
from research_fn.records.check import Check
from research_fn.runs import Runs
from research_fn.settings import Settings
from research_fn.workflows.services import Services

LEAST_FREE_BYTES = 100e6


async def examine(settings: Settings) -> list[Check]:
    services = Services(settings)
    try:
        parts = await asyncio.gather(
            services.models.diagnose(),
            services.sources.diagnose(),
            _store(settings),
            _server(settings),
            Lab(settings).diagnose(),
        )
    finally:
        await services.aclose()
    return [check.but(detail=settings.redact(check.detail)) for part in parts for check in part]


async def _store(settings: Settings) -> list[Check]:
    try:
        settings.home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=settings.home, buffering=0) as trial:
            trial.write(b"trial")
    except OSError as error:
        detail = f"Cannot write to {settings.home}: {error.strerror}. Check RESEARCH_HOME."
        return [Check(name="store", state="failed", detail=detail)]
    async with Runs(settings.model_copy(update={"resonate_url": None})) as runs:
        listing = await runs.list(limit=0)
    free = shutil.disk_usage(settings.home).free
    detail = f"{settings.home}: {listing.total} runs, {free / 1e9:.1f} GB free."
    return [
        Check(name="store", state="ok" if free > LEAST_FREE_BYTES else "warning", detail=detail),
        *(Check(name="store", state="failed", detail=problem) for problem in listing.problems),
    ]


async def _server(settings: Settings) -> list[Check]:
    if not settings.resonate_url:
        return [
            Check(name="server", state="skipped", detail="RESONATE_URL is not set, so runs are embedded.")
        ]
    server = Server(settings)
    try:
        await server.claim("doctor", True)
    except ResearchError as error:
        return [Check(name="server", state="failed", detail=str(error))]
    finally:
        await server.aclose()
    executors = (
        "RESONATE_FUNCTION_URL" if settings.resonate_function_url else "`research-fn worker` processes"
    )
    return [Check(name="server", state="ok", detail=f"It stores promises. New runs go to {executors}.")]
