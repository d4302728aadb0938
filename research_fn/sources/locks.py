"""Locks between the processes that share one home."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@asynccontextmanager
async def locked(path: Path, patience: float) -> AsyncIterator[None]:
    """Hold a lock if it can be had. A read-only disk or a suspended holder must not stop the work."""
    lock = FileLock(path, thread_local=False)
    give_up = time.monotonic() + patience
    try:
        while time.monotonic() < give_up:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                lock.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(0.02)
                continue
            except OSError:
                pass
            break
        yield
    finally:
        with suppress(OSError):
            lock.release()
