"""Stays with a run until it ends or needs a person, then hands over the result."""

import asyncio
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from research_fn.cli import checkpoints
from research_fn.cli.invocation import Invocation, load_settings, result, result_json, tell
from research_fn.cli.progress import show_progress
from research_fn.cli.reports import check_destination, print_run, save
from research_fn.errors import BadInput
from research_fn.export import GRAPH_FORMATS, format_of
from research_fn.records.run import Run
from research_fn.runs import Runs


@dataclass(frozen=True)
class Following:
    detach: bool
    strict: bool
    output: Path | None
    as_json: bool
    rejecting: bool = False  # then a cancelled run is what was asked for

    async def start(self, topic: str, **request: Any) -> int:
        if self.output and request.get("kind") != "survey" and format_of(self.output) in GRAPH_FORMATS:
            raise BadInput("Only a survey has a citation graph; give -o another extension, such as .md.")

        async def start_or_join(runs: Runs) -> Run:
            run = await runs.start(topic, **request)
            return await runs.resume(run.id, model=request["model"]) if run.status == "paused" else run

        return await self.after(start_or_join)

    async def after(self, act: Callable[[Runs], Awaitable[Run]]) -> int:
        """Returns the exit code."""
        settings = load_settings()
        if self.output:
            check_destination(self.output, detached=self.detach)
        async with Runs(settings, execute=not self.detach) as runs:
            run = await act(runs)
            if self.detach:
                run = run if settings.resonate_url else await _hand_over(runs, run)
                result_json(run) if self.as_json else result(run.id)
                return 0
            fate = "goes on; rejoin it" if settings.resonate_url else "is saved; go on"
            Invocation.if_interrupted = f"The run {fate} with `research-fn resume {run.id}`."
            polled = settings.resonate_url and not settings.resonate_function_url
            tell(f"Run {run.id}" + (", for a `research-fn worker` to execute" if polled else ""))
            run = await show_progress(runs.watch(run.id))
            while run.checkpoint and sys.stdin.isatty() and sys.stdout.isatty() and not self.as_json:
                await checkpoints.decide(runs, run)
                run = await show_progress(runs.watch(run.id))
        if self.output and run.summary:
            save(run, self.output)
        if self.as_json or run.checkpoint or not (self.output and run.summary):
            print_run(run, as_json=self.as_json)
        tell(f"{run.status.capitalize()}: {run.reason or run.usage}")
        if run.status == "failed" and run.progress and run.progress.activity == [f"failed: {run.reason}"]:
            return 2  # on a server, it is the run's first step that refuses bad input
        codes = {
            "complete": 0,
            "waiting": 0,
            "partial": 3 * self.strict,
            "cancelled": int(not self.rejecting),
        }
        return codes.get(run.status, 1)


async def _hand_over(runs: Runs, run: Run) -> Run:
    """With no server, a process of its own carries the run on."""
    if run.status != "paused":
        return run
    command, quiet = [sys.executable, "-m", "research_fn", "resume", "--", run.id], subprocess.DEVNULL
    carrier = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)  # noqa: ASYNC220
    with suppress(TimeoutError):
        async with asyncio.timeout(20):
            while (run := await runs.get(run.id)).status == "paused" and carrier.poll() is None:
                await asyncio.sleep(0.1)
    return run
