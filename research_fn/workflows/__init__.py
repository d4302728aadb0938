"""The generators, their steps and their prompts."""

from typing import Any

from research_fn.durable.flow import Workflow
from research_fn.workflows import reproduce, survey
from research_fn.workflows.research import research

# Stored runs name these, and number their steps by position: see docs/architecture.md before changing one.
WORKFLOWS: list[Workflow[..., Any]] = [research, *survey.WORKFLOWS, *reproduce.WORKFLOWS]
