"""A hosted sandbox, through the REST API of Daytona's v0 platform."""

import asyncio
import math
import shlex
import tarfile
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from research_fn.lab.packages import install_arguments
from research_fn.lab.sandbox import GRACE_SECONDS, BadPackages, Job, NoSandbox, Report, supervisor
from research_fn.lab.shelf import Shelf
from research_fn.settings import Settings

BUILD_SECONDS = 900
UPLOAD_SECONDS = 600
ARCHIVE = "/tmp/inputs.tar"
# Root unpacks the inputs and the script runs as `nobody`, which makes them read-only.
START = f"tar -xf {ARCHIVE} --no-same-owner -C / && python -I /job/supervisor.py < /job/orders.json"


class Daytona:
    name = "daytona"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sandboxes = f"{settings.daytona_url}/sandbox"

    async def check(self) -> None:
        async with await self._client() as client:
            await _call(client, "GET", self._sandboxes, params={"limit": 1})

    async def run(self, job: Job) -> Report:
        name = f"research-fn-{uuid.uuid4().hex[:12]}"
        seconds = math.ceil(self._settings.sandbox_seconds + GRACE_SECONDS)
        async with await self._client() as client, Shelf(self._settings.home).scratch() as folder:
            archive = await asyncio.to_thread(self._pack, job, folder)
            try:
                toolbox = await self._create(client, name, job.script.packages, seconds)
                with archive.open("rb") as file:
                    upload = {"params": {"path": ARCHIVE}, "files": {"file": file}, "timeout": UPLOAD_SECONDS}
                    await _call(client, "POST", f"{toolbox}/files/upload-v2", **upload)
                command = {"command": f"sh -c {shlex.quote(START)}", "timeout": seconds}
                url = f"{toolbox}/process/execute"
                ended = await _call(client, "POST", url, json=command, timeout=seconds + GRACE_SECONDS)
            finally:
                with suppress(NoSandbox):  # by name, since the reply that held its id may have been lost
                    await _call(client, "DELETE", f"{self._sandboxes}/{name}")
        output = str(ended.get("result", ""))
        return Report.parse(output, output[-400:])

    async def _client(self) -> httpx.AsyncClient:
        if not (key := self._settings.daytona_api_key):
            raise NoSandbox("Set DAYTONA_API_KEY.")
        headers = {"authorization": f"Bearer {key.get_secret_value()}"}
        return await asyncio.to_thread(httpx.AsyncClient, headers=headers, timeout=60)

    def _pack(self, job: Job, folder: Path) -> Path:
        (folder / "supervisor.py").write_text(supervisor(), encoding="utf-8")
        (folder / "orders.json").write_bytes(job.orders(self._settings, lifeline=False))
        with tarfile.open(folder / "inputs.tar", "w") as archive:
            for inside, source in {"/job": folder, **job.inputs}.items():
                archive.add(source, inside.lstrip("/"))
        return folder / "inputs.tar"

    async def _create(self, client: httpx.AsyncClient, name: str, packages: list[str], seconds: int) -> str:
        """Start a sandbox with the packages built into its image, and return its toolbox's address."""
        settings = self._settings
        lines = [f"FROM {settings.sandbox_image}", "USER root", "RUN mkdir -m 1777 /work"]
        if packages:
            lines.append(
                f"RUN python -m pip {shlex.join(install_arguments(packages, '/packages', settings))}"
            )
        request = {
            "name": name,
            "user": "root",
            "buildInfo": {"dockerfileContent": "\n".join(lines)},
            "networkBlockAll": True,
            "cpu": 2,
            "memory": math.ceil(settings.sandbox_memory_megabytes / 1024),
            "disk": math.ceil(settings.sandbox_disk_megabytes / 1024) + 2,
            # If this process is killed, Daytona deletes the sandbox by itself.
            "ttlMinutes": math.ceil((BUILD_SECONDS + UPLOAD_SECONDS + seconds) / 60),
            "autoStopInterval": math.ceil(seconds / 60) + 1,
            "autoDeleteInterval": 0,
        }
        sandbox = await _call(client, "POST", self._sandboxes, json=request)
        try:
            async with asyncio.timeout(BUILD_SECONDS):
                while sandbox.get("state") not in ("started", "error", "build_failed", "destroyed"):
                    await asyncio.sleep(max(0.01, settings.retry_seconds))
                    sandbox = await _call(client, "GET", f"{self._sandboxes}/{name}")
        except TimeoutError:
            raise NoSandbox(f"Daytona did not start a sandbox in {BUILD_SECONDS} s.") from None
        reason = str(sandbox.get("errorReason") or sandbox["state"])[-400:]
        if sandbox["state"] == "build_failed" and packages:
            raise BadPackages(f"{', '.join(packages)} could not be installed from wheels: {reason}")
        if sandbox["state"] != "started" or not sandbox.get("toolboxProxyUrl"):
            raise NoSandbox(f"Daytona could not start a sandbox: {reason}")
        if sandbox.get("networkBlockAll") is not True:
            raise NoSandbox("Daytona did not block the sandbox's network, so nothing was run in it.")
        return f"{sandbox['toolboxProxyUrl'].rstrip('/')}/{sandbox.get('id')}"


async def _call(client: httpx.AsyncClient, method: str, url: str, **arguments: Any) -> dict[str, Any]:
    try:
        response = await client.request(method, url, **arguments)
    except httpx.HTTPError as error:
        raise NoSandbox(f"Daytona did not answer ({type(error).__name__}).") from None
    if response.status_code == 401:
        raise NoSandbox("Daytona refused the key; check DAYTONA_API_KEY.")
    if not response.is_success:
        raise NoSandbox(f"Daytona answered {response.status_code}: {' '.join(response.text.split())[:300]}")
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    return {}
