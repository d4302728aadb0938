"""A run as a file, in each format that a researcher passes on."""

import json
from pathlib import PurePath

from research_fn.errors import BadInput, needs_extra
from research_fn.records.run import Run

__all__ = ["GRAPH_FORMATS", "MEDIA_TYPES", "format_of", "render"]

MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "json": "application/json",
    "bib": "application/x-bibtex; charset=utf-8",
    "ris": "application/x-research-info-systems; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "svg": "image/svg+xml",
    "graphml": "application/graphml+xml",
}
GRAPH_FORMATS = ("svg", "graphml")  # a survey's citation graph, and not its report
_ALIASES = {"markdown": "md", "bibtex": "bib", "htm": "html"}


def format_of(path_or_name: str | PurePath) -> str:
    """The format that a file's extension, or a bare name such as `pdf`, stands for."""
    name = str(path_or_name).rpartition(".")[2].lower()
    name = _ALIASES.get(name, name)
    if name not in MEDIA_TYPES:
        known = ", ".join(f".{extension}" for extension in MEDIA_TYPES)
        raise BadInput(f"`{path_or_name}` names no export format; use one of {known}.")
    return name


def render(run: Run, format: str) -> bytes:
    """The file's bytes. Typesetting can take seconds, so asynchronous callers use a thread."""
    match format_of(format):
        case "pdf":
            with needs_extra("documents", "Export to PDF"):
                from research_fn.export.pdf import pdf
            return pdf(run)
        case "docx":
            with needs_extra("documents", "Export to DOCX"):
                from research_fn.export.word import docx
            return docx(run)
        case "html":
            from research_fn.export.html import page

            text = page(run)
        case "md":
            from research_fn.export.markdown import markdown

            text = markdown(run)
        case "csv":
            from research_fn.export.spreadsheet import spreadsheet

            text = spreadsheet(run)
        case "bib" | "ris" as name:
            from research_fn.export.bibliography import bibtex, ris

            text = bibtex(run.references) if name == "bib" else ris(run.references)
        case "svg" | "graphml" as name:
            from research_fn.export.graph import graphml, svg

            text = svg(run) if name == "svg" else graphml(run)
        case _:
            text = json.dumps(run.model_dump(mode="json"), ensure_ascii=False, indent=2) + "\n"
    return text.encode(errors="replace")
