"""A stand-in for the Resonate server: the SDK's state machine behind HTTP, with pushes and polling."""

import asyncio
import json
import shutil
import threading
from contextlib import suppress

import aiohttp
from aiohttp import web
from resonate.connections.local import ServerState, unwrap_request_envelope, wrap_response_envelope
from resonate.error import ServerError

from research_fn.durable.promise import now_ms
from tests.fakes.processes import Process, free_port

RETRY_MS = 1000  # until a task that nobody took is delivered again


def resonate_server(folder):
    """The official server when `resonate` is on PATH, and otherwise the stand-in."""
    if not shutil.which("resonate"):
        return FakeResonate()
    port = free_port()
    flags = {
        "server-bind": "127.0.0.1", "server-port": port, "server-url": f"http://127.0.0.1:{port}",
        "storage-sqlite-path": folder / "resonate.db", "observability-metrics-port": 0,
        "tasks-retry-timeout": RETRY_MS, "timeouts-poll-interval": 100, "messages-poll-interval": 10,
    }  # fmt: skip
    # The server reads RESONATE_* variables too, and ours are not meant for it.
    clean = ["env", "-i", shutil.which("resonate"), "serve"]
    return Process([*clean, *(word for name, value in flags.items() for word in (f"--{name}", value))], port)


class _State(ServerState):
    def set_t_timeout(self, task_id, kind, at):
        super().set_t_timeout(task_id, kind, at if kind else min(at, now_ms() + RETRY_MS))


class FakeResonate:
    """`kill` drops every connection and keeps the promises, as a server with a database would."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._state = _State()
        self._thread = None

    def start(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(10), "the stand-in for Resonate did not start"
        return self

    def kill(self):
        if thread := self._thread:
            self._thread = None
            self._stop()
            thread.join()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    async def _serve(self, ready):
        stopped, loop = asyncio.Event(), asyncio.get_running_loop()
        self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
        self._pollers, self._pushes = {}, set()
        app = web.Application(client_max_size=2 * 2**20)
        app.add_routes([web.post("/", self._request), web.get("/poll/{group}/{pid}", self._poll)])
        runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port).start()
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as self._client:
            ready.set()
            while not stopped.is_set():
                self._state.tick(now_ms())
                self._deliver()
                await asyncio.sleep(0.05)
            await runner.cleanup()
            for push in self._pushes:
                push.cancel()

    async def _request(self, http):
        request = unwrap_request_envelope(await http.json())
        if request["kind"] == "promise.search":
            promises = self._state.promises.values()
            found = [p.to_record() for p in promises if request["tags"].items() <= p.tags.items()]
            head = {"corrId": request["corrId"], "status": 200}
            return web.json_response({"kind": request["kind"], "head": head, "data": {"promises": found}})
        try:
            reply = self._state.apply(now_ms(), request)
        except ServerError as error:
            reply = request | {"status": error.code, "error": error.message}
        self._deliver()
        return web.json_response(wrap_response_envelope(reply))

    async def _poll(self, http):
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(http)
        messages, group = asyncio.Queue(), self._pollers.setdefault(http.match_info["group"], [])
        group.append(messages)
        try:
            while True:
                await stream.write(f"data: {json.dumps(await messages.get())}\n\n".encode())
        finally:
            group.remove(messages)

    def _deliver(self):
        while self._state.outgoing:
            outgoing = self._state.outgoing.pop(0)
            if outgoing.address.startswith("http"):
                self._pushes.add(push := asyncio.create_task(self._push(outgoing)))
                push.add_done_callback(self._pushes.discard)
            elif group := self._pollers.get(outgoing.address.partition("@")[2]):
                group.append(group.pop(0))
                group[0].put_nowait(outgoing.message)

    async def _push(self, outgoing):
        with suppress(aiohttp.ClientError):
            async with self._client.post(outgoing.address, json=outgoing.message):
                pass
