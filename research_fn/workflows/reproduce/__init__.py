"""Reproduce a paper. Start reading at root.py."""

from typing import Any

from research_fn.durable.flow import Workflow
from research_fn.workflows.reproduce.bench import check_sandbox, run_experiment
from research_fn.workflows.reproduce.root import reproduce

WORKFLOWS: list[Workflow[..., Any]] = [reproduce, check_sandbox, run_experiment]
