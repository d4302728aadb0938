"""A literature research agent. The Python API is `research_fn.runs`; other modules are internal."""
