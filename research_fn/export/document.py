"""A report as a tree of plain text. Formats are written from it, so no markup of a model's reaches them."""

import re
from dataclasses import dataclass, field
from typing import Literal

from research_fn.records.claim import Verdict

Tone = Literal["good", "unsure", "bad"]
TONES: dict[Verdict, Tone] = {
    "quoted": "good", "supported": "good", "unchecked": "unsure", "unsupported": "bad",
    "verified": "good", "partial": "unsure", "not_tested": "unsure", "failed": "bad",
}  # fmt: skip

# XML cannot hold most of these, and the direction overrides make text read as something else.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Span:
    """A stretch of a line. The text of a formula is its TeX, and that of a citation is as printed."""

    text: str
    kind: Literal["text", "code", "formula", "citation", "verdict"] = "text"
    bold: bool = False
    italic: bool = False
    struck: bool = False
    url: str | None = None  # always http or https
    claim: int | None = None  # the number of the claim that it is part of, from 1
    tone: Tone | None = None  # of that claim's verdict


@dataclass
class Heading:
    level: int
    spans: list[Span]


@dataclass
class Paragraph:
    spans: list[Span]
    role: Literal["body", "claim", "source"] = "body"
    anchor: int | None = None  # the claim whose evidence starts here


@dataclass
class Code:
    text: str
    language: str = ""


@dataclass
class Equation:
    tex: str


@dataclass
class Quote:
    blocks: list["Block"]


@dataclass
class Items:
    items: list[list["Block"]]
    start: int | None = None  # None for bullets


@dataclass
class Table:
    rows: list[list[list[Span]]]  # the first is the header
    right: list[bool] = field(default_factory=list)  # which columns align right

    def weights(self) -> list[float]:
        """Relative column widths on paper: room for the longest word, and more for more text."""
        columns = [[plain(cell) for cell in column] for column in zip(*self.rows, strict=True)]
        longest = [
            max((len(word) for cell in cells for word in cell.split()), default=1) for cells in columns
        ]
        usual = [sum(map(len, cells)) / len(cells) for cells in columns]
        return [3 + max(min(word, 18), 2.5 * size**0.5) for word, size in zip(longest, usual, strict=True)]

    @property
    def wide(self) -> bool:
        """Whether it needs a landscape page: an upright one holds about this many small characters."""
        return sum(self.weights()) > 105


@dataclass
class Rule:
    pass


type Block = Heading | Paragraph | Code | Equation | Quote | Items | Table | Rule


def plain(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def printable(text: str) -> str:
    """The text at the same length, so that positions in it still hold."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def web_address(url: str | None) -> str | None:
    """The address if a document may link to it."""
    return url if url and re.fullmatch(r"(?i)https?://[^\s/?#]\S*", printable(url)) else None
