"""The Cloud Function: each request executes one task, and holds nothing once it has replied."""

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import functions_framework.aio
from starlette.requests import Request
from starlette.responses import JSONResponse

from research_fn import logs
from research_fn.durable.delivery import Delivery, read_message
from research_fn.durable.flow import Workflow
from research_fn.errors import BadInput, NotFound, ResearchError
from research_fn.settings import Settings
from research_fn.workflows.serving import connect

log = logging.getLogger(__name__)

LARGEST_MESSAGE = 64 * 1024
CACHE_MEGABYTES = 64  # a function's disk is memory


def cloud_function(workflows: Iterable[Workflow[..., Any]]) -> Callable[[Request], object]:
    @cache
    def delivery() -> Delivery:
        try:
            settings = Settings.load()
            settings = settings.model_copy(
                update={"cache_megabytes": min(settings.cache_megabytes, CACHE_MEGABYTES)}
            )
            logs.configure(settings, service=True)
            return connect(settings, workflows, in_function=True)[0]
        except BadInput as error:  # the deployment's fault, not the caller's
            raise ResearchError(str(error)) from error

    async def handler(request: Request) -> JSONResponse:
        if request.method != "POST":
            return JSONResponse(
                {"error": "Send a Resonate `execute` message by POST."}, 405, {"Allow": "POST"}
            )
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > LARGEST_MESSAGE:
                return JSONResponse({"error": "The body is too large for an `execute` message."}, 413)
        try:
            task_id, version = read_message(body)
            return JSONResponse({"status": await delivery().execute(task_id, version)})
        except BadInput as error:
            return JSONResponse({"error": str(error)}, 404 if isinstance(error, NotFound) else 400)
        except ResearchError as error:
            log.error("%s", error)
            return JSONResponse({"error": str(error)}, 503)

    return functions_framework.aio.http(handler)
