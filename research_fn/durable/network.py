"""HTTP to a Resonate server. The SDK's own connection has no timeout and retries a dead server for ever."""

import asyncio
import random
import time
from itertools import count

import aiohttp
from resonate.error import ConnectorError

_PATIENCE = 60  # seconds; long enough for a server to restart
_FIRST_PATIENCE = 3  # a server that never answered is more likely a wrong address


class Network:
    def __init__(self, url: str, token: str | None) -> None:
        self.url, self.token = url, token
        self._session: aiohttp.ClientSession | None = None
        self._patience = _FIRST_PATIENCE

    async def start(self) -> None:
        """The session opens with the first request, on the loop that makes it."""

    async def stop(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    async def send(self, req: str, headers: dict[str, str] | None = None) -> str:
        give_up = time.monotonic() + self._patience
        for attempt in count():
            try:
                status, body = await self._post(req, headers or {})
            except (aiohttp.ClientError, TimeoutError) as error:
                trouble = f"cannot be reached ({type(error).__name__}); check RESONATE_URL and that it runs"
            else:
                if status in (401, 403):
                    trouble = f"refused our credentials (HTTP {status}); check RESONATE_TOKEN"
                    break
                if status < 500 and status != 429 and '"corrId"' in body:
                    self._patience = _PATIENCE
                    return body
                trouble = f"answered HTTP {status} and not in Resonate's protocol; check RESONATE_URL"
            if time.monotonic() > give_up:
                break
            await asyncio.sleep(min(2, 0.05 * 2**attempt) * random.uniform(0.5, 1))
        raise ConnectorError(RuntimeError(f"The Resonate server {trouble}."))

    async def _post(self, body: str, headers: dict[str, str]) -> tuple[int, str]:
        if self._session is None:
            timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=20)
            self._session = aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(limit=64))
        headers = headers | {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        async with self._session.post(
            f"{self.url}/", data=body, headers=headers, allow_redirects=False
        ) as reply:
            return reply.status, await reply.text(errors="replace")
