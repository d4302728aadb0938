"""What every format is read into, on its way to passages."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from research_fn.evidence.passages import LONGEST, passages_of
from research_fn.evidence.sentences import sentences
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, Passage

REFERENCES = re.compile(
    r"(?:[\dIVX]+\.? )?(?:(?:supplementary |methods )?references?(?: and notes| cited| list)?|bibliography"
    r"|(?:literature|works) cited|literatur(?:verzeichnis)?|références|referencias|参考文献):?",
    re.IGNORECASE,
)
CAPTION = re.compile(r"(?i:(fig(?:ure|\.)|table|algorithm|listing)) ?(?:[A-Z]?\.?\d+(?:\.\d+)?|[IVX]+)")
_LONGEST_LABEL = 250


class Block(NamedTuple):
    text: str
    section: str | None = None
    page: int | None = None
    apart: bool = False  # a caption, table or footnote, which shares no passage with the running text


def section_name(heading: str) -> str | None:
    name = " ".join(heading.split())
    if name.rstrip(".:").casefold() == ABSTRACT.casefold():
        return ABSTRACT
    # A paper must not pass its words off as a record's title or as the user's own notes.
    return f"Section: {name}" if name in (NOTES, TITLE) else name or None


def to_passages(paper_id: str, blocks: Iterable[Block]) -> list[Passage]:
    """Each section's running text, then what stands apart from it. Repeated text is kept once."""
    found: dict[str, Passage] = {}
    for (section, page), group in groupby(blocks, key=lambda block: (block.section, block.page)):
        members = list(group)
        running = [block.text for block in members if not block.apart]
        for paragraphs in (running, *([block.text] for block in members if block.apart)):
            for passage in passages_of(paper_id, paragraphs, section, page):
                if any(character.isalpha() for character in passage.text):
                    found.setdefault(passage.key, passage)
    return list(found.values())


def table_texts(caption: str, header: list[str], rows: list[list[str]]) -> Iterator[str]:
    """A table in parts that each repeat the caption's first sentence and the header."""
    label = sentences(caption)[0] if caption.strip() else ""
    if len(label) > _LONGEST_LABEL:
        label = label[:_LONGEST_LABEL].rpartition(" ")[0] + " …"
    head = [" | ".join(header)] if any(header) else []
    part: list[str] = []
    subheading: list[str] = []
    for cells in filter(any, rows):
        row = " | ".join(cells)
        if len(cells) == 1 < len(header):  # it spans the table, and holds for the rows below
            subheading = [row]
        if part and len(label) + len("; ".join([*head, *part, row])) >= LONGEST:
            yield f"{label} {'; '.join(head + (part[:-1] if part[-1:] == subheading else part))}"
            part = [] if [row] == subheading else [*subheading]
        part.append(row)
    if head or part:
        yield f"{label} {'; '.join(head + part)}"
