from collections.abc import Iterable
from typing import Any

from research_fn.durable.delivery import Delivery
from research_fn.durable.executor import Program
from research_fn.durable.flow import Workflow
from research_fn.durable.server import Server
from research_fn.settings import Settings
from research_fn.workflows.services import Services


def connect(
    settings: Settings, workflows: Iterable[Workflow[..., Any]], *, in_function: bool = False
) -> tuple[Delivery, Server, Services]:
    """What a function or a worker needs to execute a server's tasks."""
    server = Server(settings)
    services = Services(settings, board=server, in_function=in_function)
    program = Program(workflows, [services], settings.redact)
    return Delivery(server, program, settings.lease_seconds), server, services
