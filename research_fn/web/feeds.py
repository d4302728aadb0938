"""One watcher for each run, however many streams and waits follow it."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

from research_fn.records.run import ENDED, Run
from research_fn.runs import Runs
from research_fn.view import View

_LOOK_EVERY = 0.25  # seconds
_LOOKS_A_SECOND = 100  # of all watchers together, so that watching cannot starve the runs
_QUIET_SECONDS = 15  # proxies close a connection that says nothing


class _Feed:
    def __init__(self, view: View) -> None:
        self.view = view
        self.latest: Run | Exception | None = None
        self.followers: set[asyncio.Event] = set()
        self.watcher: asyncio.Task[None] | None = None

    async def look(self) -> None:
        try:
            seen: Run | Exception = await self.view.read()
        except Exception as error:  # it is for the followers to raise
            seen = error
        if seen is not self.latest and seen != self.latest:
            self.latest = seen
            self.wake()

    def wake(self) -> None:
        for follower in self.followers:
            follower.set()


class Feeds:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._feeds: dict[str, _Feed] = {}
        self._closed = False

    async def follow(self, id: str) -> AsyncGenerator[Run | None]:
        """The run now and after each change, until it or the server ends. None marks a quiet spell.

        A follower that is slower than the changes skips to the latest.
        """
        if not (feed := self._feeds.get(id)):
            feed = self._feeds[id] = _Feed(self._runs.view(id))
            feed.watcher = asyncio.create_task(self._watch(feed))
        feed.followers.add(news := asyncio.Event())
        try:
            await feed.look()  # the watcher's last look may be older than what the caller has just done
            while True:
                news.clear()
                if isinstance(run := feed.latest, Exception):
                    raise run
                yield run
                if self._closed or (run and run.status in ENDED):
                    return
                while not await _is_set_soon(news):
                    yield None
                if self._closed:
                    return
        finally:
            feed.followers.discard(news)
            if not feed.followers and feed.watcher:
                feed.watcher.cancel()
                del self._feeds[id]

    def close(self) -> None:
        self._closed = True
        for feed in self._feeds.values():
            feed.wake()

    async def _watch(self, feed: _Feed) -> None:
        while True:
            await asyncio.sleep(max(_LOOK_EVERY, len(self._feeds) / _LOOKS_A_SECOND))
            await feed.look()


async def _is_set_soon(event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), _QUIET_SECONDS)
    return event.is_set()
