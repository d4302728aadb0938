"""Checks an exported run against itself, with no network and no model."""

import re

from research_fn.evidence.account import reference_line
from research_fn.evidence.draft import UNSUPPORTED
from research_fn.evidence.markdown import plain
from research_fn.evidence.report import flags
from research_fn.evidence.support import check
from research_fn.records.claim import Claim, Evidence
from research_fn.records.paper import Passage
from research_fn.records.run import Run

_NUMBERS = re.compile(r" ?(?<!\\)\[(\d+(?:, \d+)*|\?)\]")
_OF_SENTENCES = ("quoted", "supported", "unsupported", "unchecked")


def recheck(run: Run) -> tuple[list[Claim], list[str]]:
    """The claims with the verdicts that the file bears out, and what is wrong with the file as a whole."""
    # A very large run gives each passage only once.
    texts = {item.key: item.passage for claim in run.claims for item in claim.evidence if item.passage}
    summary = _letters(run.summary)
    claims, moved = [], False
    for claim in run.claims:
        evidence = [item.but(passage=item.passage or texts.get(item.key, "")) for item in claim.evidence]
        fault = next(filter(None, (_evidence_fault(item, run) for item in evidence)), "")
        in_place = claim.span is None or _letters(run.summary[slice(*claim.span)]) == _bare(claim.text)
        moved |= not in_place
        if not fault and claim.verdict in _OF_SENTENCES:
            if not in_place and _bare(claim.text) not in summary:
                fault = "The summary does not say this."
            elif in_place and claim.span:
                fault = _citation_fault(claim, claim.span, run)
        if fault:
            claims.append(claim.but(verdict="unsupported", reason=fault))
        else:
            claims.append(_verdict(claim, evidence, run) if claim.verdict in _OF_SENTENCES else claim)
    problems = ["The summary was edited: its claims are no longer where the file says."] if moved else []
    return claims, problems + _reference_faults(run)


def _bare(text: str) -> str:
    return re.sub(r"[\s“”*_]|[:|](?= )|\.$|\.(?=”$)", "", text.strip(" |"))


def _letters(markdown: str) -> str:
    """What a stretch of the summary says, without its markup and citations."""
    return _bare(plain(_NUMBERS.sub("", markdown)))


def _evidence_fault(item: Evidence, run: Run) -> str:
    if all(paper.id != item.paper_id for paper in run.references):
        return f"It cites {item.paper_id}, which is not among the references."
    if item.passage and Passage.of(item.paper_id, item.passage).key != item.key:
        return f"Its passage from {item.paper_id} does not match its key, so one of them was changed."
    if not item.quote or (item.passage and item.quote not in item.passage):
        return f"Its quote is not in its passage from {item.paper_id}."
    return ""


def _citation_fault(claim: Claim, span: tuple[int, int], run: Run) -> str:
    marks = _NUMBERS.findall(run.summary[slice(*span)])
    cited = {item.paper_id for item in claim.evidence}
    expected = {str(number) for number, paper in enumerate(run.references, 1) if paper.id in cited}
    # A formula may hold numbers in brackets too.
    written = {
        n for mark in marks if f"[{mark}]" not in claim.text or mark in expected for n in mark.split(", ")
    }
    if "?" in written and claim.verdict != "unsupported":
        return "It cites a source that the run never saw."
    if not expected <= {n for mark in marks for n in mark.split(", ")} or written - expected - {"?"}:
        return "Its citation numbers do not point to the papers of its evidence."
    papers = {paper.id: paper for paper in run.references}
    warnings = "".join(f" {flag}" for flag in flags(claim, papers, run.summary[: span[0]]))
    after = run.summary[span[1] :]
    if not after.startswith(warnings) or after.startswith(f"{warnings} {UNSUPPORTED}"):
        return "The warnings after it in the summary do not agree with its verdict and evidence."
    return ""


def _verdict(claim: Claim, evidence: list[Evidence], run: Run) -> Claim:
    if claim.verdict == "unsupported":
        return claim
    if not evidence:
        return claim.but(verdict="unsupported", reason="It has no evidence.")
    passages = [Passage.of(item.paper_id, item.passage or item.quote, item.section) for item in evidence]
    verdict, reason = check(claim.text, passages, run.references)
    if verdict == "unsupported":
        return claim.but(verdict=verdict, reason=reason)
    if claim.verdict == "quoted" and verdict != "quoted":
        return claim.but(
            verdict="unsupported", reason="It is given as a quotation, but is not in its passage."
        )
    if not all(item.passage for item in evidence):
        return claim.but(verdict="unchecked", reason="The file does not hold its passage.")
    return claim


def _reference_faults(run: Run) -> list[str]:
    body, heading, rest = run.summary.rpartition("\n## References\n")
    lines = re.findall(r"(?m)^\d+\. .*", rest.split("\n## ")[0]) if heading else []
    faults = []
    if len(lines) != len(run.references):
        faults.append(f"The summary lists {len(lines)} references, and the file has {len(run.references)}.")
    for number, (line, paper) in enumerate(zip(lines, run.references, strict=False), 1):
        built = reference_line(number, paper, run.coverage, run.claims)
        if line.split(" (read: ")[0].strip() != built.split(" (read: ")[0]:
            faults.append(f"Reference {number} in the summary is not the file's record of {paper.id}.")
    prose = re.sub(r"(?s)```.*?```|\$[^$\n]+\$|`[^`\n]+`", "", body if heading else rest)
    numbers = {int(n) for mark in _NUMBERS.findall(prose) for n in mark.split(", ") if n.isdigit()}
    quoted = " ".join(item.passage for claim in run.claims for item in claim.evidence)
    faults += [
        f"The summary cites [{number}], and there is no such reference."
        for number in sorted(numbers)
        if number > len(run.references) and f"{number}]" not in quoted
    ]
    return faults + [f"{paper.id} has been withdrawn." for paper in run.references if paper.withdrawn]
