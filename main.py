"""The Cloud Functions entry point. A Resonate server pushes each run and child run to `handler`."""

from research_fn.function import cloud_function
from research_fn.workflows import WORKFLOWS

handler = cloud_function(WORKFLOWS)
