"""Log lines that carry the run's id and no secret."""

import json
import logging
from datetime import UTC, datetime

from research_fn.durable.current import current_run
from research_fn.settings import Settings


class _Lines(logging.Formatter):
    def __init__(self, settings: Settings, service: bool, verbose: bool) -> None:
        super().__init__()
        self._redact, self._service, self._verbose = settings.redact, service, verbose

    def format(self, record: logging.LogRecord) -> str:
        message = self._redact(super().format(record) if self._verbose else record.getMessage())
        if not self._service:
            return f"{record.name}: {message}"
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        # Cloud Logging reads the first three fields by these names.
        line = {"time": time, "severity": record.levelname, "message": message}
        return json.dumps(line | {"logger": record.name, "run_id": current_run.get()})


def configure(settings: Settings, *, service: bool, verbose: bool = False) -> None:
    """A service logs JSON lines to stderr; a command logs only when it is verbose. So do tracebacks."""
    handler = logging.StreamHandler() if service or verbose else logging.NullHandler()
    handler.setFormatter(_Lines(settings, service, verbose))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("research_fn").setLevel(logging.DEBUG if verbose else logging.INFO)
