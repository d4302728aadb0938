"""The files that a `--library` path stands for."""

import os
from pathlib import Path

from research_fn.errors import BadInput

FORMATS = {
    ".bib": "bibtex", ".bibtex": "bibtex", ".biblatex": "bibtex", ".ris": "ris", ".csv": "csv", ".tsv": "csv",
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".pdf": "pdf",
}  # fmt: skip
ACCEPTED = "BibTeX (.bib), RIS (.ris), Zotero CSV (.csv), JSON Lines (.jsonl) or PDF"
MOST_FILES = 10_000
MOST_VISITED = 200_000


def format_of(name: str) -> str | None:
    return FORMATS.get("." + name.lower().removesuffix(".gz").rpartition(".")[2]) if "." in name else None


def stamps(root: Path) -> dict[str, str]:
    """Each file of the library, with a stamp that differs once the file may have changed."""
    try:
        if root.is_dir():
            return {str(path): _stamp(path) for path in _walk(root) if path.is_file()}
        if root.is_file():
            return {str(root): _stamp(root)}
        state = "is not a file or a folder" if root.exists() else "does not exist"
    except OSError as error:
        state = f"cannot be read ({error.strerror})"
    raise BadInput(f"The library {root} {state}; check the path given to --library.")


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _walk(root: Path) -> list[Path]:
    found: list[Path] = []
    visited = 0
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if format_of(name) and not name.startswith(".")]
        visited += len(folders) + len(names)
        if len(found) > MOST_FILES or visited > MOST_VISITED:
            raise BadInput(
                f"The folder {root} is over the limit of {MOST_FILES:,} library files, "
                f"or {MOST_VISITED:,} of any kind; name a smaller one."
            )
    return sorted(found)
