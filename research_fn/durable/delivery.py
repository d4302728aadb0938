"""Takes tasks from a server, whether it pushes them to a function or a worker polls for them."""

import asyncio
import logging
import uuid

import msgspec
from resonate.error import ConnectorError, ResonateError, ServerError
from resonate.transport import ExecuteMsg

from research_fn.durable.executor import Executor, Program
from research_fn.durable.promise import run_of
from research_fn.durable.server import Server
from research_fn.errors import BadInput, NotFound, ResearchError

log = logging.getLogger(__name__)


def read_message(message: bytes | str) -> tuple[str, int]:
    """The task's id and version. Nothing else is taken from a message: our token would follow a URL in it."""
    try:
        parsed = msgspec.json.decode(message, type=ExecuteMsg)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise BadInput(f"The body is not a Resonate `execute` message: {error}.") from None
    if not (parsed.task_id and parsed.task_id.isprintable()) or not 0 <= parsed.version < 2**63:
        raise BadInput("The message names no task, or no possible version of one.")
    return parsed.task_id, parsed.version


class Delivery:
    def __init__(self, server: Server, program: Program, lease: float) -> None:
        self._server = server
        self._executor = Executor(program, server.network, lease, server.network.token)

    async def execute(self, task_id: str, version: int) -> str:
        try:
            if task_id == run_of(task_id) and await self._server.root(task_id):
                await self._server.enlist(task_id)
            outcome = await self._executor.execute(task_id, version)
        except ResonateError as error:
            if isinstance(error, ServerError) and error.code in (400, 404):
                raise NotFound(f"The server has no such task: {error.message}") from error
            raise ResearchError(str(error.error if isinstance(error, ConnectorError) else error)) from error
        log.info("Task %s: %s", task_id, outcome)
        return outcome

    async def poll(self, group: str) -> None:
        """Execute a group's tasks until cancelled."""
        await self._server.root("research-fn")  # a wrong address or token fails here, with its cause

        async def attempt(message: str) -> None:
            try:
                await self.execute(*read_message(message))
            except ResearchError as error:
                log.warning("%s The server will deliver the task again.", error)

        async with asyncio.TaskGroup() as tasks:
            async for message in self._server.network.messages(group, uuid.uuid4().hex):
                tasks.create_task(attempt(message))
