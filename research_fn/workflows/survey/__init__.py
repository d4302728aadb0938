"""The guided survey: from a vague topic to an approved paper set and a written survey."""

from typing import Any

from research_fn.durable.flow import Workflow
from research_fn.workflows.survey.analysis import survey_analysis
from research_fn.workflows.survey.guide import survey
from research_fn.workflows.survey.section import survey_section

WORKFLOWS: list[Workflow[..., Any]] = [survey, survey_analysis, survey_section]
