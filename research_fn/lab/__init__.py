"""Repositories, data set samples, and sandboxes for code that nobody has reviewed."""

from research_fn.lab.lab import Lab
from research_fn.lab.sandbox import NoSandbox

__all__ = ["Lab", "NoSandbox"]
