"""RIS, read line by line so that a broken record can be named by its line."""

import re
from collections.abc import Iterator

from research_fn.sources.library.entry import Broken, Entry, given_first, without_markup

_TAGGED = re.compile(r"\s*([A-Z][A-Z0-9])\s{1,3}[-–—](?:\s+(.*))?|\s*([A-Za-z][A-Za-z0-9])  -(?: (.*))?")
# Databases put their own bookkeeping among the notes, where it would be quoted as the reader's.
_BOOKKEEPING = re.compile(
    r"(?:Date \w+|Last updated|SuppNotes|Copyright|Document feature|CODEN|SubjectsTermNotLitGenreText) - "
    r"|(?:Export Date|Cited By|Times Cited|Correspondence Address|Funding details)\b ?:"
)


def entries(text: str) -> Iterator[Entry | Broken]:
    start, last = 0, ""
    tags: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (match := _TAGGED.fullmatch(line.rstrip())):
            if tags and line.strip():
                tags[last][-1] += f"\n{line.strip()}"
            continue
        last, value = (match[1] or match[3]).upper(), match[2] or match[4] or ""
        if last in ("TY", "ER") and tags:
            yield _entry(start, tags)
            tags = {}
        if last != "ER":
            start = start if tags else number
            tags.setdefault(last, []).append(value)
    if tags:
        yield Broken(start, "the file ends before its ER line, so it may be cut short")


def _entry(line: int, tags: dict[str, list[str]]) -> Entry:
    def every(*names: str) -> list[str]:
        return [value for name in names for value in tags.get(name, []) if value]

    def first(*names: str) -> str:
        return next(iter(every(*names)), "")

    return Entry(
        line,
        title=without_markup(first("TI", "T1", "CT", "BT")),
        authors=[given_first(name) for name in every("AU") or every("A1") or every("ED", "A2")],
        abstract=without_markup(" ".join(every("AB") or every("N2"))),
        notes=[without_markup(note) for note in every("N1", "RN") if not _BOOKKEEPING.match(note)],
        venue=first("JF", "T2", "JO", "JA", "J2"),
        date=first("DA", "Y1", "PY"),
        year=first("PY", "Y1"),
        identifiers=[name for names in every("DO", "UR") for name in re.split(r";\s+|\n", names)],
        remarks=every("N1", "AN", "M1"),
        key=first("ID"),
        citation_key=first("ID"),
    )
