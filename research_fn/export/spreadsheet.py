"""A row for each claim and piece of evidence."""

import csv
import io
import unicodedata
from collections.abc import Iterator

from research_fn.export.appendix import FROM_NOTES, reference
from research_fn.export.document import one_line
from research_fn.records.paper import NOTES, Paper
from research_fn.records.run import Run

COLUMNS = (
    "claim_number", "claim", "verdict", "reason", "quote", "section", "page",
    "reference", "paper_id", "title", "authors", "year", "url", "withdrawn",
)  # fmt: skip


def spreadsheet(run: Run) -> str:
    out = io.StringIO()
    out.write("\ufeff")  # without it, Excel reads the file in the local code page
    # Every cell is quoted, so that a program that splits at semicolons finds no new cell to evaluate.
    writer = csv.DictWriter(out, COLUMNS, quoting=csv.QUOTE_ALL)
    out.write(",".join(COLUMNS) + "\r\n")
    writer.writerows({column: _inert(value) for column, value in row.items()} for row in _rows(run))
    return out.getvalue()


def _rows(run: Run) -> Iterator[dict[str, object]]:
    quoted = set()
    for number, claim in enumerate(run.claims, 1):
        row = {"claim_number": number, "claim": claim.text, "verdict": claim.verdict, "reason": claim.reason}
        if not claim.evidence:
            yield row
        for evidence in claim.evidence:
            quoted.add(evidence.paper_id)
            section = FROM_NOTES if evidence.section == NOTES else evidence.section
            where = {"quote": evidence.quote, "section": section, "page": evidence.page}
            yield row | where | _paper(*reference(run, evidence))
    for number, paper in enumerate(run.references, 1):
        if paper.id not in quoted:
            yield _paper(number, paper)


def _paper(number: int | None, paper: Paper) -> dict[str, object]:
    return {
        "reference": number,
        "paper_id": paper.id,
        "title": paper.title,
        "authors": "; ".join(paper.authors),
        "year": paper.year,
        "url": paper.url,
        "withdrawn": "yes" if paper.withdrawn else "no",
    }


def _inert(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = "" if value is None else one_line(str(value))
    return f"'{text}" if unicodedata.normalize("NFKC", text).startswith(("=", "+", "-", "@")) else text
