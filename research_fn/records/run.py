"""A run as people and programs see it."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from research_fn.records.base import Record
from research_fn.records.budget import Budget, Usage
from research_fn.records.claim import Claim
from research_fn.records.coverage import Coverage
from research_fn.records.paper import Paper, Passage
from research_fn.records.reproduction import Reproduction
from research_fn.records.survey import Survey

Kind = Literal["research", "survey", "reproduce"]
Status = Literal["running", "waiting", "paused", "complete", "partial", "failed", "cancelled"]

ENDED: frozenset[Status] = frozenset({"complete", "partial", "failed", "cancelled"})


class Checkpoint(Record):
    """A decision that a run waits for. Further fields hold what the person decides on."""

    model_config = ConfigDict(extra="allow")

    name: str
    actions: list[str]
    id: str | None = None  # differs each time a run comes to a checkpoint


class Branch(Record):
    """A run or child run in the live tree."""

    id: str
    topic: str
    state: Literal["running", "waiting", "done", "failed"]
    searches: int = 0
    papers: int = 0
    activity: list[str] = []  # a line for each finished step
    usage: Usage = Usage()  # with all that is below it
    branches: list["Branch"] = []


def _absent(value: Any) -> bool:
    return not value


class Run(Record):
    id: str
    kind: Kind = "research"
    topic: str
    status: Status
    summary: str = ""  # the report as Markdown; citation [n] is references[n - 1]
    claims: list[Claim] = []
    references: list[Paper] = []
    coverage: Coverage = Coverage()
    usage: Usage = Usage()
    checkpoint: Checkpoint | None = None
    reason: str | None = None  # why it is paused or failed, and what to do
    uncited_sentences: int = 0
    created: str | None = None  # ISO 8601, UTC
    budget: Budget | None = Field(default=None, exclude_if=_absent)
    progress: Branch | None = Field(default=None, exclude_if=_absent)
    survey: Survey | None = Field(default=None, exclude_if=_absent)
    reproduction: Reproduction | None = Field(default=None, exclude_if=_absent)
    # A child run cites by key, and hands its parent the passages behind those keys.
    passages: list[Passage] = Field(default=[], exclude_if=_absent)


class Listing(Record):
    runs: list[Run]
    total: int  # of all runs, when these are one page
    problems: list[str] = []  # stored runs that could not be read
