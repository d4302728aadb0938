"""The product's real processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "research_fn"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60):
    """Wait for a condition, and return its value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.02)
    return value


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Process:
    """A command that can be killed and started again. With a port, `start` waits until it listens."""

    def __init__(self, command, port=None, env=None):
        self.command, self.port, self.env = [str(word) for word in command], port, env or {}
        self.url = f"http://127.0.0.1:{port}"
        self._process = None

    def start(self):
        self._streams = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        self._process = subprocess.Popen(
            self.command, env=os.environ | self.env, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=self._streams[0], stderr=self._streams[1],
        )  # fmt: skip
        if self.port:
            until(self._listens)
        return self

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def output(self):
        return [os.pread(s.fileno(), 2**26, 0).decode(errors="replace") for s in self._streams]

    def wait(self, seconds=100):
        return Result(self._process.wait(seconds), *self.output)

    def kill(self, how=signal.SIGKILL):
        """Signal the whole group, since a web server forks its workers."""
        if self.running:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, how)
        return self.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def _listens(self):
        assert self.running, "\n".join(self.output)
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def command_line(*words, env=None):
    return Process([*COMMAND, *words], env=env)


def cloud_function(env=None):
    """functions-framework serving main.py, as Cloud Functions starts it."""
    port = free_port()
    serve = ["--source", CHECKOUT / "main.py", "--target", "handler", "--host", "127.0.0.1", "--port", port]
    return Process([sys.executable, "-m", "functions_framework", *serve], port, env)
