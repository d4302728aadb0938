"""Templates, and the filters that they use. Every value is escaped unless it is `Markup`."""

import re
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from research_fn.export.document import TONES, one_line, web_address
from research_fn.export.html import inline
from research_fn.records.run import ENDED, Run


def page(request: Request, name: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    state = request.app.state
    signed_in = state.lock.is_set and state.lock.admits(request)
    values |= {"embedded": state.runs.embedded, "signed_in": signed_in, "status": status}
    return HTMLResponse(
        _templates.get_template(f"{name}.html").render(values).encode(errors="replace"), status
    )


def _title(run: Run) -> str:
    if run.kind != "reproduce":
        return one_line(run.topic)
    papers = [paper.title for paper in run.references]
    return one_line(papers[0] if papers else PurePath(run.topic).name if run.topic[:1] == "/" else run.topic)


def _prose(message: str) -> Markup:
    """One of our own messages, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)))


def _dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 0.1 or not amount else 3 if amount >= 0.001 else 4}f}"


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def _byline(authors: list[str]) -> str:
    return one_line(" and ".join(authors) if len(authors) < 3 else f"{authors[0]} et al.")


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, auto_reload=False,
    trim_blocks=True, lstrip_blocks=True,
)  # fmt: skip
_templates.globals |= {"ENDED": ENDED, "TONES": TONES}
_templates.filters |= {
    "run_title": _title,
    "prose": _prose,
    "typeset": lambda text: Markup(inline(text)),
    "dollars": _dollars,
    "counted": _counted,
    "byline": _byline,
    "web_address": web_address,
}
