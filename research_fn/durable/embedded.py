"""Runs as files in a folder. Whoever holds a run's lock executes it; anyone may read, answer or cancel."""

import asyncio
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from research_fn.durable.engine import Engine
from research_fn.durable.executor import Program
from research_fn.durable.promise import (
    Promise,
    Tree,
    Wire,
    amendment_id,
    note_request,
    now_ms,
    pack,
    root_request,
    run_of,
)
from research_fn.durable.store import Store, remove
from research_fn.errors import Conflict, ResearchError


class Embedded:
    def __init__(self, folder: Path, program: Program) -> None:
        self._folder, self._program = folder, program

    async def start(self, run_id: str, workflow: str, arguments: dict[str, Any]) -> Promise:
        wire = _pending(root_request(run_id, workflow, arguments, "local://any@default"))
        while (root := await self.root(run_id)) is None:
            with self._try_lock(run_id) as held:
                if held and not self._path(run_id).exists():
                    await asyncio.to_thread(Store.create, self._path(run_id), wire)
            await asyncio.sleep(0 if held else 0.02)
        return root

    async def execute(self, run_id: str) -> None:
        """Waits its turn, so it takes over when the holder dies, and no answer is left unseen."""
        while self._path(run_id).exists():
            with self._try_lock(run_id) as held:
                if held:
                    await Engine(self._program, self._path(run_id), run_id).run()
                    return
            await asyncio.sleep(0.1)

    def is_attended(self, run_id: str) -> bool:
        if not self._path(run_id).exists():
            return False
        with self._try_lock(run_id) as held:
            return not held

    async def root(self, run_id: str) -> Promise | None:
        path = self._path(run_id)
        return await asyncio.to_thread(_root, path) if path.exists() else None

    async def roots(self) -> tuple[list[Promise], list[str]]:
        def read() -> tuple[list[Promise], list[str]]:
            roots, problems = [], []
            for path in self._folder.glob("*.db"):
                try:
                    roots.append(_root(path))
                except ResearchError as error:
                    problems += [str(error)] if path.exists() else []
            return roots, problems

        return await asyncio.to_thread(read)

    async def refresh(self, run_id: str, tree: Tree) -> bool:
        def read(known: dict[str, str]) -> list[Wire]:
            with Store(self._path(run_id)) as store:
                return store.changes(known)

        if not self._path(run_id).exists():
            tree.clear()
            return True
        changes = await asyncio.to_thread(read, {id: promise.wire["state"] for id, promise in tree.items()})
        tree.update((wire["id"], Promise(wire)) for wire in changes)
        return bool(changes)

    async def resolve(self, promise_id: str, value: Any) -> bool:
        return await asyncio.to_thread(self._settle, promise_id, "resolved", pack(value))

    async def cancel(self, promise_id: str) -> None:
        await asyncio.to_thread(self._settle, promise_id, "rejected_canceled", {})

    async def amend(self, run_id: str, value: Any) -> None:
        def write() -> None:
            with Store(self._path(run_id)) as store:
                for number in count(1):
                    if store.write([_pending(note_request(amendment_id(run_id, number), value))]):
                        return

        await asyncio.to_thread(write)

    async def delete(self, run_id: str) -> bool:
        if not self._path(run_id).exists():
            return False
        for _ in range(20):  # the holder of a run that was just cancelled lets go in a moment
            with self._try_lock(run_id) as held:
                if held:
                    remove(self._path(run_id))
                    with suppress(OSError):  # Windows cannot remove an open file
                        self._path(run_id).with_suffix(".lock").unlink()
                    return True
            await asyncio.sleep(0.05)
        raise Conflict(f"Run {run_id} is running; cancel it before you delete it.")

    async def aclose(self) -> None:
        """Nothing stays open between calls."""

    def _settle(self, promise_id: str, state: str, value: dict[str, str]) -> bool:
        with Store(self._path(run_of(promise_id))) as store:
            wire = store.get(promise_id)
            if wire is None or Promise(wire).state != "pending":
                return False
            return store.write([wire | {"state": state, "value": value, "settledAt": now_ms()}]) == 1

    def _path(self, run_id: str) -> Path:
        # Ids that differ only in case are different runs, also where file names ignore case.
        mark = "" if run_id == run_id.lower() else f"+{zlib.crc32(run_id.encode()):08x}"
        return self._folder / f"{run_id}{mark}.db"

    @contextmanager
    def _try_lock(self, run_id: str) -> Iterator[bool]:
        with ExitStack() as stack:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(
                    FileLock(self._path(run_id).with_suffix(".lock"), timeout=0, thread_local=False)
                )
                held = True
            except Timeout:
                held = False
            except OSError as error:
                raise ResearchError(
                    f"Cannot write to {self._folder}: {error.strerror}. Check RESEARCH_HOME."
                ) from error
            yield held


def _pending(request: Wire) -> Wire:
    return request | {"state": "pending", "createdAt": now_ms()}


def _root(path: Path) -> Promise:
    with Store(path) as store:
        return Promise(store.first())
