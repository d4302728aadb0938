"""What every command shares: its settings, its event loop and its two streams."""

import os
import re
import sys
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import BaseModel

    from research_fn.settings import Settings


class Invocation:
    verbose = False
    redact: Callable[[str], str] = str
    if_interrupted = ""  # what to tell someone who presses Ctrl-C


def load_settings(*, service: bool = False) -> "Settings":
    from research_fn import logs
    from research_fn.settings import Settings

    settings = Settings.load()
    Invocation.redact = settings.redact
    logs.configure(settings, service=service, verbose=Invocation.verbose)
    return settings


def asynchronous[**P](command: Callable[P, Coroutine[Any, Any, int | None]]) -> Callable[P, int | None]:
    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> int | None:
        import asyncio

        with asyncio.Runner() as runner:
            try:
                return runner.run(command(*args, **kwargs))
            except KeyboardInterrupt:
                tell(f"\nInterrupted. {Invocation.if_interrupted}".rstrip())
                os._exit(130)  # everything is stored, and a download's thread could take long to join

    return run


def printable(text: str) -> str:
    """Text from papers and models must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def tell(line: str) -> None:
    """Progress goes to stderr."""
    print(printable(line), file=sys.stderr, flush=True)


def result(text: str) -> None:
    """Results go to stdout."""
    print(printable(text).rstrip("\n"), flush=True)


def result_json(record: "BaseModel") -> None:
    print(record.model_dump_json(indent=2), flush=True)
