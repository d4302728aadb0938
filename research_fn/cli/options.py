"""The arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunId = Annotated[str, Argument(metavar="ID", help="The run's id.")]
NewId = Annotated[str | None, Option("--id", metavar="ID", help="Name the run. The same id is the same run.")]
Model = Annotated[str | None, Option(metavar="NAME", help="The model for every call.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="The most the whole run may cost.  [default: 1]")
]
MaxTokens = Annotated[int | None, Option(metavar="N", help="The most tokens the whole run may use.")]
Categories = Annotated[
    list[str] | None, Option("--category", metavar="C", help="Only this arXiv category; repeatable.")
]
Since = Annotated[str | None, Option(metavar="DATE", help="Only papers from this day, month or year on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only papers up to this day, month or year.")]
Libraries = Annotated[
    list[str] | None,
    Option("--library", metavar="PATH", help="Your own papers: a bibliography, PDF or folder; repeatable."),
]
Offline = Annotated[bool, Option("--offline", help="Use the libraries and no remote source.")]
Yes = Annotated[bool, Option("--yes", help="Approve every checkpoint.")]
Detach = Annotated[bool, Option("--detach", help="Print the id and let the run go on in the background.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 3 if the result is partial.")]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write .md, .json, .bib, .ris, .csv, .html, .pdf, .docx, or a survey's .svg or .graphml.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
