"""Papers, and the passages that a report can cite."""

import hashlib
from typing import Literal, Self

from research_fn.records.base import Record

ReadAs = Literal["html", "pdf", "abstract"]

# Sections of passages that come from a paper's record and not from its full text.
ABSTRACT = "Abstract"
TITLE = "Title"
NOTES = "Library notes"  # the words of the library's owner, never shown as the paper's

KEY_LENGTH = 8


class Paper(Record):
    id: str  # an arXiv id without version, else a DOI or library key
    title: str
    authors: list[str] = []  # given names first
    more_authors: bool = False  # than are listed
    year: int | None = None
    url: str | None = None
    withdrawn: bool = False
    abstract: str = ""
    notes: str = ""
    arxiv_id: str | None = None
    doi: str | None = None
    venue: str | None = None
    categories: list[str] = []
    published: str | None = None  # as much of YYYY-MM-DD as is known
    citation_key: str | None = None  # the user's own, from their library
    in_library: bool | None = None  # None when the run has no library


class Passage(Record):
    key: str
    paper_id: str
    text: str
    section: str | None = None
    page: int | None = None

    @classmethod
    def of(cls, paper_id: str, text: str, section: str | None = None, page: int | None = None) -> Self:
        """Make a one-line passage, whose key is the same in every branch that finds it."""
        text = " ".join(text.split())
        key = hashlib.sha256(f"{paper_id}\n{text}".encode()).hexdigest()[:KEY_LENGTH]
        return cls(key=key, paper_id=paper_id, text=text, section=section, page=page)


class FullText(Record):
    """All that could be read of a paper. Too large for a promise: steps return a few of its passages."""

    paper: Paper
    read_as: ReadAs
    passages: list[Passage]
    bibliography: list[str] = []  # the entries of the paper's own reference list
    problems: list[str] = []
