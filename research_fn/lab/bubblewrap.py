"""Linux namespaces through bubblewrap, with this installation's Python and none of its packages."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from research_fn.errors import ResearchError
from research_fn.lab.packages import installed_for_this_python
from research_fn.lab.process import Overran, execute
from research_fn.lab.sandbox import (
    GRACE_SECONDS,
    MEGABYTE,
    NOBODY,
    SHARED_MEMORY,
    Job,
    NoSandbox,
    Report,
    supervisor,
)
from research_fn.records.reproduction import Script
from research_fn.settings import Settings

# Not all of /usr: applications keep their settings in /usr/local and /usr/src.
SYSTEM = ("/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64", "/etc/ld.so.cache")


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def check(self) -> None:
        if not shutil.which("bwrap"):
            raise NoSandbox("Install bubblewrap 0.8 or later (Linux only): apt install bubblewrap.")
        try:
            report = await self.run(Job(Script(code="")))
        except ResearchError as error:
            raise NoSandbox(f"It needs version 0.8 and unprivileged user namespaces. {error}") from None
        if report.exit_code and report.limit != "time":
            raise NoSandbox(f"Python does not start in it, perhaps for a low limit. {report.log[-300:]}")

    async def run(self, job: Job) -> Report:
        settings, inputs = self._settings, dict(job.inputs)
        if job.script.packages:
            inputs["/packages"] = await installed_for_this_python(job.script.packages, settings)
        command = confined(["-I", "-c", supervisor()], inputs, settings.sandbox_disk_megabytes * MEGABYTE)
        seconds = settings.sandbox_seconds + GRACE_SECONDS
        try:
            ended = await execute(command, seconds=seconds, env={}, send=job.orders(settings))
        except Overran:
            return Report(exit_code=-9, limit="time", seconds=seconds)
        return Report.parse(ended.out, ended.complaint)


def confined(python_arguments: list[str], inputs: dict[str, Path], disk: int) -> list[str]:
    """The command that runs Python as process 1 of a new sandbox, where only /work can be written."""
    bwrap = shutil.which("bwrap") or "bwrap"
    prefix = Path(sys.base_prefix)
    python = prefix / "bin" / f"python{sysconfig.get_python_version()}"
    runtime = [*map(Path, SYSTEM), prefix / "lib", prefix / sys.platlibdir, python]
    mounts = {str(path): path for path in runtime if path.exists()} | inputs
    command: list[str] = []
    if os.geteuid() == 0:
        command, mounts = _as_nobody(bwrap, mounts)
    command += [bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    command += ["--uid", NOBODY, "--gid", NOBODY, "--hostname", "sandbox", "--clearenv"]
    command += ["--die-with-parent", "--new-session", "--as-pid-1"]
    command += ["--size", str(disk), "--tmpfs", "/work", "--dir", "/tmp"]
    for inside, outside in mounts.items():
        command += ["--ro-bind", str(outside), inside]
    for packages in {*prefix.glob("lib*/python3*/*-packages"), *Path("/usr").glob("lib/python3*/*-packages")}:
        if any(packages.is_relative_to(inside) for inside in mounts):
            command += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    command += ["--proc", "/proc", "--dev", "/dev", "--size", str(SHARED_MEMORY), "--tmpfs", "/dev/shm"]
    command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/work"]
    return [*command, str(python), *python_arguments]


def _as_nobody(bwrap: str, mounts: dict[str, Path]) -> tuple[list[str], dict[str, Path]]:
    """Root stays root to the kernel inside a user namespace, where no limit on processes would bind it.

    So an outer bubblewrap puts the folders where `nobody` can reach them, and that user makes the sandbox.
    """
    staged = {inside: Path("/tmp", str(number)) for number, inside in enumerate(mounts)}
    command = [bwrap, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--chdir", "/"]
    for inside, outside in mounts.items():
        command += ["--ro-bind", str(outside), str(staged[inside])]
    command += [shutil.which("setpriv") or "setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
    return command, staged
