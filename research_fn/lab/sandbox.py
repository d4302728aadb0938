"""What every sandbox is given, and how its report becomes a trial."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, ValidationError

from research_fn.errors import ResearchError
from research_fn.records.reproduction import Limit, Script, Trial
from research_fn.settings import Settings

MEGABYTE = 2**20
GRACE_SECONDS = 30  # for starting and reporting; after it, the sandbox is ended from outside
NOBODY = "65534"
SHARED_MEMORY = 16 * MEGABYTE
MOST_MEASUREMENTS = 100

# All that a script finds in its environment. Numerical libraries would start a thread for every core.
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "HOME": "/work",
    "TMPDIR": "/work",
    "LANG": "C.UTF-8",
    "PYTHONPATH": "/packages:/repo",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "2",
}


class NoSandbox(ResearchError):
    """A sandbox is missing or does not work, whatever the script."""


class BadPackages(ResearchError):
    """The packages that a script asks for cannot be installed."""


@dataclass(frozen=True)
class Job:
    script: Script
    inputs: dict[str, Path] = field(default_factory=dict)  # folders of the host, by their place inside

    def orders(self, settings: Settings, *, lifeline: bool = True) -> bytes:
        """The supervisor's input. With a lifeline, it ends the sandbox when its input closes."""
        orders = {
            "code": self.script.code,
            "env": ENVIRONMENT,
            "seconds": settings.sandbox_seconds,
            "memory": settings.sandbox_memory_megabytes * MEGABYTE,
            "disk": settings.sandbox_disk_megabytes * MEGABYTE,
            "output": settings.sandbox_output_megabytes * MEGABYTE,
            "processes": settings.sandbox_processes,
            "lifeline": lifeline,
        }
        return json.dumps(orders).encode() + b"\n"


class Report(BaseModel):
    """What the supervisor prints."""

    exit_code: int
    limit: Limit | None = None
    seconds: float = 0
    log: str = ""
    results: str = ""
    refusal: str = ""  # what is wrong with the results file

    @classmethod
    def parse(cls, output: bytes | str, complaint: str) -> "Report":
        try:
            return cls.model_validate_json(output)
        except ValidationError:
            raise NoSandbox(f"The sandbox ended without a report: {complaint}") from None


class Sandbox(Protocol):
    name: str

    async def check(self) -> None:
        """Raise `NoSandbox`, with what to do, unless it can run a script here."""

    async def run(self, job: Job) -> Report:
        """Install the script's packages, then run it under the supervisor with no network."""


def supervisor() -> str:
    return Path(__file__).with_name("supervisor.py").read_text(encoding="utf-8")


def trial_of(report: Report, sandbox: str, settings: Settings) -> Trial:
    log = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", report.log)
    trial = Trial(sandbox=sandbox, limit=report.limit, seconds=round(report.seconds, 2), log=log)
    if report.limit:
        amount = {
            "time": f"{settings.sandbox_seconds:g} s",
            "memory": f"{settings.sandbox_memory_megabytes} MB",
            "disk": f"{settings.sandbox_disk_megabytes} MB",
            "output": f"{settings.sandbox_output_megabytes} MB",
        }[report.limit]
        return trial.but(problem=f"The script was stopped at its {report.limit} limit of {amount}.")
    if report.exit_code:
        return trial.but(problem=f"The script ended with exit code {report.exit_code}.")
    if report.refusal:
        return trial.but(problem=f"results.json {report.refusal}.")
    if not (measurements := _measurements(report.results)):
        return trial.but(problem="results.json is not a JSON object with a finite number in it.")
    return trial.but(measurements=measurements)


def _measurements(text: str) -> dict[str, float]:
    try:
        values = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return {}
    items = values.items() if isinstance(values, dict) else ()
    numbers = [(k, v) for k, v in items if isinstance(v, float) and math.isfinite(v) and k.isprintable()]
    return {name[:80]: number for name, number in numbers[:MOST_MEASUREMENTS]}
