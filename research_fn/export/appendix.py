"""The evidence behind each claim: its verdict, its quotes and their places."""

from research_fn.export.document import TONES, Block, Heading, Paragraph, Quote, Span, one_line, web_address
from research_fn.export.parsing import literal
from research_fn.records.claim import Claim, Evidence
from research_fn.records.paper import NOTES, Paper
from research_fn.records.run import Run

FROM_NOTES = "From the library's notes, not the paper's words"


def appendix(run: Run) -> list[Block]:
    if not run.claims:
        return []
    entries = [block for number in range(1, len(run.claims) + 1) for block in entry(run, number)]
    return [Heading(2, [Span("Evidence")]), *entries]


def entry(run: Run, number: int) -> list[Block]:
    claim = run.claims[number - 1]
    label = [Span(f"Claim {number} ", bold=True), Span(verdict(claim), "verdict", tone=TONES[claim.verdict])]
    # A claim that is its own quote is printed once.
    repeated = any(e.quote.rstrip(".") == claim.text.rstrip(".") for e in claim.evidence)
    words = [] if repeated and claim.verdict == "quoted" else [Span(" "), *literal(claim.text)]
    blocks: list[Block] = [Paragraph([*label, *words], "claim", anchor=number)]
    if claim.reason:
        blocks.append(Paragraph([Span("Reason: ", italic=True), *literal(claim.reason)]))
    return blocks + [_quote(run, evidence) for evidence in claim.evidence]


def verdict(claim: Claim) -> str:
    return claim.verdict.replace("_", " ")


def place(evidence: Evidence) -> str:
    page = f"page {evidence.page}" if evidence.page else ""
    return ", ".join(filter(None, [one_line(evidence.section or ""), page]))


def reference(run: Run, evidence: Evidence) -> tuple[int | None, Paper]:
    """The paper's number and record. One that the report does not list is known by its id alone."""
    listed = (
        (number, paper) for number, paper in enumerate(run.references, 1) if paper.id == evidence.paper_id
    )
    return next(listed, (None, Paper(id=evidence.paper_id, title=evidence.paper_id)))


def describe(number: int | None, paper: Paper) -> list[Span]:
    has_more = paper.more_authors or len(paper.authors) > 2
    names = f"{paper.authors[0]} et al." if paper.authors and has_more else " and ".join(paper.authors)
    lead = one_line(f"{f'[{number}]' if number else ''} {names} {f'({paper.year})' if paper.year else ''}")
    spans = [Span(f"{lead} ")] if lead else []
    spans.append(Span(one_line(paper.title), italic=True, url=web_address(paper.url)))
    return [*spans, Span(" "), Span("withdrawn", "verdict", tone="bad")] if paper.withdrawn else spans


def _quote(run: Run, evidence: Evidence) -> Quote:
    source = describe(*reference(run, evidence))
    if evidence.section == NOTES:
        words = [Span(f"{FROM_NOTES}: ", bold=True), *literal(evidence.quote)]
        return Quote([Paragraph(words), Paragraph([Span("Notes on "), *source], "source")])
    if where := place(evidence):
        source += [Span(" · "), *literal(where)]
    return Quote([Paragraph([Span("“"), *literal(evidence.quote), Span("”")]), Paragraph(source, "source")])
