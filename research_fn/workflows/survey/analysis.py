"""The child run that analyses one approved paper."""

import re
from collections.abc import Callable
from typing import Any

from research_fn.durable.flow import Context, Failed, Flow, workflow
from research_fn.evidence.extraction import core_sentence, named, on_record, stated
from research_fn.records.base import Record
from research_fn.records.brief import Brief
from research_fn.records.budget import Usage
from research_fn.records.coverage import Coverage
from research_fn.records.paper import KEY_LENGTH, Paper, Passage
from research_fn.records.survey import Analysis, Finding, Work
from research_fn.workflows.prompts import survey as prompts
from research_fn.workflows.survey.fetching import Perusal, peruse
from research_fn.workflows.survey.ledger import Ledger, entry, items, line

BY_CODE = (
    "Where no model's analysis of a paper could be used, code quoted its core claim and left the rest empty."
)


class Analysed(Record):
    analysis: Analysis
    cited_by: list[Work] = []
    extends: dict[str, str] = {}
    usage: Usage = Usage()
    coverage: Coverage = Coverage()


@workflow
def survey_analysis(ctx: Context, paper: Paper, peers: list[Work], brief: Brief) -> Flow[Analysed]:
    """Read a paper, and have a model say what its passages claim, use and admit."""
    ledger = Ledger(brief)
    try:
        read = yield from ctx.run(peruse, paper, peers, brief.lineage[0], brief)
    except Failed as failure:
        ledger.report(f"Reading {paper.id} failed: {failure}")
        read = Perusal(passages=on_record(paper))
    ledger.take(read.coverage)
    read_as = next((reading.read_as for reading in read.coverage.readings), "abstract")
    blank = Analysis(paper=paper, read_as=read_as, passages=read.passages, works_cited=read.works_cited)
    reply = yield from ledger.ask(ctx, prompts.analyse(paper, read.passages), "analysed the paper", 1)
    if not (analysis := _filled(blank, reply.data or {})):
        ledger.note(BY_CODE)
    return Analysed(
        analysis=analysis or by_code(blank),
        cited_by=read.cited_by,
        extends=read.extends,
        usage=ledger.purse.usage,
        coverage=ledger.coverage,
    )


def by_code(blank: Analysis) -> Analysis:
    return blank.but(core_claim=core_sentence(blank.passages), by_code=True)


def _filled(blank: Analysis, data: dict[str, Any]) -> Analysis | None:
    """With those of the model's findings that the passages bear out. None if there is not one."""

    def findings(
        field: str, hold: Callable[[str, list[str], list[Passage]], Finding | None]
    ) -> list[Finding]:
        held: dict[str, Finding] = {}
        most = prompts.MOST_NAMES if hold is named else 3
        for item in items(data.get(field))[: 2 * most]:
            given = entry(item, "text")
            keys = re.findall(rf"\b[0-9a-f]{{{KEY_LENGTH}}}\b", str(given))
            text = re.sub(r" ?\[@[^\]]*\]", "", line(given.get("text"), 80 if hold is named else 400))
            if any(map(str.isalpha, text)) and (finding := hold(text.strip(), keys, blank.passages)):
                held.setdefault(finding.text.casefold(), finding)
        return list(held.values())[:most]

    single = {field: next(iter(findings(field, stated)), None) for field in ("core_claim", "method")}
    several = {"limitations": findings("limitations", stated)}
    several |= {field: findings(field, named) for field in ("datasets", "metrics", "benchmarks")}
    found = [*filter(None, single.values()), *(finding for listed in several.values() for finding in listed)]
    if not found:
        return None
    by_key = {passage.key: passage for passage in blank.passages}
    order = dict.fromkeys([*(key for finding in found for key in finding.keys), *by_key])
    return blank.but(**single, **several, passages=[by_key[key] for key in order])
