"""What every request must pass, and the headers that every response carries."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from research_fn.uploads import largest_upload
from research_fn.web.problems import problem
from research_fn.web.tokens import Lock

LARGEST_BODY = 1_000_000

_OPEN = ("/sign-in", "/sign-out", "/docs", "/openapi.json", "/report.css")  # they tell nothing about any run
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, lock: Lock, loopback: bool) -> None:
        self._app, self._lock, self._loopback = app, lock, loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, received = Request(scope), 0
        is_static = scope["path"].startswith("/static/")
        largest = LARGEST_BODY + (largest_upload() if scope["path"] == "/uploads" else 0)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, largest)
            return message

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers["cache-control"] = "no-cache" if is_static else "no-store"
            await send(message)

        try:
            self._check_host(request)
            _check_origin(request)
            if not (is_static or scope["path"] in _OPEN or self._lock.admits(request)):
                advice = "Send the header `Authorization: Bearer TOKEN` with the server's RESEARCH_API_TOKEN."
                raise HTTPException(401, advice, {"www-authenticate": "Bearer"})
            _check_size(int(request.headers.get("content-length", 0)), largest)
        except HTTPException as refusal:
            return await problem(request, refusal)(scope, receive, stamped)
        return await self._app(scope, counted, stamped)

    def _check_host(self, request: Request) -> None:
        """A website can point its own name at 127.0.0.1, and the browser then takes us for that site."""
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            if not self._loopback or name == "localhost" or ipaddress.ip_address(name).is_loopback:
                return
        raise HTTPException(
            403,
            "This server answers only to the Host localhost or 127.0.0.1. To reach it by another name, "
            "set RESEARCH_API_TOKEN and --host.",
        )


def _check_origin(request: Request) -> None:
    """Another site may link to a page, and do nothing else. Programs send neither header."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site == "same-origin":  # which holds also where a proxy has rewritten Host
        return
    foreign = origin is not None and origin.partition("://")[2] != request.headers.get("host")
    followed_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    if foreign or (site not in (None, "none") and not followed_link):
        raise HTTPException(403, "Requests from another website are refused; open the web app itself.")


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        limit = "1 MB" if largest == LARGEST_BODY else f"{largest >> 20} MB for an upload"
        raise HTTPException(413, f"The request is over the limit of {limit}; send less.")
