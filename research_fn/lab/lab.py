import ast
import asyncio
import shutil
import warnings
from contextlib import AsyncExitStack

from research_fn.errors import ResearchError
from research_fn.lab.bubblewrap import Bubblewrap
from research_fn.lab.datasets import Datasets
from research_fn.lab.daytona import Daytona
from research_fn.lab.docker import Docker
from research_fn.lab.packages import plain_names
from research_fn.lab.repository import addresses_in, cloned, describe
from research_fn.lab.sandbox import MEGABYTE, BadPackages, Job, NoSandbox, Sandbox, trial_of
from research_fn.lab.shelf import Shelf
from research_fn.records.check import Check
from research_fn.records.reproduction import Bench, Repository, Sample, Script, Trial
from research_fn.settings import Settings


class Lab:
    """Fetches a paper's code and data, and runs scripts on them. Holds nothing open between calls."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._datasets = Datasets(settings)
        # The limits are per script, and a worker takes every task that it is sent.
        self._one_at_a_time = asyncio.Lock()

    def repositories_in(self, text: str) -> list[str]:
        return addresses_in(text, self._settings.clone_hosts)

    async def inspect(self, url: str, subject: str) -> Repository:
        """Clone a repository, read the files that bear on the subject, and delete the clone."""
        async with cloned(url, None, self._settings) as (folder, commit):
            return await asyncio.to_thread(describe, folder, url, commit, subject)

    async def sample(self, name: str, share: float = 1, *, keep: bool = True) -> Sample:
        """Find a data set by the name a paper gives it, and fill a share of the room for samples."""
        most_bytes = int(self._settings.sample_megabytes * MEGABYTE * share)
        dataset = await self._datasets.find(name)
        if keep:
            return (await self._datasets.sample(dataset, most_bytes))[0]
        async with Shelf(self._settings.home).scratch() as folder:
            return await self._datasets.take(dataset, most_bytes, folder)

    async def bench(self) -> Bench:
        """Clear away what is old, and say where and under which limits a script would run."""
        settings = self._settings
        await asyncio.to_thread(Shelf(settings.home).sweep)
        return Bench(
            sandbox=(await self.sandbox()).name,
            seconds=settings.sandbox_seconds,
            memory_megabytes=settings.sandbox_memory_megabytes,
        )

    async def sandbox(self) -> Sandbox:
        """The configured sandbox, or else the first that works. `NoSandbox` says what to install."""
        remedies = []
        for sandbox in (Docker(self._settings), Bubblewrap(self._settings), Daytona(self._settings)):
            if self._settings.sandbox in (None, sandbox.name):
                try:
                    await sandbox.check()
                except NoSandbox as error:
                    remedies.append(f"For {sandbox.name}: {error}")
                else:
                    return sandbox
        raise NoSandbox(self._settings.redact(" ".join(["No sandbox works here.", *remedies])))

    async def run(self, script: Script, repository: Repository | None, samples: list[Sample]) -> Trial:
        """Fetch the inputs and run the script on them. What goes wrong is the trial's problem."""
        if problem := await asyncio.to_thread(_syntax_error, script.code):
            return Trial(problem=problem)
        try:
            script = script.but(packages=plain_names(script.packages))
            sandbox, inputs = await self.sandbox(), {}
            for sample in samples:
                _, inputs[f"/data/{sample.folder}"] = await self._datasets.sample(
                    sample.dataset, sample.most_bytes
                )
            async with self._one_at_a_time, AsyncExitStack() as clones:
                if repository:
                    clone = cloned(repository.url, repository.commit, self._settings)
                    inputs["/repo"], _ = await clones.enter_async_context(clone)
                return trial_of(await sandbox.run(Job(script, inputs)), sandbox.name, self._settings)
        except (ResearchError, OSError) as error:
            return Trial(problem=self._settings.redact(str(error)), repairable=isinstance(error, BadPackages))

    async def diagnose(self) -> list[Check]:
        """Warnings at worst, since only `reproduce` needs these."""
        try:
            sandbox = Check(name="sandbox", state="ok", detail=(await self.sandbox()).name)
        except NoSandbox as error:
            sandbox = Check(name="sandbox", state="warning", detail=f"`reproduce` can test nothing. {error}")
        if shutil.which("git"):
            hosts = ", ".join(self._settings.clone_hosts) or "no host"
            return [sandbox, Check(name="git", state="ok", detail=f"clones from {hosts}")]
        return [sandbox, Check(name="git", state="warning", detail="Install git to use a paper's code.")]


def _syntax_error(code: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            ast.parse(code)
    except SyntaxError as error:
        return f"The script has a syntax error on line {error.lineno}: {error.msg}."
    except (ValueError, RecursionError, MemoryError):
        return "The script cannot be parsed as Python."
    return ""
