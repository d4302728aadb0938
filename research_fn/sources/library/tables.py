"""Records with named fields: the rows of a CSV file, as Zotero exports them, and JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from research_fn.sources.library.entry import Broken, Entry, given_first, without_markup

LINES_ABOVE_HEADER = 20
_RECORD = re.compile(r"[^\s,\[\]]")
_TITLES = ("title", "articletitle", "documenttitle")


def csv_entries(text: str) -> Iterator[Entry | Broken]:
    lines = io.StringIO(text).readlines()
    if not (header := _header(lines)):
        yield Broken(1, "no row of headings with a Title column was found")
        return
    position, delimiter, names = header
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    while position < len(lines):
        line = position + 1
        # A fresh reader for each row, so that an unclosed quote costs one row and not the rest.
        rest = map(lines.__getitem__, range(position, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
        except csv.Error:
            position += 1
            yield Broken(line, "a quote is missing or out of place")
            continue
        position += reader.line_num
        if any(cell.strip() for cell in cells[len(names) :]):
            yield Broken(line, f"it has {len(cells)} cells under {len(names)} headings")
        elif any(cell.strip() for cell in cells) and [_name(cell) for cell in cells] != names:
            # Spreadsheet exports put a quote before a cell that would otherwise be a formula.
            cells = [re.sub(r"^'(?=[=+@-])", "", cell) for cell in cells]
            entry = _entry(line, dict(reversed(list(zip(names, cells, strict=False)))))
            entry.title, entry.abstract = without_markup(entry.title), without_markup(entry.abstract)
            yield entry


def json_entries(text: str) -> Iterator[Entry | Broken]:
    """One object a line, or the same objects spread over lines or gathered in an array."""
    # As a number, the id 2004.04900 would lose its zeros.
    decoder = json.JSONDecoder(strict=False, parse_float=str)
    in_array = bool(re.match(r"\s*\[", text))
    line, counted, position = 1, 0, 0
    while start := _RECORD.search(text, position):
        position = start.start()
        line, counted = line + text.count("\n", counted, position), position
        try:
            if in_array:
                value, position = decoder.raw_decode(text, position)
            else:  # a broken record must not swallow the next
                value, length = decoder.raw_decode(text[position : _next_record(text, position)])
                position += length
        except (ValueError, RecursionError) as error:
            yield Broken(line, f"it is not valid JSON ({getattr(error, 'msg', 'too large or too deep')})")
            position = _next_record(text, position)
            continue
        if isinstance(value, dict):
            yield _entry(line, {_name(name): item for name, item in value.items()})
        else:
            yield Broken(line, "it is not a JSON object")


def _next_record(text: str, position: int) -> int:
    """Where the next line with the same indent opens an object."""
    before = text[max(0, position - 80) : position].rpartition("\n")[2]
    return text.find(f"\n{before if before.isspace() else ''}{{", position) + 1 or len(text)


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The number of lines up to and with the headings, the delimiter, and the headings."""
    candidates = []
    for number, line in enumerate(lines[:LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            if set(names := [_name(cell) for cell in cells]) & set(_TITLES):
                candidates.append((number, delimiter, names))
    return max(candidates, key=lambda header: len(header[2]), default=None)


def _name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _entry(line: int, fields: dict[str, Any]) -> Entry:
    def every(*names: str) -> list[str]:
        values = (fields.get(name) for name in names)
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        return [text for item in items if isinstance(item, str | int) and (text := str(item).strip())]

    def first(*names: str) -> str:
        return next(iter(every(*names)), "")

    pinned = re.search(r"(?i)citation key:\s*([^\s;]+)", first("extra"))
    own_key = first("citationkey") or (pinned[1] if pinned else "")
    return Entry(
        line,
        title=first(*_TITLES),
        authors=_people(fields.get("authors") or fields.get("author") or fields.get("editor")),
        abstract=first("abstract", "abstractnote", "summary"),
        notes=[without_markup(note) for note in every("notes", "note", "annote", "annotation")],
        venue=first("venue", "publicationtitle", "journal"),
        date=first("published", "date", "month"),
        year=first("year", "publicationyear"),
        month=first("month"),
        categories=every("categories", "category"),
        identifiers=every("arxivid", "id", "doi", "url"),
        remarks=[*every("comment", "comments", "extra"), *re.findall(r"arXiv: ?\S+", first("extra"))],
        key=own_key or first("id", "key"),
        citation_key=own_key,
        withdrawn=first("withdrawn").lower() in ("true", "yes", "1"),
    )


def _people(value: object) -> list[str]:
    if isinstance(value, list):
        return [name for item in value for name in _listed_person(item)]
    if not isinstance(value, str):
        return []
    names = value.split(";") if ";" in value else re.split(r"\s+and\s+", value)
    if ";" not in value and all(" " in part.strip() for name in names for part in name.split(",") if part):
        return [part for name in names for part in name.split(",")]  # "Ann Author, Bo Author and Cy Author"
    return [given_first(name) for name in names]


def _listed_person(item: object) -> list[str]:
    if isinstance(item, dict):
        item = item.get("name") or f"{item.get('given', '')} {item.get('family', '')}"
    return [given_first(item) if "," in item else item] if isinstance(item, str) else []
