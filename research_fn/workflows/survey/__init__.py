from typing import Any

from research_fn.durable.flow import Workflow

WORKFLOWS: list[Workflow[..., Any]] = []
