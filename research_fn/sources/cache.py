"""Fetch each thing once. The files may vanish, be damaged or be unwritable at any time."""

import asyncio
import hashlib
import os
import threading
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from research_fn.records.base import Record
from research_fn.sources.locks import locked

DAY = 86_400.0
_FORMAT = 1  # raise it when cached records change their meaning
_LONGEST_FETCH = 300


class Cache:
    """One JSON file for each key, whose modification time is set to the moment that it expires."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder = folder
        self._capacity = megabytes * 1_000_000
        self._size = 0
        self._next_sweep = 0.0
        self._sweeping = threading.Lock()
        self._fetches: dict[str, asyncio.Task[Any]] = {}
        self._waiting: Counter[str] = Counter()

    async def once[T: Record](
        self,
        key: str,
        kind: type[T],
        fetch: Callable[[], Awaitable[T]],
        lifetime: Callable[[T], float] = lambda _: DAY,
    ) -> T:
        """The stored value, or else that of one fetch, shared by all who ask. Failures are not stored."""
        if key not in self._fetches:
            self._fetches[key] = asyncio.create_task(self._load_or_fetch(key, kind, fetch, lifetime))
        shared: asyncio.Task[T] = self._fetches[key]
        self._waiting[key] += 1
        try:
            return await asyncio.shield(shared)
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key]
                self._fetches.pop(key).cancel()

    async def get[T: Record](self, keys: Iterable[str], kind: type[T]) -> list[T]:
        return await asyncio.to_thread(lambda: [value for key in keys if (value := self._load(key, kind))])

    async def put(self, values: Mapping[str, Record], lifetime: float = DAY) -> None:
        await asyncio.to_thread(self._store, values, lifetime)

    async def _load_or_fetch[T: Record](
        self, key: str, kind: type[T], fetch: Callable[[], Awaitable[T]], lifetime: Callable[[T], float]
    ) -> T:
        if stored := await self.get([key], kind):
            return stored[0]
        lock = self._path(key).with_suffix(".lock")
        async with locked(lock, _LONGEST_FETCH):
            if stored := await self.get([key], kind):
                return stored[0]
            value = await fetch()
            await self.put({key: value}, lifetime(value))
            return value

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256(f"{_FORMAT} {key}".encode(errors="replace")).hexdigest()
        return self._folder / f"{digest[:32]}.json"

    def _load[T: Record](self, key: str, kind: type[T]) -> T | None:
        path = self._path(key)
        with suppress(OSError, ValidationError):
            if path.stat().st_mtime > time.time():
                return kind.model_validate_json(path.read_bytes())
        return None

    def _store(self, values: Mapping[str, Record], lifetime: float) -> None:
        expiry = time.time() + lifetime
        written = 0
        for key, value in values.items():
            draft = self._folder / f"{uuid.uuid4().hex}.draft"
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                written += draft.write_bytes(value.model_dump_json().encode())
                os.utime(draft, (expiry, expiry))
                draft.replace(self._path(key))
            except OSError:
                with suppress(OSError):
                    draft.unlink()
        with self._sweeping, suppress(OSError):
            self._size += written
            if self._size > self._capacity or time.time() > self._next_sweep:
                self._sweep()

    def _sweep(self) -> None:
        """Delete what has expired and, when the cache is full, the oldest of the rest."""
        now = time.time()
        # Other processes write here too, so the running total is counted afresh now and then.
        self._next_sweep = now + 300
        kept = []
        for path in self._folder.iterdir():
            with suppress(OSError):
                status = path.stat()
                if status.st_mtime < (now if path.suffix == ".json" else now - 3600):
                    path.unlink()
                elif path.suffix == ".json":
                    kept.append((status.st_ctime, status.st_size, path))
        self._size = sum(size for _, size, _ in kept)
        if self._size > self._capacity:
            for _, size, path in sorted(kept):
                if self._size <= 0.8 * self._capacity:
                    break
                path.unlink(missing_ok=True)
                self._size -= size
