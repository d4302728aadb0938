"""What was searched and read, what it gave, and what failed."""

from typing import Literal

from research_fn.records.base import Record
from research_fn.records.paper import Paper, Passage, ReadAs

# Keeps the result of a very large tree under the size limit of a promise.
MOST_LISTED = 400


class Search(Record):
    """A query that a source answered. One that it did not answer is a problem, never zero hits."""

    source: str  # arxiv, semantic_scholar or library
    query: str
    hits: int


class Reading(Record):
    paper_id: str
    read_as: ReadAs


class Coverage(Record):
    searches: list[Search] = []
    readings: list[Reading] = []
    problems: list[str] = []  # any of these makes a run partial
    notes: list[str] = []  # worth knowing, but nothing is missing
    unlisted_searches: int = 0

    def __add__(self, other: "Coverage") -> "Coverage":
        searches = list(dict.fromkeys(self.searches + other.searches))
        return Coverage(
            searches=searches[:MOST_LISTED],
            readings=list(dict.fromkeys(self.readings + other.readings))[:MOST_LISTED],
            problems=list(dict.fromkeys(self.problems + other.problems))[:MOST_LISTED],
            notes=list(dict.fromkeys(self.notes + other.notes))[:MOST_LISTED],
            unlisted_searches=self.unlisted_searches + other.unlisted_searches + len(searches[MOST_LISTED:]),
        )


class Found(Record):
    """The result of one search or reading: papers, best first, and the passages they offer."""

    kind: Literal["found"] = "found"
    label: str = ""
    papers: list[Paper] = []
    passages: list[Passage] = []
    coverage: Coverage = Coverage()
