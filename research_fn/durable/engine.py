"""The SDK's local engine, holding one run and writing its promises to disk."""

import asyncio
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
from resonate.connections.local import (
    DurablePromise,
    ServerState,
    Task,
    unwrap_request_envelope,
    wrap_response_envelope,
)

from research_fn.durable.executor import Executor, Program
from research_fn.durable.promise import Wire, now_ms
from research_fn.durable.store import Store

_LOOK_EVERY = 0.1  # seconds between looks for a cancel or an answer from another process


class _State(ServerState):
    """Notes what changed, and replaces the stock scans over all promises with indexes."""

    def __init__(self) -> None:
        super().__init__()
        self.changed: dict[str, DurablePromise] = {}
        self.open: dict[str, DurablePromise] = {}  # pending runs and waits
        self._steps: defaultdict[str, list[DurablePromise]] = defaultdict(list)

    def restore(self, wire: Wire) -> None:
        promise = self.promises[wire["id"]] = DurablePromise(
            id=wire["id"], state=wire["state"], param=wire.get("param"), value=wire.get("value"),
            tags=wire["tags"], timeout_at=wire["timeoutAt"], created_at=wire["createdAt"],
            settled_at=wire.get("settledAt"), awaiters=set(), subscribers=set(),
        )  # fmt: skip
        self._index(promise)
        if promise.state == "pending" and "resonate:target" in promise.tags:
            self.tasks[promise.id] = Task(
                id=promise.id, state="pending", version=0, pid=None, ttl=None, resumes=set()
            )

    def _index(self, promise: DurablePromise) -> None:
        if (parent := promise.tags.get("resonate:parent", promise.id)) != promise.id:
            self._steps[parent].append(promise)
        if promise.state == "pending" and promise.tags.get("resonate:scope") == "global":
            self.open[promise.id] = promise

    def promise_create(self, now: int, corr_id: Any, req: Any) -> dict[str, Any]:
        is_new = req["id"] not in self.promises
        reply = super().promise_create(now, corr_id, req)
        if is_new:
            self.changed[req["id"]] = self.promises[req["id"]]
            self._index(self.promises[req["id"]])
        return reply

    def enqueue_settle(self, promise_id: str) -> None:
        self.changed[promise_id] = self.promises[promise_id]
        self.open.pop(promise_id, None)
        if task := self.tasks.get(promise_id):
            task.state = "fulfilled"

    def preload(self, promise_id: str) -> list[dict[str, Any]]:
        # Only a task that is being acquired needs its steps: a running one has seen them.
        wanted = self.tasks[promise_id].state == "pending"
        return (
            [step.to_record() for step in self._steps[promise_id] if step.state != "pending"]
            if wanted
            else []
        )

    def _no_timer(self, *args: Any, **kwargs: Any) -> None:
        """The OS lock stands in for task leases, and `Engine` expires the open promises."""

    set_p_timeout = del_p_timeout = set_t_timeout = del_t_timeout = _no_timer


class Engine:
    """The network that an executor talks to in embedded mode. Its caller holds the run's lock."""

    def __init__(self, program: Program, path: Path, run_id: str) -> None:
        self._run_id = run_id
        self._state = _State()
        self._executor = Executor(program, self)
        self._reader, self._writer = Store(path), Store(path)
        self._disk = ThreadPoolExecutor(1, "store")
        self._commit: asyncio.Task[None] | None = None  # the one that new changes will join
        self._committing = asyncio.Lock()
        self._work: set[asyncio.Task[Any]] = set()
        self._stirred = asyncio.Event()
        self._failure: BaseException | None = None

    async def run(self) -> None:
        """Execute until the run ends, or everything in it waits for a person."""
        try:
            await self.start()
            while self._work and not self._failure and self._run_id in self._state.open:
                self._stirred.clear()
                timer = asyncio.get_running_loop().call_later(_LOOK_EVERY, self._stirred.set)
                await self._stirred.wait()
                timer.cancel()
                self._look_outside()
        finally:
            await self.stop()
        if self._failure:
            raise self._failure

    async def start(self) -> None:
        for wire in await asyncio.get_running_loop().run_in_executor(self._disk, self._writer.all):
            self._state.restore(wire)
        self._look_outside()
        if self._run_id in self._state.open:
            for task in self._state.tasks.values():
                self._spawn(self._executor.execute(task.id, task.version))

    async def stop(self) -> None:
        work, self._state.tasks = list(self._work), {}
        for task in work:
            task.cancel()
        try:
            await asyncio.gather(*work, return_exceptions=True)
            await self._write()
        finally:
            self._reader.close()
            await asyncio.get_running_loop().run_in_executor(self._disk, self._writer.close)
            self._disk.shutdown(wait=False)

    async def send(self, req: str, headers: dict[str, str] | None = None) -> str:
        request = unwrap_request_envelope(msgspec.json.decode(req))
        if request["kind"] == "promise.get":  # from disk, to see another process's cancel at once
            found = self._reader.get(request["id"])
            reply = request | {"status": 200 if found else 404, "promise": found}
        else:
            reply = self._state.apply(now_ms(), request)
            commit = self._pass_on()
            # All else follows from the steps' results on a replay, so only they wait for the disk.
            if commit and request["kind"] == "promise.settle":
                await asyncio.shield(commit)
                if self._failure:
                    raise asyncio.CancelledError  # no workflow may go on as if the result were safe
        return msgspec.json.encode(wrap_response_envelope(reply)).decode()

    def _look_outside(self) -> None:
        now = now_ms()
        for promise in list(self._state.open.values()):
            if promise.id == self._run_id or "resonate:external" in promise.tags:
                stored = self._reader.get(promise.id)
                if stored and stored["state"] != "pending":
                    self._state.promise_settle(now, None, stored)
            self._state.try_auto_timeout(now, promise.id)
        self._pass_on()

    def _pass_on(self) -> "asyncio.Task[None] | None":
        """Execute the tasks that became ready, and return the commit that will hold what changed."""
        while self._state.outgoing:
            task = self._state.outgoing.pop(0).message["data"]["task"]
            self._spawn(self._executor.execute(task["id"], task["version"]))
        if self._state.changed and not self._commit:
            self._commit = self._spawn(self._write())
        return self._commit

    async def _write(self) -> None:
        """Everything that changed while the last commit was being synced shares the next one."""
        async with self._committing:
            batch = [promise.to_record() for promise in self._state.changed.values()]
            self._state.changed, self._commit = {}, None
            try:
                if batch and not self._failure:
                    writing = asyncio.get_running_loop().run_in_executor(
                        self._disk, self._writer.write, batch
                    )
                    await asyncio.shield(writing)
            except Exception as error:
                self._failure = error

    def _spawn(self, work: Any) -> "asyncio.Task[Any]":
        task = asyncio.create_task(work)
        self._work.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._work.discard(task)
        if not task.cancelled() and task.exception() and self._state.tasks:
            self._failure = self._failure or task.exception()
        if self._failure or not self._work:
            self._stirred.set()
