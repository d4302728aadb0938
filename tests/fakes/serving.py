"""The web app on loopback, in a thread of this process or as a process of its own."""

import asyncio
import json
import threading
from contextlib import contextmanager

import httpx

from research_fn.settings import Settings
from research_fn.web.server import Server, address_of, listen
from tests.fakes.processes import COMMAND, Process, free_port, until


class Api(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60, verify=False, trust_env=False)  # plain HTTP needs no roots
        self.url = url

    def start(self, topic="graph neural networks", **body):
        """Start a run, and return it once it has ended or needs a person."""
        return self.wait(self.post("/runs", json={"topic": topic, **body}))

    def answer(self, run, action, **details):
        return self.wait(self.post(f"/runs/{run['id']}/answer", json={"action": action, **details}))

    def wait(self, response):
        assert response.is_success, response.text
        return self.get(f"/runs/{response.json()['id']}/wait", params={"timeout": 50}).json()

    def upload(self, name, content):
        return self.post("/uploads", files={"file": (name, content)})

    @contextmanager
    def events(self, id):
        with self.stream("GET", f"/runs/{id}/events") as stream:
            assert stream.headers["content-type"].startswith("text/event-stream")
            yield (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))


@contextmanager
def web_app(**settings):
    """It takes the environment as it is when it starts."""
    settings = Settings.load(**settings)
    with listen("127.0.0.1", 0, settings) as listener, Api(address_of(listener)) as api:
        server = Server(settings, listener)
        thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])], daemon=True)
        thread.start()
        try:
            until(lambda: server.started or not thread.is_alive())
            yield api
        finally:
            server.should_exit = True
            thread.join()


def web_process(env=None):
    port = free_port()
    return Process([*COMMAND, "serve", "--port", port], port, env)
