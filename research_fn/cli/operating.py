"""Commands for whoever operates research-fn."""

from typing import Annotated

from typer import Option, Typer

from research_fn.cli import options as flag
from research_fn.cli.invocation import asynchronous, load_settings, result
from research_fn.errors import BadInput

app = Typer()


@app.command()
@asynchronous
async def worker(
    group: Annotated[
        str, Option(metavar="NAME", help="`sandbox` takes a function's experiments.")
    ] = "default",
) -> None:
    """Execute the runs of the server at RESONATE_URL, until stopped."""
    import re

    from research_fn.workflows import WORKFLOWS
    from research_fn.workflows.serving import connect

    if not re.fullmatch(r"[A-Za-z0-9_-]+", group):
        raise BadInput("A group's name has letters, digits, `_` or `-`, and nothing else.")
    delivery, server, services = connect(load_settings(service=True), WORKFLOWS)
    try:
        await delivery.poll(group)
    finally:
        await services.aclose()
        await server.aclose()


@app.command()
@asynchronous
async def doctor(as_json: flag.Json = False) -> int:
    """Check the model, the sources, the store, the server and the sandbox."""
    import json

    from research_fn.doctor import examine

    checks = await examine(load_settings())
    width = max(len(check.name) for check in checks)
    lines = (f"{check.state:8} {check.name:{width}}  {check.detail}" for check in checks)
    result(
        json.dumps({"checks": [check.model_dump() for check in checks]}, indent=2)
        if as_json
        else "\n".join(lines)
    )
    return int(any(check.state == "failed" for check in checks))
