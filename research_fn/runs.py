"""Start, watch, answer, cancel, resume and export runs. This is the Python API; every face is built on it."""

import asyncio
import re
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, Self, get_args

from research_fn.desk import names_a_file
from research_fn.durable.embedded import Embedded
from research_fn.durable.executor import Program
from research_fn.durable.home import Home
from research_fn.durable.promise import LIFETIME, Promise, Tree
from research_fn.durable.server import Server
from research_fn.errors import BadInput, Conflict, NotFound
from research_fn.records.answer import Answer, Resumption
from research_fn.records.brief import Options
from research_fn.records.coverage import Coverage
from research_fn.records.run import ENDED, Checkpoint, Kind, Listing, Run
from research_fn.settings import Settings
from research_fn.status import Progress, call_of, describe, is_pause
from research_fn.workflows import WORKFLOWS
from research_fn.workflows.opening import draw_up
from research_fn.workflows.services import Services

__all__ = ["Runs"]

_LOOK_EVERY = 0.25  # seconds


class Runs:
    """The runs in RESEARCH_HOME, or on the server at RESONATE_URL.

    Embedded runs execute in this process while the `async with` block lasts, and pause when it ends.
    With `execute=False` they are only stored, for another process to resume.
    """

    def __init__(self, settings: Settings | None = None, *, execute: bool = True) -> None:
        self.settings = settings or Settings.load()
        self._executes = execute
        self._services = Services(self.settings)
        self._program = Program(WORKFLOWS, [self._services], self.settings.redact)
        self._embedded = not self.settings.resonate_url
        self._home: Home = (
            Embedded(self.settings.home / "runs", self._program) if self._embedded else Server(self.settings)
        )
        self._executions: dict[str, asyncio.Task[None]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        for execution in self._executions.values():
            execution.cancel()
        await asyncio.gather(*self._executions.values(), return_exceptions=True)
        await self._services.aclose()
        await self._home.aclose()

    async def start(
        self,
        topic: str,
        *,
        kind: Kind = "research",
        id: str | None = None,
        depth: int | None = None,
        **options: Any,
    ) -> Run:
        """Start a run, or join the one that has this id, and return at once."""
        run_id = await self._create(topic, kind, id, depth, options)
        self._attend(run_id)
        return await self.get(run_id)

    async def get(self, id: str, *, progress: bool = False) -> Run:
        tree = Tree()
        return await self._read(id, tree, Progress(tree), progress)

    async def watch(self, id: str, *, until_ended: bool = False) -> AsyncGenerator[Run]:
        """A snapshot with progress now and at every change, until the run ends or needs a person."""
        tree, last = Tree(), None
        progress = Progress(tree)
        while True:
            execution = self._executions.get(id)
            busy = bool(execution and not execution.done())
            if (
                execution
                and execution.done()
                and not execution.cancelled()
                and (error := execution.exception())
            ):
                raise error
            if (run := await self._read(id, tree, progress, True)) != last:
                yield (last := run)
            if run.status in ENDED or (run.status != "running" and not until_ended):
                return
            if execution and busy:
                await asyncio.wait([execution], timeout=_LOOK_EVERY)
            else:
                await asyncio.sleep(_LOOK_EVERY)

    async def wait(self, id: str, timeout: float | None = None) -> Run:
        """The run once it has ended or needs a person, or as it stands after `timeout` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout), aclosing(self.watch(id)) as snapshots:
                return [run async for run in snapshots if run.status != "running"][-1].but(progress=None)
        return await self.get(id)

    async def answer(self, id: str, action: str, **details: Any) -> Run:
        """Decide at the checkpoint where a run waits. A refused answer changes nothing."""
        answer = Answer.checked(action=action, **details)
        run = await self.get(id)
        if not run.checkpoint or not run.checkpoint.id:
            raise Conflict(f"Run {id} is {run.status}, and waits for no answer.")
        answer.check(run.checkpoint)
        if not await self._home.resolve(run.checkpoint.id, answer):
            raise Conflict(f"The checkpoint `{run.checkpoint.name}` has been answered already.")
        self._attend(id)
        return await self.get(id)

    async def resume(self, id: str, *, model: str | None = None) -> Run:
        """Go on from the last finished step, with another model if one is named."""
        await self._unpause(id, Options.checked(model=model).model)
        self._attend(id)
        return await self.get(id)

    async def cancel(self, id: str) -> Run:
        """Stop every branch. A run that has ended stays as it is."""
        tree = Tree()
        if (await self._refresh(id, tree)).state == "pending":
            await self._home.cancel(id)
            for wait, _ in tree.waits(id):
                await self._home.cancel(wait.id)
        return await self.get(id)

    async def delete(self, id: str) -> None:
        """Remove an embedded run for good, even a damaged one."""
        if not await self._home.delete(_valid_id(id)):
            raise _unknown(id)
        self._executions.pop(id, None)

    async def export(self, id: str, format: str) -> bytes:
        """The report as md, json, bib, ris, csv, html, pdf or docx; a survey's graph as svg or graphml."""
        from research_fn.export import render

        run = await self.get(id)
        if not run.summary:
            raise Conflict(f"Run {id} is {run.status}, and has no report to export.")
        return await asyncio.to_thread(render, run, format)

    async def list(self, *, limit: int | None = None, offset: int = 0) -> Listing:
        """Runs without their reports: those that wait for a decision first, then the newest."""
        roots, problems = await self._home.roots()
        roots.sort(key=lambda root: (-root.created, root.id))
        unfinished = {root.id: await self.get(root.id) for root in roots if root.state == "pending"}
        roots.sort(key=lambda root: root.id not in unfinished or unfinished[root.id].status != "waiting")
        page = [
            unfinished.get(root.id) or describe(root, Tree(), attended=True)
            for root in roots[offset:][:limit]
        ]
        return Listing(runs=[*map(_in_short, page)], total=len(roots), problems=problems)

    async def _create(
        self, topic: str, kind: Kind, id: str | None, depth: int | None, given: dict[str, Any]
    ) -> str:
        run_id = _valid_id(f"{kind}-{secrets.token_hex(4)}" if id is None else id)
        arguments = self._arguments(topic, kind, depth, given)
        subject = " ".join(next(iter(arguments.values())).split())
        if not (root := await self._home.root(run_id)):
            if self._embedded:  # so that what the first step would refuse leaves no failed run behind
                await draw_up(self._services, kind, arguments["options"], time.time() + LIFETIME)
            root = await self._home.start(run_id, kind, arguments)
        if (standing := call_of(root)) != (kind, subject):
            raise Conflict(
                f"The id {run_id} is taken by a {standing[0]} run on “{standing[1][:80]}”; choose another."
            )
        return run_id

    def _arguments(self, topic: str, kind: str, depth: int | None, given: dict[str, Any]) -> dict[str, Any]:
        if kind not in get_args(Kind):
            raise BadInput(f"There is no kind of run `{kind}`; the kinds are {', '.join(get_args(Kind))}.")
        # A server's workers have settings of their own, so limits that were set here travel with the run.
        limits = {
            name: getattr(self.settings, name) for name in ("breadth", "rounds", "max_cost", "max_tokens")
        }
        chosen = {
            name: value for name, value in limits.items() if value != Settings.model_fields[name].default
        }
        chosen |= {name: value for name, value in given.items() if value is not None}
        if isinstance(libraries := chosen.get("libraries"), list | tuple):
            chosen["libraries"] = [self._locate(str(path)) for path in libraries]
        kwargs: dict[str, Any] = {"options": Options.checked(**chosen)}
        if kind == "reproduce" and names_a_file(topic):
            topic = self._locate(topic)
        if kind == "research":
            kwargs["depth"] = self.settings.depth if depth is None else depth
        elif depth is not None:
            raise BadInput(f"A depth applies to research, not to {kind}.")
        return self._program.bind({"func": kind, "args": [topic], "kwargs": kwargs})[1]

    def _locate(self, path: str) -> str:
        """A run may be resumed from another folder. On a server, the path names a file on the worker."""
        return str(Path(path).expanduser().absolute()) if self._embedded and path else path

    async def _unpause(self, id: str, model: str | None) -> None:
        tree = Tree()
        if (root := await self._refresh(id, tree)).state != "pending":
            return
        pauses = [wait for wait, notice in tree.waits(id) if is_pause(notice)]
        if model and self._embedded:
            await asyncio.to_thread(self._services.models.team, model)  # refuses a model with no endpoint
        if model or (pauses and not root.param.get("kwargs", {}).get("options", {}).get("model")):
            await self._home.amend(id, Resumption(model=model))
        for pause in pauses:
            await self._home.resolve(pause.id, Resumption(model=model))

    def _attend(self, id: str) -> None:
        async def execute(earlier: asyncio.Task[None] | None) -> None:
            if earlier:  # it may have been about to let go, and missed what just changed
                await asyncio.gather(earlier, return_exceptions=True)
            await self._home.execute(id)
            if self._executions.get(id) is asyncio.current_task():
                del self._executions[id]

        if self._executes:
            self._executions[id] = asyncio.create_task(execute(self._executions.get(id)))

    async def _read(self, id: str, tree: Tree, progress: Progress, with_progress: bool) -> Run:
        # Asked before reading: a holder that ends in between must not make a finished run look paused.
        execution = self._executions.get(_valid_id(id))
        attended = bool(execution and not execution.done()) or self._home.is_attended(id)
        root = await self._refresh(id, tree)
        run, branch = describe(root, tree, attended=attended), progress.of(root)
        # The steps know what a failed child spent, and what a run without a result has spent so far.
        usage = max(run.usage, branch.usage, key=lambda usage: usage.model_calls)
        return run.but(usage=usage, progress=branch if with_progress else None)

    async def _refresh(self, id: str, tree: Tree) -> Promise:
        await self._home.refresh(_valid_id(id), tree)
        if id not in tree:
            raise _unknown(id)
        return tree[id]


def _in_short(run: Run) -> Run:
    stop = run.checkpoint and Checkpoint(
        name=run.checkpoint.name, actions=run.checkpoint.actions, id=run.checkpoint.id
    )
    return run.but(summary="", claims=[], references=[], coverage=Coverage(), survey=None, checkpoint=stop)


def _valid_id(id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", id):
        raise BadInput("An id has 1 to 128 letters, digits, `.`, `_` or `-`, and nothing else.")
    return id


def _unknown(id: str) -> NotFound:
    return NotFound(f"There is no run {id}; `research-fn list` shows those that exist.")
