"""A report as PDF. The template receives the document as JSON, so no text is ever read as Typst."""

import json
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import typst

from research_fn.errors import ResearchError
from research_fn.export.appendix import appendix
from research_fn.export.document import Equation, Span, Table
from research_fn.export.formulas import formula
from research_fn.export.parsing import parse, title_of
from research_fn.records.run import Run


def pdf(run: Run) -> bytes:
    body = parse(run)
    document = {"title": title_of(run, body), "body": body, "appendix": appendix(run)}
    try:
        return _typeset(document, formulas=True)
    except typst.TypstError:
        pass  # a formula that Typst refuses must not cost the report
    try:
        return _typeset(document, formulas=False)
    except typst.TypstError as error:
        raise ResearchError(
            f"The PDF could not be typeset ({error}); export .html and print that."
        ) from error


def _typeset(document: dict[str, Any], formulas: bool) -> bytes:
    def data(part: Any) -> dict[str, Any]:
        fields = {"type": type(part).__name__, **vars(part)}
        match part:
            case Span(tex, "formula") | Equation(tex):
                root = formula(tex) if formulas else None
                fields["formula"] = root and asdict(root)
            case Table():
                fields |= {"weights": part.weights(), "wide": part.wide}
        return fields

    template = files(__package__).joinpath("report.typ").read_bytes()
    return typst.compile(template, sys_inputs={"document": json.dumps(document, default=data)})
