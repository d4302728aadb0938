"""Failures that a person can act on. Each message says what happened and what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ResearchError(Exception):
    """Something failed that the input did not cause. The command line exits with 1."""


class BadInput(ResearchError):
    """A request, file or setting cannot be used. The command line exits with 2."""


class NotFound(BadInput):
    """No run or paper has that id."""


class Conflict(BadInput):
    """The request does not fit the state that the run is in."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into an install hint."""
    try:
        yield
    except ImportError as error:
        hint = f"{purpose} needs the `{extra}` extra: in the checkout, run pip install '.[{extra}]'."
        raise ResearchError(hint) from error


def explain(error: "ValidationError", *within: str) -> str:
    """The first of pydantic's complaints as one sentence, without the value, which may be a secret."""
    first = error.errors()[0]
    if first["type"] == "value_error":
        return first["msg"].removeprefix("Value error, ")
    field = ".".join(str(part) for part in (*within, *first["loc"]))
    complaint = first["msg"][0].lower() + first["msg"][1:]
    return f"Bad value for {field}: {complaint}." if field else f"Bad value: {complaint}."
