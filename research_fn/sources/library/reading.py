"""From one file of a library to its papers."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from research_fn.errors import BadInput
from research_fn.records.paper import FullText, Paper
from research_fn.sources.library import ris, tables
from research_fn.sources.library.entry import Broken, Entry
from research_fn.sources.library.files import ACCEPTED, format_of
from research_fn.sources.screening import screened

LARGEST_BIBLIOGRAPHY = 200 * 2**20
MOST_NAMED = 10  # skipped entries of one file

_SIGNS = {"bibtex": r"^\s*@\w+\s*[{(]", "ris": r"^TY\s+- ", "json": r"\A\s*[\[{]", "csv": r"(?i:\btitle\b)"}
_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def load(path: Path) -> bytes:
    """The file's bytes, unpacked if it is gzipped."""
    largest = LARGEST_BIBLIOGRAPHY
    if format_of(path.name) == "pdf":
        from research_fn.sources.fulltext import LARGEST_FILE as largest
    too_large = BadInput(f"{path} is over the limit of {largest / 2**20:.0f} MB; split it or leave it out.")
    try:
        if path.stat().st_size > largest:
            raise too_large
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(largest + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise BadInput(f"{path} is a damaged or incomplete gzip file; fetch or pack it again.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}); check its permissions.") from None
    if len(data) > largest:
        raise too_large
    return data


def read(path: Path, data: bytes, notes: list[str]) -> Iterator[Paper | FullText]:
    """The file's papers. What was skipped is added to `notes`; a file with no paper is `BadInput`."""
    if data.startswith(b"%PDF-") or format_of(path.name) == "pdf":
        yield _pdf(path, data, notes)
        return
    skipped: list[Broken] = []
    count = 0
    for entry in _entries(path, _decode(path, data, notes)):
        paper = entry.paper() if isinstance(entry, Entry) else entry
        if isinstance(paper, Broken):
            skipped.append(paper)
        else:
            count += 1
            yield paper
    skipped.sort(key=lambda entry: entry.line)
    if not count:
        why = f"at line {skipped[0].line}, {skipped[0].cause}" if skipped else "it has no entries"
        raise BadInput(f"{path} holds no usable paper: {why}. A library is {ACCEPTED}.")
    notes += [
        f"Skipped the entry at {path.name}, line {bad.line}: {bad.cause}." for bad in skipped[:MOST_NAMED]
    ]
    if len(skipped) > MOST_NAMED:
        notes.append(f"Skipped {len(skipped) - MOST_NAMED:,} more entries in {path.name}.")


def _pdf(path: Path, data: bytes, notes: list[str]) -> FullText:
    from research_fn.sources.fulltext import parse_pdf

    name = path.stem.encode(errors="replace").decode()
    try:
        text = parse_pdf(data, None, fallback_id="-".join(name.split()))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    notes += [f"{path.name}: {problem}" for problem in text.problems]
    return text.but(paper=screened(text.paper).but(in_library=True))


def _decode(path: Path, data: bytes, notes: list[str]) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8-sig", "surrogateescape")
    if "\0" in text[:1000]:
        raise BadInput(f"{path} is not a text file in UTF-8. A library is {ACCEPTED}.")
    # Byte by byte, since a bibliography pasted together from several others may mix encodings.
    if stray := re.search("[\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        notes.append(f"{path.name}, line {line}, is not UTF-8 and was read as Windows-1252.")
        text = text.translate(_WINDOWS)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")


def _entries(path: Path, text: str) -> Iterator[Entry | Broken]:
    # Databases hand out every format as .txt.
    likely = (name for name, sign in _SIGNS.items() if re.search(sign, text[:10_000], re.MULTILINE))
    match format_of(path.name) or next(likely, None):
        case "bibtex":
            from research_fn.sources.library import bibtex

            return bibtex.entries(text)
        case "ris":
            return ris.entries(text)
        case "json":
            return tables.json_entries(text)
        case "csv":
            return tables.csv_entries(text)
    raise BadInput(f"{path} is in no format that a library can have: {ACCEPTED}.")
