"""Commands that offer the runs to a browser or to other programs."""

from typing import Annotated

from typer import Option, Typer

from research_fn.cli import options as flag
from research_fn.cli.invocation import Invocation, asynchronous, load_settings, tell
from research_fn.errors import needs_extra

app = Typer()


@app.command()
@asynchronous
async def serve(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs RESEARCH_API_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
) -> None:
    """Serve the web app and the REST API, until stopped."""
    with needs_extra("web", "The web app"):
        from research_fn.web.server import address_of, listen, run_server

    settings = load_settings(service=True)
    with listen(host, port, settings) as listener:
        tell(f"Serving the web app at {address_of(listener)}")
        Invocation.if_interrupted = (
            "" if settings.resonate_url else "Unfinished runs go on at the next start."
        )
        await run_server(settings, listener)


@app.command()
@asynchronous
async def mcp(libraries: flag.Libraries = None, offline: flag.Offline = False) -> None:
    """Serve the Model Context Protocol on stdin and stdout."""
    with needs_extra("mcp", "The MCP server"):
        from research_fn.mcp import serve_stdio

    await serve_stdio(load_settings(service=True), tuple(libraries or ()), offline)
