"""Every failure as a status and a sentence: JSON for a program, a page for a person."""

import json

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from research_fn.errors import BadInput, Conflict, NotFound, ResearchError, explain
from research_fn.uploads import TooLarge
from research_fn.web.rendering import page

# The first that fits. The last is a store, server or extra that the request depends on.
_STATUSES = {NotFound: 404, Conflict: 409, TooLarge: 413, BadInput: 422, ResearchError: 424}
_NOT_JSON = "The body must be a JSON object, sent with the header `Content-Type: application/json`."


class Problem(BaseModel):
    """What went wrong, and what to do."""

    detail: str


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return problem(request, error)

    for kind in (ResearchError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, handle)


def problem(request: Request, error: Exception) -> Response:
    status, detail = _explained(error)
    detail = request.app.state.runs.settings.redact(detail).encode(errors="replace").decode()
    if "text/html" not in request.headers.get("accept", ""):
        response = Response(json.dumps({"detail": detail}), status, media_type="application/json")
    elif status == 401:
        wanted = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
        response = page(request, "sign_in", status, next=wanted)
    else:
        response = page(request, "problem", status, detail=detail)
    response.headers.update(error.headers or {} if isinstance(error, HTTPException) else {})
    return response


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404):
            return 404, "Nothing is at this address; /docs lists the routes."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            if first["type"] == "json_invalid" or tuple(first["loc"]) == ("body",):
                return 422, _NOT_JSON
            unplaced = RequestValidationError([first | {"loc": first["loc"][1:]}])
            return 422, explain(unplaced)  # type: ignore[arg-type]
        case ResearchError():
            return next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)
    return 500, f"Unexpected {type(error).__name__}. This is a bug in research-fn; the server's log has more."
