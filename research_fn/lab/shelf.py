"""The lab's folders: scratch space that goes after use, and a cache whose entries last a week."""

import asyncio
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from research_fn.errors import ResearchError

KEEP_SECONDS = 7 * 86400


class Shelf:
    def __init__(self, home: Path) -> None:
        self._scratch, self._cache = home / "lab" / "scratch", home / "lab" / "cache"

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        """An empty folder. Its lock tells a later sweep whether its process is still alive."""
        await asyncio.to_thread(self.sweep)
        folder = self._scratch / uuid.uuid4().hex
        try:
            with FileLock(folder.with_suffix(".lock")):
                folder.mkdir()
                yield folder
        finally:
            await asyncio.to_thread(_discard, folder)

    async def cached(self, key: str, fill: Callable[[Path], Awaitable[None]]) -> Path:
        """The folder kept under a key. `fill` makes it if need be; half of one is never kept."""
        await asyncio.to_thread(self.sweep)
        entry = self._cache / hashlib.sha256(key.encode()).hexdigest()[:24]
        if not entry.is_dir():
            async with self.scratch() as folder:
                await fill(folder)
                await asyncio.to_thread(make_readable, folder)
                self._cache.mkdir(exist_ok=True)
                try:
                    folder.rename(entry)
                except OSError:
                    if not entry.is_dir():  # else another process was quicker
                        raise
        return entry

    def sweep(self) -> None:
        """Delete what a killed process left behind, and cache entries that are a week old."""
        self._scratch.mkdir(parents=True, exist_ok=True)
        for folder in self._scratch.glob("*/"):
            with suppress(Timeout), FileLock(folder.with_suffix(".lock"), blocking=False):
                _discard(folder)
        for entry in self._cache.glob("*/"):
            with suppress(FileNotFoundError):
                if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
                    shutil.rmtree(entry.rename(self._scratch / uuid.uuid4().hex), ignore_errors=True)


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def _entries(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in folder.walk():
        for path in (parent, *(parent / name for name in names)):
            with suppress(FileNotFoundError):
                yield path, path.lstat()


def make_readable(folder: Path) -> None:
    """A sandbox runs as another user, whatever the umask was."""
    for path, status in _entries(folder):
        if not stat.S_ISLNK(status.st_mode):
            path.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)


async def within_size[T](work: Awaitable[T], folder: Path, megabytes: int, complaint: str) -> T:
    """Await work that fills a folder, and stop it once the folder is too large."""
    task = asyncio.ensure_future(work)
    try:
        while True:
            done, _ = await asyncio.wait([task], timeout=0.25)
            size = await asyncio.to_thread(lambda: sum(status.st_size for _, status in _entries(folder)))
            if size > megabytes * 2**20:
                raise ResearchError(complaint)
            if done:
                return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
