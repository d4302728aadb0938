"""What a reproduction works with: a paper's claims, its code and data, a script and what it measured."""

from typing import Literal

from research_fn.records.base import Record
from research_fn.records.claim import Verdict
from research_fn.records.paper import Passage

Limit = Literal["time", "memory", "disk", "output"]
Relation = Literal["equals", "at_least", "at_most"]
Tier = Literal["fast", "strong"]


class Hypothesis(Record):
    """A number that a paper reports and that an experiment could measure again."""

    id: str  # its key in the results file
    metric: str  # what to measure, on what, with which method
    claimed: str  # the number, with as many decimals as the quote gives it
    unit: str = ""
    relation: Relation = "equals"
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


class Bench(Record):
    """The sandbox that a script will run in, and its limits."""

    kind: Literal["bench"] = "bench"
    label: str = ""
    sandbox: str
    seconds: float
    memory_megabytes: int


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


class Attempt(Record):
    script: Script
    trial: Trial


class Reproduction(Record):
    """What a reproduction used and did, besides its memo."""

    verdict: Verdict = "not_tested"  # of the paper as a whole
    tier: Tier = "fast"
    model: str = ""
    repository: Repository | None = None
    code_notes: str = ""  # a model's reading of the repository
    samples: list[Sample] = []
    attempts: list[Attempt] = []  # only the last can have measured anything
    notion_url: str | None = None
