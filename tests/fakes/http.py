"""A real HTTP server on loopback, for stand-ins to answer through."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # names in lower case
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""  # bytes, text, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False


class StandIn:
    """Subclasses write `respond`. A test may set `intercept`, whose response wins unless it is None."""

    def __init__(self):
        self.requests = []
        self.intercept = lambda request: None

    def respond(self, request):
        raise NotImplementedError

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with suppress(ConnectionError):  # tests kill their clients
                    super().handle()

            def serve(self):
                url = urlsplit(self.path)
                length = int(self.headers.get("content-length", 0))
                if len(body := self.rfile.read(length)) < length:
                    raise ConnectionError
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
                stand_in.requests.append(request)
                self.reply(stand_in.intercept(request) or stand_in.respond(request))

            def reply(self, response):
                body, headers = response.body, {k.lower(): v for k, v in response.headers.items()}
                if not isinstance(body, bytes | str):
                    body, headers = json.dumps(body), {"content-type": "application/json"} | headers
                body = body.encode() if isinstance(body, str) else body
                self.send_response(response.status)
                for name, value in ({"content-length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

            def log_message(self, *args):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
