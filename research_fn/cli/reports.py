"""A run's result, on stdout or in a file."""

import os
from pathlib import Path

from research_fn.cli import checkpoints
from research_fn.cli.invocation import result_json, tell
from research_fn.errors import BadInput, ResearchError
from research_fn.export import format_of, render
from research_fn.records.run import Run


def print_run(run: Run, *, as_json: bool) -> None:
    if as_json:
        result_json(run.but(progress=None))
    elif run.checkpoint:
        checkpoints.show(run)
    elif run.summary:
        checkpoints.print_markdown(run.summary)


def check_destination(path: Path, *, detached: bool = False) -> None:
    """Refuse a file that could not be written, before a run spends anything."""
    if detached:
        raise BadInput("A detached run writes no file; use `research-fn export` when it has ended.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise BadInput(f"Cannot write {path}; name a file in a folder that exists and is writable.")
    if format_of(path) in ("pdf", "docx"):  # shows a missing extra
        render(Run(id="trial", topic="trial", status="complete", summary="trial"), format_of(path))


def save(run: Run, path: Path) -> None:
    """An earlier file of that name stays whole unless the new one is."""
    data = render(run.but(progress=None), format_of(path))
    draft = path.with_name(f".research-fn.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise ResearchError(
            f"Cannot write {path}: {error.strerror}. The run is stored; try `research-fn export {run.id}`."
        ) from error
    tell(f"Wrote {path}")
