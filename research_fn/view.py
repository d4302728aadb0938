"""One run, read again and again at the cost of what has changed."""

import asyncio
import time
from collections.abc import Callable

from research_fn.durable.home import Home
from research_fn.durable.promise import Tree
from research_fn.errors import NotFound
from research_fn.records.run import Run
from research_fn.status import Progress, describe

_FRESH_SECONDS = 5  # a deadline can pass with no promise changing


class View:
    """Everyone in a process who looks at a run shares one, so none sees it go back in time."""

    def __init__(self, id: str, home: Home, is_attended: Callable[[str], bool]) -> None:
        self._id, self._home, self._is_attended = id, home, is_attended
        self._tree = Tree()
        self._progress = Progress(self._tree)
        self._reading = asyncio.Lock()
        self._last: Run | None = None
        self._attended, self._stale_at = False, 0.0

    async def read(self) -> Run:
        """The run as it stands now, with its progress."""
        async with self._reading:
            # Asked before reading: a holder that ends in between must not make a finished run look paused.
            attended = self._is_attended(self._id)
            changed = await self._home.refresh(self._id, self._tree)
            if self._id not in self._tree:
                self._progress = Progress(self._tree)  # a new run may take the id
                raise unknown_run(self._id)
            if changed or attended != self._attended or time.monotonic() > self._stale_at:
                self._last, self._attended, self._stale_at = None, attended, time.monotonic() + _FRESH_SECONDS
            self._last = self._last or self._described()
            return self._last

    def _described(self) -> Run:
        root = self._tree[self._id]
        run, branch = describe(root, self._tree, attended=self._attended), self._progress.of(root)
        # The steps know what a failed child spent, and what a run without a result has spent so far.
        usage = max(run.usage, branch.usage, key=lambda usage: usage.model_calls)
        return run.but(usage=usage, progress=branch)


def unknown_run(id: str) -> NotFound:
    return NotFound(f"There is no run {id}; `research-fn list` shows those that exist.")
