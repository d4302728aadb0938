"""A container, through the `docker` command."""

import csv
import io
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from research_fn.errors import ResearchError
from research_fn.lab.packages import install_arguments, installed
from research_fn.lab.process import Exit, Overran, environment, execute
from research_fn.lab.sandbox import GRACE_SECONDS, NOBODY, SHARED_MEMORY, Job, NoSandbox, Report, supervisor
from research_fn.settings import Settings

PULL_SECONDS = 900
KILLED = 137
UNPRIVILEGED = ("--rm", "--cap-drop", "ALL", "--security-opt", "no-new-privileges")


class Docker:
    name = "docker"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._env = environment("DOCKER_", "XDG_", "HOME")

    async def check(self) -> None:
        if not shutil.which("docker"):
            raise NoSandbox("Install Docker.")
        try:
            ended = await self._docker("info", "--format", "{{.MemoryLimit}} {{.PidsLimit}}")
        except ResearchError as error:
            raise NoSandbox(f"Start the Docker engine. {error}") from None
        if ended.code:
            raise NoSandbox(f"Start the Docker engine. {ended.complaint}")
        if ended.out.split() != [b"true", b"true"]:
            raise NoSandbox("Start a Docker engine that can limit memory and processes (it needs cgroups).")

    async def run(self, job: Job) -> Report:
        settings, inputs, image = self._settings, dict(job.inputs), self._settings.sandbox_image
        if (await self._docker("image", "inspect", image)).code:
            pulled = await self._docker("pull", "--quiet", image, seconds=PULL_SECONDS)
            if pulled.code:
                raise NoSandbox(f"The image {image} could not be pulled: {pulled.complaint}")
        name = f"research-fn-{uuid.uuid4().hex[:12]}"
        seconds = settings.sandbox_seconds + GRACE_SECONDS
        try:
            if job.script.packages:
                inputs["/packages"] = await self._install(job.script.packages, name)
            ended = await self._docker(
                "run", "--name", name, *self._confinement(inputs), image, "-I", "-c", supervisor(),
                seconds=seconds, send=job.orders(settings),
            )  # fmt: skip
        except Overran:
            return Report(exit_code=KILLED, limit="time", seconds=seconds)
        finally:
            with suppress(ResearchError):  # ending the client does not end its container
                await self._docker("rm", "--force", name, f"{name}-pip")
        if ended.code == KILLED:
            return Report(exit_code=KILLED, limit="memory")
        return Report.parse(ended.out, ended.complaint)

    def _confinement(self, inputs: dict[str, Path]) -> list[str]:
        settings = self._settings
        # Files in /work count as the container's memory.
        memory = f"{settings.sandbox_memory_megabytes + settings.sandbox_disk_megabytes}m"
        return [
            *UNPRIVILEGED, "--interactive", "--network", "none", "--read-only", "--log-driver", "none",
            "--user", f"{NOBODY}:{NOBODY}", "--cpus", str(min(2, os.cpu_count() or 1)),
            "--memory", memory, "--memory-swap", memory, "--pids-limit", str(settings.sandbox_processes),
            "--tmpfs", f"/work:size={settings.sandbox_disk_megabytes}m,mode=1777",
            "--shm-size", str(SHARED_MEMORY), "--entrypoint", "python",
            *(part for inside, folder in inputs.items() for part in _mount(folder, inside, "readonly")),
        ]  # fmt: skip

    async def _install(self, names: list[str], container: str) -> Path:
        image = self._settings.sandbox_image

        def command(folder: Path) -> list[str]:
            return [
                "docker", "run", "--name", f"{container}-pip", *UNPRIVILEGED, *_mount(folder, "/packages"),
                "--user", f"{os.getuid()}:{os.getgid()}", "--entrypoint", "python", image,
                "-m", "pip", *install_arguments(names, "/packages", self._settings), "--no-cache-dir",
            ]  # fmt: skip

        return await installed(names, image, command, self._env, self._settings)

    async def _docker(self, *arguments: str, seconds: float = 20, send: bytes = b"") -> Exit:
        return await execute(["docker", *arguments], seconds=seconds, env=self._env, send=send)


def _mount(folder: Path, inside: str, *options: str) -> list[str]:
    # Docker reads this option as a CSV record, and a path may hold a comma.
    record = io.StringIO()
    csv.writer(record, lineterminator="").writerow(["type=bind", f"src={folder}", f"dst={inside}", *options])
    return ["--mount", record.getvalue()]
