"""A survey's comparison table, derived from its analyses."""

from research_fn.records.paper import ABSTRACT
from research_fn.records.survey import Analysis, Comparison, Finding, Row

_FIELDS = {"Method": "method", "Data sets": "datasets", "Metrics": "metrics", "Benchmarks": "benchmarks"}


def comparison(analyses: list[Analysis]) -> Comparison:
    """A row for each paper. A column that no paper fills is left out."""
    columns = {
        "Paper": [analysis.paper.title[:200] for analysis in analyses],
        "Year": [str(analysis.paper.year or "") for analysis in analyses],
        **{title: [_cell(getattr(a, name)) for a in analyses] for title, name in _FIELDS.items()},
        "Read": [how_read(a) + ", not analysed" * a.by_code for a in analyses],
    }
    filled = {title: cells for title, cells in columns.items() if any(cells) or title == "Paper"}
    rows = [
        Row(paper_id=analysis.paper.id, cells=[cells[index] for cells in filled.values()])
        for index, analysis in enumerate(analyses)
    ]
    return Comparison(columns=list(filled), rows=rows)


def how_read(analysis: Analysis) -> str:
    if analysis.read_as != "abstract":
        return "full text"
    return "abstract only" if any(p.section == ABSTRACT for p in analysis.passages) else "title only"


def _cell(field: Finding | list[Finding] | None) -> str:
    return field.text if isinstance(field, Finding) else ", ".join(finding.text for finding in field or [])
