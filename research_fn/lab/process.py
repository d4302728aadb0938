"""Run a program of the host, such as git or bwrap, for a bounded time and with bounded output."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from research_fn.errors import ResearchError

MOST_OUTPUT = 16 * 2**20
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "SSL_CERT_", "REQUESTS_CA_BUNDLE")


class Overran(ResearchError):
    """A program was stopped for its time or its output."""


@dataclass(frozen=True)
class Exit:
    code: int
    out: bytes
    err: bytes

    @property
    def complaint(self) -> str:
        """The end of its error output, on one line."""
        return " ".join(self.err.decode(errors="replace").split())[-400:] or f"exit code {self.code}"


def environment(*prefixes: str) -> dict[str, str]:
    """The variables that a program needs to reach the network, those with the prefixes, and no keys."""
    wanted = (*_NETWORK, *prefixes)
    return {k: v for k, v in os.environ.items() if k == "PATH" or k.upper().startswith(wanted)}


async def execute(
    command: Sequence[str | Path],
    *,
    seconds: float,
    env: Mapping[str, str],
    cwd: Path | None = None,
    send: bytes = b"",
) -> Exit:
    """Its input stays open until it ends, so it can tell when this process is gone."""
    name, pipe = Path(command[0]).name, asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd, start_new_session=True
        )
    except OSError as error:
        raise ResearchError(f"`{name}` could not be started ({error.strerror}); is it installed?") from None
    assert process.stdin and process.stdout and process.stderr

    def stop() -> None:
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    async def collect(stream: asyncio.StreamReader) -> bytes:
        data = bytearray()
        while chunk := await stream.read(2**16):
            if len(data) > MOST_OUTPUT:
                stop()
            else:
                data += chunk
        return bytes(data)

    try:
        process.stdin.write(send)
        async with asyncio.timeout(seconds):
            out, err = await asyncio.gather(collect(process.stdout), collect(process.stderr))
            code = await process.wait()
    except TimeoutError:
        raise Overran(f"`{name}` did not finish in {seconds:g} s.") from None
    finally:
        stop()
        process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 5)
    if max(len(out), len(err)) > MOST_OUTPUT:
        raise Overran(f"`{name}` printed more than {MOST_OUTPUT // 2**20} MB.")
    return Exit(code, out, err)
