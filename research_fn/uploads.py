"""Files that were sent to the web app. They stay in RESEARCH_HOME for as long as a run names them."""

import hashlib
import json
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from research_fn.durable.promise import Promise
from research_fn.errors import BadInput, ResearchError
from research_fn.records.base import Record
from research_fn.sources.library.files import format_of
from research_fn.sources.library.index import Index

ID = re.compile(r"upload-[0-9a-f]{32}")
UNUSED_SECONDS = 24 * 3600  # how long an upload waits for its first run


class TooLarge(BadInput):
    """A request or file is over its limit."""


class Upload(Record):
    id: str  # stands for the file in `libraries`, or as the topic of a reproduction
    name: str
    notes: list[str] = []  # the entries or pages that were skipped


class Uploads:
    """Every method blocks."""

    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / "uploads"

    def add(self, name: str, content: BinaryIO) -> Upload:
        """Store and index a library file. The same file under the same name has the same id."""
        name = _plain(name)
        try:
            path = self._store(name, content)
        except OSError as error:
            raise ResearchError(
                f"Cannot write to {self._folder}: {error.strerror}. Check RESEARCH_HOME and its free space."
            ) from error
        try:
            return Upload(id=path.parent.name, name=name, notes=Index(self._home, str(path)).notes())
        except BadInput as error:
            self.remove([path.parent.name])
            shown = re.sub(rf"^.*?{path.parent.name}[/\\]", "", str(error))
            raise BadInput(shown) from None

    def path(self, id: str) -> Path:
        if not ID.fullmatch(id):
            raise BadInput(
                "A library must be the id of an upload, and cannot name a file on the server; "
                "send the file to POST /uploads first."
            )
        if not (path := next(self._folder.glob(f"{id}/*"), None)):
            raise BadInput(f"There is no upload {id}; send the file to POST /uploads again.")
        return path

    def remove(self, ids: Iterable[str]) -> None:
        for id in ids:
            with suppress(BadInput, OSError):
                Index(self._home, str(self.path(id))).remove()
            shutil.rmtree(self._folder / id, ignore_errors=True)

    def old(self) -> set[str]:
        """Those that have had their time to be used, and drafts that a crash left behind."""
        found = set()
        for folder in self._folder.glob("*"):
            with suppress(OSError):
                if folder.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    found.add(folder.name)
        return found

    def _store(self, name: str, content: BinaryIO) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        digest, largest = hashlib.sha256(f"{name}\n".encode()), largest_upload(name)
        with TemporaryDirectory(dir=self._folder, prefix="draft-") as draft:
            with Path(draft, name).open("wb") as file:
                while chunk := content.read(2**20):
                    digest.update(chunk)
                    file.write(chunk)
                    if file.tell() > largest:
                        raise TooLarge(f"{name} is over the limit of {largest >> 20} MB; use a smaller file.")
            folder = self._folder / f"upload-{digest.hexdigest()[:32]}"
            folder.mkdir(exist_ok=True)
            folder.touch()
            if not (folder / name).exists():
                Path(draft, name).replace(folder / name)
        return folder / name


def largest_upload(name: str = "") -> int:
    from research_fn.sources.fulltext import LARGEST_FILE
    from research_fn.sources.library.reading import LARGEST_BIBLIOGRAPHY

    return LARGEST_FILE if format_of(name) == "pdf" else LARGEST_BIBLIOGRAPHY


def used_by(roots: Iterable[Promise]) -> set[str]:
    return {id for root in roots for id in ID.findall(json.dumps(root.param))}


def _plain(name: str) -> str:
    """A name that any file system takes, and that keeps its extension."""
    last = re.split(r"[/\\]", name)[-1]
    return " ".join(re.sub(r"[^\w.,()+-]", " ", last)[-60:].split()).strip(". ") or "library"
