"""One request at a time, an interval apart, among all the processes of a home and all instances."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from research_fn.durable.board import Board
from research_fn.sources.locks import locked
from research_fn.sources.slots import HOUR, Slots

log = logging.getLogger(__name__)

# The share of the interval that a request is given to reach the server, unless its reply comes sooner.
_TRAVEL = 0.08
_LONGEST_TURN = 120


class CoolingDown(Exception):
    """The service asked for a pause that is longer than the caller will wait."""


class Pace:
    """Call from one task at a time."""

    def __init__(self, folder: Path, name: str, interval: float, board: Board | None = None) -> None:
        self._path = folder / name
        self._interval = interval
        self._slots = Slots(board, f"pace-{name}", interval) if board else None
        self._arrived = self._cool_until = 0.0

    @asynccontextmanager
    async def turn(self, patience: float) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            # The door stops a busy process from taking the lock back before the others see it free.
            async with locked(self._path.with_suffix(".door"), _LONGEST_TURN):
                await held.enter_async_context(locked(self._path.with_suffix(".lock"), _LONGEST_TURN))
            self._load()
            await self._wait(patience)
            try:
                yield
            finally:
                self._arrived = min(self._arrived, time.time())
                self._save()

    def sent(self) -> None:
        """The request has left. A connection that was refused never gets here, and uses up no interval."""
        self._arrived = time.time() + _TRAVEL * self._interval
        self._save()

    async def cool_down(self, seconds: float) -> None:
        """Keep everyone away for a while. Call it during a turn."""
        self._cool_until = time.time() + min(seconds, HOUR)
        if self._slots:
            with _without_board():
                await self._slots.cool_down(self._cool_until)

    async def _wait(self, patience: float) -> None:
        while True:
            if self._cool_until - time.time() > patience:
                raise CoolingDown
            earliest = max(self._arrived + self._interval, self._cool_until)
            if self._slots:
                with _without_board():
                    if (until := await self._slots.cool_until()) <= max(self._cool_until, time.time()):
                        await self._slots.wait(earliest)
                        until = self._slots.latest_cool_down
                    if until > max(self._cool_until, time.time()):
                        self._cool_until = until
                        continue
            await asyncio.sleep(earliest - time.time())
            return

    def _load(self) -> None:
        with suppress(OSError, ValueError, TypeError):
            arrived, cool_until = json.loads(self._path.read_bytes())
            self._arrived = max(self._arrived, arrived)
            self._cool_until = max(self._cool_until, cool_until if cool_until <= time.time() + HOUR else 0)
        # A clock that was set back must not hold up the queue.
        self._arrived = min(self._arrived, time.time() + _TRAVEL * self._interval)

    def _save(self) -> None:
        with suppress(OSError):
            self._path.write_text(json.dumps([self._arrived, self._cool_until]))


@contextmanager
def _without_board() -> Iterator[None]:
    """While the server is away, the pace of this home still holds."""
    try:
        yield
    except Exception as error:
        log.debug("The board did not answer (%s); pacing locally.", type(error).__name__)
