"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import sys
import traceback
from typing import Annotated, NoReturn

import typer

from research_fn.cli import operating, papers, running, serving, stored
from research_fn.cli.invocation import Invocation
from research_fn.errors import BadInput, ResearchError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for commands in (running, stored, papers, serving, operating):
    app.add_typer(commands.app)


@app.callback()
def _research_fn(
    verbose: Annotated[bool, typer.Option("--verbose", help="Show debug logs and tracebacks.")] = False,
) -> None:
    """Literature research in which every claim shows its evidence and a crash loses nothing."""


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # --verbose may stand before or after the command.
    words = sys.argv[1:] or ["--help"]
    end = words.index("--") if "--" in words else len(words)
    Invocation.verbose = "--verbose" in words[:end]
    words = [word for word in words[:end] if word != "--verbose"] + words[end:]
    try:
        sys.exit(app(words, prog_name="research-fn", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except ResearchError as error:
        _fail(str(error), 2 if isinstance(error, BadInput) else 1)
    except Exception as error:
        _fail(f"Unexpected {type(error).__name__}: {error}. Add --verbose to see where.", 1)


def _fail(message: str, code: int) -> NoReturn:
    details = traceback.format_exc() if Invocation.verbose else ""
    print(Invocation.redact(f"{details}Error: {message}"), file=sys.stderr)
    sys.exit(code)
