"""A statement, its verdict and its evidence."""

from typing import Literal

from research_fn.records.base import Record

Verdict = Literal[
    "quoted", "supported", "unsupported", "unchecked",  # of a sentence in a report
    "verified", "partial", "failed", "not_tested",  # of a paper's claim under reproduction
]  # fmt: skip


class Evidence(Record):
    paper_id: str
    quote: str  # the part of the passage that bears on the claim, to the letter
    section: str | None = None
    page: int | None = None
    key: str = ""
    passage: str = ""  # all that the writer and the judge were shown


class Claim(Record):
    text: str
    verdict: Verdict
    evidence: list[Evidence] = []
    reason: str = ""  # why it is not supported, or was not checked
    span: tuple[int, int] | None = None  # where it stands in the summary, with its citation marks
    # Under reproduction: the paper's number and the experiment's, in the same unit.
    claimed: float | None = None
    measured: float | None = None
    unit: str = ""
