"""A survey is stored without the large parts that have promises of their own, and read with them."""

import re

from research_fn.evidence.comparison import comparison
from research_fn.records.claim import Claim
from research_fn.records.run import Run
from research_fn.records.survey import Analysis, Graph


def without_parts(run: Run, analyses: list[Analysis]) -> Run:
    """Without the passages and abstracts that the analyses hold."""
    analysed = {analysis.paper.id for analysis in analyses}
    return run.but(
        claims=[_with_passages(claim, {}) for claim in run.claims],
        references=[p.but(abstract="", notes="") if p.id in analysed else p for p in run.references],
    )


def with_parts(run: Run, analyses: list[Analysis], graph: Graph) -> Run:
    """The stored run already holds the analyses that have no promise, because their child run failed."""
    if not (survey := run.survey):
        return run
    by_id = {analysis.paper.id: analysis for analysis in [*analyses, *survey.analyses]}
    analyses = [by_id[paper.id] for paper in run.references if paper.id in by_id]
    passages = {passage.key: passage.text for analysis in analyses for passage in analysis.passages}
    texts = dict(re.findall(r"(?ms)^## (\d+)\. [^\n]*\n\n(.*?)(?=\n\n## )", run.summary))
    sections = [section.but(text=texts.get(str(section.number), "")) for section in survey.sections]
    if analyses:
        survey = survey.but(analyses=analyses, table=comparison(analyses), graph=graph, sections=sections)
    return run.but(
        claims=[_with_passages(claim, passages) for claim in run.claims],
        references=[by_id[paper.id].paper if paper.id in by_id else paper for paper in run.references],
        survey=survey,
    )


def _with_passages(claim: Claim, passages: dict[str, str]) -> Claim:
    return claim.but(evidence=[item.but(passage=passages.get(item.key, "")) for item in claim.evidence])
