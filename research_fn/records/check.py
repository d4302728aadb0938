from typing import Literal

from research_fn.records.base import Record


class Check(Record):
    """One line of `research-fn doctor`."""

    name: str
    state: Literal["ok", "warning", "failed", "skipped"]
    detail: str
