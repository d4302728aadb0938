from contextvars import ContextVar

# The run whose task is executing, for log lines.
current_run: ContextVar[str | None] = ContextVar("current_run", default=None)
