"""What a reproduction works with: a paper's claims, its code and data, a script and what it measured."""

from typing import Literal

from research_fn.records.base import Record
from research_fn.records.paper import Passage

Limit = Literal["time", "memory", "disk", "output"]


class Hypothesis(Record):
    """A number that a paper reports and that an experiment could measure again."""

    id: str  # its key in the results file
    metric: str  # what to measure, on what, with which method
    claimed: str  # the number, spelled as in the quote
    unit: str = ""
    relation: Literal["equals", "at_least", "at_most"] = "equals"
    quote: str
    passage: Passage


class Excerpt(Record):
    path: str
    text: str


class Repository(Record):
    url: str
    commit: str
    file_count: int
    files: list[str]  # those that matter most, first
    excerpts: list[Excerpt] = []


class Sample(Record):
    """Some rows of a Hub data set, one JSON Lines file a split."""

    dataset: str
    config: str
    rows: dict[str, int]  # by split
    total_rows: dict[str, int]
    size: int  # bytes
    most_bytes: int  # the cap it was taken under, so that another machine takes the same rows
    first_row: str = ""

    @property
    def folder(self) -> str:
        return self.dataset.replace("/", "--")


class Script(Record):
    code: str
    packages: list[str] = []
    scaled_down: str = ""  # how it differs from the paper's experiment, in its author's words


class Trial(Record):
    """One attempt at running a script."""

    kind: Literal["trial"] = "trial"
    label: str = ""
    sandbox: str = ""  # empty if the script never started
    problem: str = ""  # why it measured nothing
    repairable: bool = True  # False when another script would fare no better
    limit: Limit | None = None  # the one that stopped it
    seconds: float = 0
    log: str = ""
    measurements: dict[str, float] = {}


class Reproduction(Record):
    """What a reproduction used and did, besides its memo."""
