"""The pages. They only read: static/app.js sends their forms to the REST API."""

import asyncio
import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from research_fn.errors import BadInput, ResearchError
from research_fn.export.html import STYLESHEET
from research_fn.llm.endpoints import main_endpoint
from research_fn.records.run import Listing
from research_fn.settings import Settings
from research_fn.sources.library.files import FORMATS
from research_fn.web.api import runs_of
from research_fn.web.reading import Reading
from research_fn.web.rendering import page
from research_fn.web.tokens import Lock

PAGE_SIZE = 25

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(request: Request, offset: Annotated[int, Query(ge=0)] = 0) -> Response:
    runs = runs_of(request)
    try:
        listing = await runs.list(limit=PAGE_SIZE, offset=offset)
    except ResearchError as error:
        listing = Listing(runs=[], total=0, problems=[str(error)])
    return page(
        request, "home", listing=listing, offset=offset, size=PAGE_SIZE, settings=runs.settings,
        has_model=_has_model(runs.settings), extensions=[*FORMATS, ".gz", ".txt"],
    )  # fmt: skip


@router.get("/view/{id}")
async def view_run(request: Request, id: str) -> Response:
    run = await runs_of(request).get(id, progress=True)
    # A long report takes a good part of a second to lay out.
    return await asyncio.to_thread(lambda: page(request, "run", run=run, reading=Reading(run)))


@router.get("/docs")
async def reference(request: Request) -> Response:
    return page(request, "docs", api=request.app.openapi())


@router.get("/report.css")
async def report_style() -> Response:
    return Response(STYLESHEET, media_type="text/css")


@router.get("/sign-in")
async def sign_in_form(request: Request) -> Response:
    lock: Lock = request.app.state.lock
    return RedirectResponse("/", 303) if lock.admits(request) else page(request, "sign_in", next="/")


@router.post("/sign-in")
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    lock: Lock = request.app.state.lock
    if not lock.fits(token.encode(errors="replace")):
        return page(request, "sign_in", 401, next=next, refused=True)
    is_ours = re.fullmatch(r"/(?!/)[\w./?=&-]*", next, re.ASCII)
    lock.sign_in(request, response := RedirectResponse(next if is_ours else "/", 303))
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    lock: Lock = request.app.state.lock
    lock.sign_out(request, response := RedirectResponse("/sign-in", 303))
    return response


def _has_model(settings: Settings) -> bool:
    """True where this process cannot tell. Starting a run then says what is missing."""
    try:
        return bool(settings.resonate_url or main_endpoint(settings))
    except BadInput:
        return True
