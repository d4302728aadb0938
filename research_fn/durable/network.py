"""HTTP to a Resonate server. The SDK's own connection has no timeout and retries a dead server for ever."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator
from itertools import count

import aiohttp
from resonate.error import ConnectorError

from research_fn.settings import Settings

log = logging.getLogger(__name__)

_PATIENCE = 60  # seconds; long enough for a server to restart
_FIRST_PATIENCE = 3  # a server that never answered is more likely a wrong address
_IDENTITY_PATH = "/computeMetadata/v1/instance/service-accounts/default/identity"
_IDENTITY_SECONDS = 240  # Google hands out a cached token until it has five minutes left


class Network:
    def __init__(self, url: str, settings: Settings) -> None:
        self.url = url
        self.token = settings.resonate_token.get_secret_value() if settings.resonate_token else None
        self._metadata_url = settings.google_metadata_url if settings.google_identity else None
        self._identity = ("", 0.0)  # a token, and when to ask for another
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
                    trouble = f"refused our credentials (HTTP {status}); check {self._credentials}"
                    break
                if status < 500 and status != 429 and '"corrId"' in body:
                    self._patience = _PATIENCE
                    return body
                trouble = f"answered HTTP {status} and not in Resonate's protocol; check RESONATE_URL"
            if time.monotonic() > give_up:
                break
            await asyncio.sleep(min(2, 0.05 * 2**attempt) * random.uniform(0.5, 1))
        raise ConnectorError(RuntimeError(f"The Resonate server {trouble}."))

    async def messages(self, group: str, listener: str) -> AsyncIterator[str]:
        """A group's messages, for ever. The SDK's stream ends in silence at aiohttp's five-minute limit."""
        quiet = aiohttp.ClientTimeout(sock_connect=5, sock_read=120)
        while True:
            try:
                address, headers = f"{self.url}/poll/{group}/{listener}", await self._authorization()
                async with self._client.get(
                    address, headers=headers, timeout=quiet, allow_redirects=False, raise_for_status=True
                ) as stream:
                    log.info("Polling for the tasks of group %s", group)
                    async for line in stream.content:
                        if line.startswith(b"data:"):
                            yield line[5:].decode(errors="replace")
            except TimeoutError:
                continue  # a quiet connection may be a dead one
            except aiohttp.ClientError as error:
                log.warning("Lost the Resonate server (%s); reconnecting.", type(error).__name__)
            await asyncio.sleep(random.uniform(0.5, 2))

    async def _post(self, body: str, headers: dict[str, str]) -> tuple[int, str]:
        headers = headers | {"Content-Type": "application/json"} | await self._authorization()
        async with self._client.post(
            f"{self.url}/", data=body, headers=headers, allow_redirects=False
        ) as reply:
            return reply.status, await reply.text(errors="replace")

    async def _authorization(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if not self._metadata_url:
            return headers
        if time.monotonic() > self._identity[1]:
            async with self._client.get(
                self._metadata_url + _IDENTITY_PATH,
                params={"audience": self.url}, headers={"Metadata-Flavor": "Google"}, raise_for_status=True,
            ) as reply:  # fmt: skip
                self._identity = (await reply.text()).strip(), time.monotonic() + _IDENTITY_SECONDS
        # Cloud Run reads this header first, which leaves the other one to the server.
        return headers | {"X-Serverless-Authorization": f"Bearer {self._identity[0]}"}

    @property
    def _credentials(self) -> str:
        return "that this service account may invoke it" if self._metadata_url else "RESONATE_TOKEN"

    @property
    def _client(self) -> aiohttp.ClientSession:
        if self._session is None:
            timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=20)
            self._session = aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(limit=64))
        return self._session
