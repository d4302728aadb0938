"""Listens on a port, and serves the app until a signal comes."""

import asyncio
import ipaddress
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import python_multipart  # noqa: F401 (FastAPI would report its absence with a RuntimeError)
import uvicorn

from research_fn.errors import BadInput, ResearchError
from research_fn.runs import Runs
from research_fn.settings import Settings
from research_fn.web.app import create_app

_THREADS = 64  # so that a look at a run never queues behind PDFs that are being read or typeset
_GRACE_SECONDS = 3


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    """Before anything else, so that a server that cannot start resumes no run."""
    try:
        found = socket.getaddrinfo(host, port, proto=socket.IPPROTO_TCP, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise BadInput(f"`{host}` is not an address; give --host one such as 127.0.0.1.") from None
    family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if not ipaddress.ip_address(address[0]).is_loopback and not settings.api_token:
        raise BadInput(
            f"On {host}, other machines could start and read runs; set RESEARCH_API_TOKEN to a long "
            "random secret, or leave out --host."
        )
    listener = socket.socket(family, kind, protocol)  # asyncio sets TCP_NODELAY only if it sees the protocol
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        raise ResearchError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from error
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        loopback = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
        self._app = create_app(Runs(settings), loopback=loopback)
        super().__init__(
            uvicorn.Config(
                self._app, lifespan="on", ws="none", log_config=None, access_log=False, server_header=False,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )  # fmt: skip

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for every response to end before it tells the app, and a stream never would.
        self._app.state.feeds.close()
        await super().shutdown(sockets)


async def run_server(settings: Settings, listener: socket.socket) -> None:
    _allow_more_files()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    await Server(settings, listener).serve([listener])


def _allow_more_files() -> None:
    """An executing run holds about ten descriptors, and a shell allows as few as 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10240 if hard == resource.RLIM_INFINITY else hard  # macOS refuses more
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
