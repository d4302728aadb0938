"""A remote service, asked politely: paced, timed, retried a little, and left alone while it is down."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from research_fn.errors import ResearchError
from research_fn.sources.pace import CoolingDown, Pace

ATTEMPTS = 3
_THROTTLES = (406, 429, 503)  # arXiv is known to throttle with all three
_CONNECT_SECONDS = 4


class SourceFailed(ResearchError):
    """The message names no query and no time, so that a run lists each kind of failure once."""


class TooLarge(SourceFailed):
    pass


class Garbled(Exception):
    """A reply that is not what its status promises, such as an error page sent with 200."""


@dataclass
class _Setback(Exception):
    what: str
    cost: float = 1  # in attempts; a timeout is slow, so it counts double and halves the next one
    outage: bool = True  # False if this request alone may be at fault


@dataclass
class Service:
    name: str
    client: httpx.AsyncClient
    pace: Pace
    timeout: float
    backoff: float  # seconds before the first retry
    patience: float  # the longest cool-down worth waiting for
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    largest: int = 30_000_000
    throttle_advice: str = "try again later"
    tolerance: int = 2  # requests in a row that may fail before the service counts as down

    def __post_init__(self) -> None:
        self._queue = asyncio.Lock()
        self._failed_in_a_row = 0
        self._down_until = 0.0
        self._failure = ""

    async def ask[T](
        self, url: str, read: Callable[[int, bytes], T], *, body: Any = None, redirects: bool = False
    ) -> T:
        """GET, or POST a JSON body. `read` gets the status and the content, in a thread."""

        async def attempt(timeout: float) -> T:
            status, content = await self._exchange(url, body, redirects, timeout)
            try:
                return await asyncio.to_thread(read, status, content)
            except Garbled:
                raise _Setback(
                    "sent an error page or a broken reply; try again later", outage=False
                ) from None

        # A request keeps its place through its retries, so that those behind it learn of an outage.
        async with self._queue:
            if time.monotonic() < self._down_until:
                raise SourceFailed(self._failure)
            return await self._persist(attempt)

    async def _persist[T](self, attempt: Callable[[float], Awaitable[T]]) -> T:
        began, spent, timeout = time.monotonic(), 0.0, self.timeout
        while True:
            try:
                async with self.pace.turn(self.patience):
                    try:
                        result = await attempt(timeout)
                    except _Throttled as throttle:
                        last = spent + 1 >= ATTEMPTS
                        pause = self.backoff * (60 if last else 2**spent)
                        await self.pace.cool_down(throttle.seconds or pause)
                        # A service that names a short wait expects us back.
                        is_brief = throttle.seconds is not None and throttle.seconds < self.patience / 5
                        raise _Setback(self._throttled, cost=0.5 if is_brief else 1) from None
            except CoolingDown:
                raise SourceFailed(f"{self.name} {self._throttled}.") from None
            except _Setback as setback:
                pause = self.backoff * 2**spent
                if (spent := spent + setback.cost) >= ATTEMPTS:
                    raise self._give_up(setback, time.monotonic() - began) from None
                await asyncio.sleep(pause)
                timeout /= max(1, setback.cost)
            else:
                self._failed_in_a_row = 0
                return result

    @property
    def _throttled(self) -> str:
        return f"is refusing requests (rate limit or overload); {self.throttle_advice}"

    def _give_up(self, setback: _Setback, seconds_lost: float) -> SourceFailed:
        self._failure = f"{self.name} {setback.what}."
        self._failed_in_a_row += 1
        if setback.outage or self._failed_in_a_row >= self.tolerance:
            self._down_until = time.monotonic() + max(30 * self.backoff, 4 * seconds_lost)
        return SourceFailed(self._failure)

    async def _exchange(self, url: str, body: Any, redirects: bool, timeout: float) -> tuple[int, bytes]:
        async def trace(event: str, _: object) -> None:
            if event.endswith("send_request_headers.complete"):
                self.pace.sent()

        content = bytearray()
        request = self.client.stream(
            "GET" if body is None else "POST",
            url,
            json=body,
            headers=self.headers,
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            follow_redirects=redirects,
            extensions={"trace": trace},
        )
        try:
            # httpx times each read; the outer limit also ends a reply that trickles for ever.
            async with asyncio.timeout(3 * timeout), request as response:
                if response.status_code in _THROTTLES:
                    raise _Throttled(_retry_after(response.headers.get("retry-after", "")))
                if response.status_code >= 500 or response.status_code == 408:
                    raise _Setback("answered with a server error; try again later", outage=False)
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > self.largest:
                        raise TooLarge(f"{self.name} sent more than the limit of {self.largest // 10**6} MB.")
        except (TimeoutError, httpx.TimeoutException):
            raise _Setback("did not answer in time; check the network, or try again later", cost=2) from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise _Setback("could not be reached; check the network, or try again later") from None
        return response.status_code, bytes(content)


@dataclass
class _Throttled(Exception):
    seconds: float | None


def _retry_after(header: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
