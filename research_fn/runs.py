"""Start, watch, answer, cancel, resume and export runs. This is the Python API; every face is built on it."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, Self, get_args
from weakref import WeakValueDictionary

from research_fn.desk import names_a_file
from research_fn.durable.embedded import Embedded
from research_fn.durable.executor import Program
from research_fn.durable.home import Home
from research_fn.durable.promise import LIFETIME, Promise, Tree
from research_fn.durable.server import Server
from research_fn.errors import BadInput, Conflict, ResearchError
from research_fn.records.answer import Answer, Resumption
from research_fn.records.brief import Options
from research_fn.records.coverage import Coverage
from research_fn.records.run import ENDED, Checkpoint, Kind, Listing, Run
from research_fn.settings import Settings
from research_fn.status import call_of, describe, is_pause
from research_fn.uploads import Uploads, used_by
from research_fn.view import View, unknown_run
from research_fn.workflows import WORKFLOWS
from research_fn.workflows.opening import draw_up
from research_fn.workflows.reproduce.reading import find_paper
from research_fn.workflows.services import Services

__all__ = ["Runs"]

log = logging.getLogger(__name__)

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
        self.embedded = not self.settings.resonate_url
        self._home: Home = (
            Embedded(self.settings.home / "runs", self._program) if self.embedded else Server(self.settings)
        )
        self._executions: dict[str, asyncio.Task[None]] = {}
        self._views: WeakValueDictionary[str, View] = WeakValueDictionary()
        self._uploads = Uploads(self.settings.home)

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
        check_paper: bool = True,
        **options: Any,
    ) -> Run:
        """Start a run, or join the one that has this id, and return without waiting for it.

        Without `check_paper`, a paper to reproduce is neither sought on disk nor looked up beforehand.
        """
        if kind == "reproduce" and check_paper and names_a_file(topic):
            topic = self._locate(topic)
        run_id = await self._create(topic, kind, id, depth, options, check_paper)
        self._attend(run_id)
        return await self.get(run_id)

    async def get(self, id: str, *, progress: bool = False) -> Run:
        run = await self.view(id).read()
        return run if progress else run.but(progress=None)

    def view(self, id: str) -> View:
        """While someone keeps this, every look at the run reads only what has changed."""
        return self._views.setdefault(_valid_id(id), View(id, self._home, self._is_attended))

    async def watch(self, id: str, *, until_ended: bool = False) -> AsyncGenerator[Run]:
        """A snapshot with progress now and at every change, until the run ends or needs a person."""
        view, last = self.view(id), None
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
            if (run := await view.read()) != last:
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
        """Remove an embedded run for good, even a damaged one, with the uploads that no other run uses."""
        root = None
        with suppress(ResearchError):
            root = await self._home.root(_valid_id(id))
        if not await self._home.delete(_valid_id(id)):
            raise unknown_run(id)
        self._executions.pop(id, None)
        self._views.pop(id, None)
        await self._drop_unused(used_by([root] if root else []))

    async def adopt(self) -> None:
        """Execute the embedded runs that a process left unfinished. What waits for a person still waits."""
        for root in (await self._home.roots())[0] if self.embedded else ():
            if root.state == "pending" and not self._is_attended(root.id):
                with suppress(ResearchError):  # `list` names a damaged run
                    await self._refresh(root.id, tree := Tree())
                    if not tree.is_idle(root):
                        self._attend(root.id)

    async def prune(self, days: float | None = None) -> None:
        """Delete the embedded runs that ended over `days` ago, and old uploads that no run uses."""
        for root in (await self._home.roots())[0] if self.embedded and days else ():
            if days and root.state != "pending" and root.settled < time.time() - days * 24 * 3600:
                with suppress(BadInput):  # another process was quicker, or has yet to let go
                    await self.delete(root.id)
        await self._drop_unused(await asyncio.to_thread(self._uploads.old) if self.embedded else set())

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
        unfinished = {}
        for root in [root for root in roots if root.state == "pending"]:
            try:
                unfinished[root.id] = await self.get(root.id)
            except ResearchError as error:  # deleted or damaged since its root was read
                roots.remove(root)
                problems += [] if isinstance(error, BadInput) else [str(error)]
        roots.sort(key=lambda root: root.id not in unfinished or unfinished[root.id].status != "waiting")
        page = [
            unfinished.get(root.id) or describe(root, Tree(), attended=True)
            for root in roots[offset:][:limit]
        ]
        return Listing(runs=[*map(_in_short, page)], total=len(roots), problems=problems)

    async def _create(
        self,
        topic: str,
        kind: Kind,
        id: str | None,
        depth: int | None,
        given: dict[str, Any],
        check_paper: bool,
    ) -> str:
        run_id = _valid_id(f"{kind}-{secrets.token_hex(4)}" if id is None else id)
        arguments = self._arguments(topic, kind, depth, given)
        subject = " ".join(next(iter(arguments.values())).split())
        if not (root := await self._home.root(run_id)):
            if self.embedded:  # so that what the first step would refuse leaves no failed run behind
                brief = await draw_up(self._services, kind, arguments["options"], time.time() + LIFETIME)
                if kind == "reproduce" and check_paper:
                    await find_paper(self._services.sources, subject, brief.scope)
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
        if kind == "research":
            kwargs["depth"] = self.settings.depth if depth is None else depth
        elif depth is not None:
            raise BadInput(f"A depth applies to research, not to {kind}.")
        return self._program.bind({"func": kind, "args": [topic], "kwargs": kwargs})[1]

    def _locate(self, path: str) -> str:
        """A run may be resumed from another folder. On a server, the path names a file on the worker."""
        return str(Path(path).expanduser().absolute()) if self.embedded and path else path

    async def _unpause(self, id: str, model: str | None) -> None:
        tree = Tree()
        if (root := await self._refresh(id, tree)).state != "pending":
            return
        pauses = [wait for wait, notice in tree.waits(id) if is_pause(notice)]
        if model and self.embedded:
            await asyncio.to_thread(self._services.models.team, model)  # refuses a model with no endpoint
        if model or (pauses and not root.param.get("kwargs", {}).get("options", {}).get("model")):
            await self._home.amend(id, Resumption(model=model))
        for pause in pauses:
            await self._home.resolve(pause.id, Resumption(model=model))

    def _attend(self, id: str) -> None:
        async def execute(earlier: asyncio.Task[None] | None) -> None:
            if earlier:  # it may have been about to let go, and missed what just changed
                await asyncio.gather(earlier, return_exceptions=True)
            try:
                await self._home.execute(id)
            except ResearchError as error:  # in a server, nobody may be watching
                log.error("Run %s stopped: %s", id, error)
                raise
            if self._executions.get(id) is asyncio.current_task():
                del self._executions[id]

        if self._executes:
            self._executions[id] = asyncio.create_task(execute(self._executions.get(id)))

    def _is_attended(self, id: str) -> bool:
        execution = self._executions.get(id)
        return bool(execution and not execution.done()) or self._home.is_attended(id)

    async def _drop_unused(self, uploads: set[str]) -> None:
        if uploads:
            roots, unreadable = await self._home.roots()
            if not unreadable:  # such a run may be restored, and need them
                await asyncio.to_thread(self._uploads.remove, uploads - used_by(roots))

    async def _refresh(self, id: str, tree: Tree) -> Promise:
        await self._home.refresh(_valid_id(id), tree)
        if id not in tree:
            raise unknown_run(id)
        return tree[id]


def _in_short(run: Run) -> Run:
    stop = run.checkpoint and Checkpoint(
        name=run.checkpoint.name, actions=run.checkpoint.actions, id=run.checkpoint.id
    )
    # A reproduction's topic is an id or a path, so its paper stays to give it a title.
    papers = [paper.but(abstract="", notes="") for paper in run.references if run.kind == "reproduce"]
    parts = {"summary": "", "claims": [], "coverage": Coverage(), "survey": None, "reproduction": None}
    return run.but(**parts, references=papers, checkpoint=stop)


def _valid_id(id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", id):
        raise BadInput("An id has 1 to 128 letters, digits, `.`, `_` or `-`, and nothing else.")
    if id in (".", ".."):  # no URL could name it
        raise BadInput("An id needs more than dots; add letters or digits.")
    return id
