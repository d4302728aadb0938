"""Executes one task: a workflow from its start until it ends or has to wait."""

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, cast

import msgspec
from pydantic import BaseModel
from resonate.context import Context as SdkContext
from resonate.core import Core
from resonate.dependencies import DependencyMap
from resonate.error import ApplicationError, PlatformError, ResonateError, ServerError
from resonate.heartbeat import AsyncHeartbeat, NoopHeartbeat
from resonate.observability import noop_observer
from resonate.registry import Registry
from resonate.types import PromiseRecord, PromiseSettleReq, TaskData
from resonate_base.connections import Network

from research_fn.durable.current import current_run
from research_fn.durable.driver import STEP, bind, drive
from research_fn.durable.flow import BeginStep, Failed, Workflow
from research_fn.durable.promise import amendment_id, run_of, storable
from research_fn.durable.protocol import CODEC, FrugalSender
from research_fn.errors import BadInput, ResearchError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Program:
    """The workflows that a process executes, and the objects that their steps share."""

    workflows: Iterable[Workflow[..., Any]]
    shared: Iterable[object] = ()
    redact: Callable[[str], str] = str

    def bind(self, call: object) -> tuple[Workflow[..., Any], dict[str, Any]]:
        """The workflow that a promise's param names, and its validated arguments."""
        try:
            task = msgspec.convert(call, TaskData)
        except msgspec.ValidationError as error:
            raise BadInput(f"The promise does not describe a call: {error}.") from None
        for workflow in self.workflows:
            if (workflow.name, 1) == (task.func, task.version):
                return workflow, bind(workflow, task.args, task.kwargs)
        names = ", ".join(workflow.name for workflow in self.workflows)
        raise BadInput(f"There is no function `{task.func}` at version {task.version}; there are: {names}.")


class Executor:
    def __init__(
        self, program: Program, network: Network, lease: float | None = None, token: str | None = None
    ) -> None:
        """With no lease, tasks are held for good and nothing sends heartbeats."""
        self._program, self._lease = program, lease
        self._sender = FrugalSender(network, token)
        self._pid = uuid.uuid4().hex
        self._registry = Registry()
        self._registry.register(STEP, _run_step)
        for workflow in program.workflows:
            self._registry.register(workflow.name, _run_workflow)

    async def execute(self, task_id: str, version: int) -> str:
        """Returns `done`, `suspended`, or `taken` when another delivery of the task has won it."""
        current_run.set(run_of(task_id))
        try:
            return await self._execute(task_id, version)
        except ResonateError as error:
            if isinstance(error, ServerError) and error.code == 409:
                return "taken"
            raise

    async def _execute(self, task_id: str, version: int) -> str:
        ttl = int((self._lease or 0) * 1000)
        acquired = await self._sender.task_acquire(task_id, version, self._pid, ttl)
        try:
            promise = CODEC.decode_promise(acquired.promise)
            workflow, arguments = self._program.bind(promise.param.data)
        except (BadInput, ResonateError) as error:
            # The SDK would release the task, and the server would deliver it again for ever.
            refusal = PromiseSettleReq(id=task_id, state="rejected", value=CODEC.encode(error))
            await self._sender.task_fulfill(task_id, acquired.task.version, refusal)
            return "done"

        task = _Task(self._program, self._sender, promise, workflow, arguments)
        dependencies = DependencyMap()
        dependencies.insert(task)
        core = Core(
            sender=self._sender,
            fencing=self._sender,
            codec=CODEC,
            registry=self._registry,
            resolver=lambda group: f"poll://any@{group}" if group else promise.tags["resonate:target"],
            # One for each task: newer servers refuse a heartbeat that mixes runs.
            heartbeat=AsyncHeartbeat(self._pid, ttl // 4, self._sender) if ttl else NoopHeartbeat(),
            pid=self._pid,
            ttl=ttl,
            deps=dependencies,
            observer=noop_observer,
        )
        try:
            return await core.execute_until_blocked_outer(
                task_id, acquired.task.version, promise, acquired.preload
            )
        finally:
            task.abandon()


@dataclass
class _Task:
    """One execution of a task. Its steps see it as their `Step`."""

    program: Program
    sender: FrugalSender
    promise: PromiseRecord
    workflow: Workflow[..., Any]
    arguments: dict[str, Any]
    steps: set["asyncio.Task[Any]"] = field(default_factory=set)
    abandoned: bool = False

    @property
    def run_id(self) -> str:
        return run_of(self.promise.id)

    @property
    def deadline(self) -> float:
        return self.promise.timeout_at / 1000

    def use[T](self, kind: type[T]) -> T:
        return next(item for item in self.program.shared if isinstance(item, kind))

    async def ensure_wanted(self) -> None:
        root = await self._get(self.run_id)
        if root is None or root.state != "pending":
            raise Failed("The run has ended.")

    async def amendments[T: BaseModel](self, kind: type[T]) -> list[T]:
        changes: list[T] = []
        while found := await self._get(amendment_id(self.run_id, len(changes) + 1)):
            changes.append(kind.model_validate(CODEC.decode(found.param)))
        return changes

    async def _get(self, promise_id: str) -> PromiseRecord | None:
        try:
            return await self.sender.promise_get(promise_id)
        except ResonateError as error:
            if isinstance(error, ServerError) and error.code == 404:
                return None
            raise PlatformError([error]) from error  # an outage must not be stored as the step's result

    async def stored(self, work: Awaitable[Any]) -> msgspec.Raw:
        """The result as JSON, or an error that holds only a message, with no secret in it."""
        try:
            return msgspec.Raw(storable(await work))
        except (ResearchError, Failed) as error:
            raise ApplicationError(self.program.redact(str(error))) from None
        except Exception as error:
            log.debug("Unexpected error in %s", self.promise.id, exc_info=True)
            raise ApplicationError(self.program.redact(f"{type(error).__name__}: {error}")[:2000]) from None

    def abandon(self) -> None:
        """The SDK leaves a cancelled task's steps running."""
        self.abandoned = True
        for step in self.steps:
            step.cancel()


async def _run_workflow(sdk: SdkContext, *args: Any, **kwargs: Any) -> Any:
    task = sdk.get_dependency(_Task)
    return await task.stored(drive(sdk, task.workflow, task.arguments))


async def _run_step(sdk: SdkContext, work: BeginStep) -> Any:
    task = sdk.get_dependency(_Task)
    if task.abandoned:
        raise asyncio.CancelledError
    task.steps.add(cast("asyncio.Task[Any]", asyncio.current_task()))
    return await task.stored(work.step(task, *work.args, **work.kwargs))
