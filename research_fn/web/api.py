"""The REST API. Its docstrings are the reference at /docs."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from research_fn import intake
from research_fn.errors import ResearchError
from research_fn.export import MEDIA_TYPES, format_of
from research_fn.records.run import Listing, Run
from research_fn.runs import Runs
from research_fn.uploads import Upload
from research_fn.web.feeds import Feeds
from research_fn.web.problems import Problem

log = logging.getLogger(__name__)

# The guard checks the token; this only declares it.
_BEARER = HTTPBearer(auto_error=False, description="RESEARCH_API_TOKEN, if the server has one.")

router = APIRouter(
    dependencies=[Depends(_BEARER)],
    responses={"4XX": {"model": Problem, "description": "What went wrong, and what to do."}},
)


class Resume(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="The model for all later calls.")


class Ingest(BaseModel):
    """A paper from a feed. Other fields are ignored, so a feed's whole item will do."""

    title: str | None = Field(None, description="For the log. The run takes its title from the paper.")
    url: str = Field(description="An arXiv link or id, or a DOI.", examples=["arxiv.org/abs/2005.11401"])


def runs_of(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


@router.post("/runs", status_code=202)
async def start_run(request: Request, response: Response, body: intake.Start) -> Run:
    """Start a run, or return the one that has this id. It answers without waiting for the work."""
    return _located(await intake.start(runs_of(request), body), response)


@router.get("/runs")
async def list_runs(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most runs to return.")] = 50,
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
) -> Listing:
    """Runs without their reports: those that wait for a decision first, then the newest."""
    return await runs_of(request).list(limit=limit, offset=offset)


@router.get("/runs/{id}")
async def get_run(
    request: Request,
    id: str,
    progress: Annotated[bool, Query(description="Add the tree of branches and their logs.")] = False,
) -> Run:
    """The run as it stands."""
    return await runs_of(request).get(id, progress=progress)


@router.get("/runs/{id}/wait")
async def wait_for_run(
    request: Request,
    id: str,
    timeout: Annotated[float, Query(ge=0, le=3600, allow_inf_nan=False, description="In seconds.")] = 30,
) -> Run:
    """The run once it has ended or needs a person, or as it stands at the timeout."""
    feeds: Feeds = request.app.state.feeds
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout), aclosing(feeds.follow(id)) as snapshots:
            async for run in snapshots:
                if run and run.status != "running":
                    return run.but(progress=None)
    return await runs_of(request).get(id)


@router.get(
    "/runs/{id}/events",
    response_class=Response,
    responses={200: {"description": "Each event's data is a Run.", "content": {"text/event-stream": {}}}},
)
async def stream_run(request: Request, id: str) -> Response:
    """Server-sent events: the whole run with its progress, now and at each change, until it ends."""
    await runs_of(request).get(id)  # an unknown run gets its 404 before the stream begins
    headers = {"x-accel-buffering": "no"}  # or nginx holds the events back
    return StreamingResponse(_events(request, id), media_type="text/event-stream", headers=headers)


@router.post("/runs/{id}/answer")
async def answer_checkpoint(request: Request, id: str, body: intake.Decision) -> Run:
    """Decide at the checkpoint where the run waits. A refused answer changes nothing."""
    return await runs_of(request).answer(id, **body.model_dump(exclude_defaults=True))


@router.post("/runs/{id}/cancel")
async def cancel_run(request: Request, id: str) -> Run:
    """Stop every branch. A run that has ended stays as it is."""
    return await runs_of(request).cancel(id)


@router.post("/runs/{id}/resume")
async def resume_run(request: Request, id: str, body: Resume | None = None) -> Run:
    """Go on with a paused run, without paying again for finished steps."""
    return await runs_of(request).resume(id, model=body.model if body else None)


@router.get(
    "/runs/{id}/export",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {kind: {} for kind in MEDIA_TYPES.values()}}},
)
async def export_run(
    request: Request,
    id: str,
    format: Annotated[str, Query(description=f"One of {', '.join(MEDIA_TYPES)}.")] = "md",
) -> Response:
    """The report as a file. svg and graphml give a survey's citation graph."""
    extension = format_of(format)
    data = await runs_of(request).export(id, extension)
    headers = {"content-disposition": f'attachment; filename="{id}.{extension}"'}
    return Response(data, media_type=MEDIA_TYPES[extension], headers=headers)


@router.delete("/runs/{id}", status_code=204)
async def delete_run(request: Request, id: str) -> None:
    """Remove an embedded run for good, with the uploads that no other run uses. Cancel it first."""
    await runs_of(request).delete(id)


@router.post("/uploads", status_code=201)
async def upload_file(request: Request, file: UploadFile) -> Upload:
    """Store a bibliography or a PDF for embedded runs. It answers when the file is indexed."""
    return await asyncio.to_thread(intake.uploads_of(runs_of(request)).add, file.filename or "", file.file)


@router.post("/ingest", status_code=202)
async def ingest_paper(request: Request, response: Response, body: Ingest) -> Run:
    """Queue a reproduction for approval, once for each paper however often it is sent."""
    run = await intake.ingest(runs_of(request), body.url)
    log.info("Run %s is for the ingested paper “%.200s”.", run.id, body.title or run.topic)
    return _located(run, response)


def _located(run: Run, response: Response) -> Run:
    response.headers["location"] = f"/runs/{run.id}"
    return run


async def _events(request: Request, id: str) -> AsyncIterator[str]:
    feeds: Feeds = request.app.state.feeds
    try:
        async with aclosing(feeds.follow(id)) as snapshots:
            async for run in snapshots:
                yield f"data: {_one_line(run.model_dump_json())}\n\n" if run else ": waiting\n\n"
    except ResearchError as error:
        detail = runs_of(request).settings.redact(str(error))
        yield f"event: problem\ndata: {json.dumps({'detail': detail})}\n\n"


def _one_line(text: str) -> str:
    """JSON leaves these unescaped, and clients that use `str.splitlines` break lines at them."""
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
