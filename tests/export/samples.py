"""Synthetic runs, put together as the workflows do it."""

from research_fn.evidence.draft import Draft
from research_fn.evidence.report import compose
from research_fn.records.claim import Claim, Evidence
from research_fn.records.paper import ABSTRACT, NOTES, Paper, Passage
from research_fn.records.run import Run

WIDGETS = Paper(
    id="2401.00001",
    arxiv_id="2401.00001",
    title="Sparse Widgets for BERT",
    authors=["Author A", "Author B"],
    year=2024,
    url="https://arxiv.org/abs/2401.00001",
)
GADGETS = Paper(id="10.1234/gadgets", title="Dense Gadgets", authors=["Author C"], year=2021, withdrawn=True)
FINDING = Passage.of(WIDGETS.id, "Sparse widgets cut the error by 12% on both tasks.", "4 Results", 7)
COST = Passage.of(GADGETS.id, "Dense gadgets need twice the memory of widgets.", ABSTRACT)
NOTE = Passage.of(WIDGETS.id, "We could not get their code to build.", NOTES)

MARKUP = (
    '<script>alert(1)</script> <img src="https://example.invalid/a.png"> ![b](https://example.invalid/b.png) '
    '[c](javascript:alert) #panic("typst") \\input{file} " onclick="x'
)


def report():
    text = f"""Sparse widgets cut the error by 12% on both tasks [@{FINDING.key}].

## Costs

- **Gadgets** need 90% more memory [@{COST.key}][@{FINDING.key}].
- Their code is hard to build [@{NOTE.key}]. It grows as $\\frac{{n^2}}{{k}}$.

| System | Gain |
|---|---|
| Widgets | 12% [@{FINDING.key}] |
"""
    passages, papers = [FINDING, COST, NOTE], [WIDGETS, GADGETS]
    run = Run(id="run-1", topic="Widgets or gadgets?", status="complete")
    return compose(run, Draft.parse(text, passages, papers), passages, papers)


def written(summary, **fields):
    return Run(id="run-1", topic="Widgets", status="complete", summary=summary, **fields)


def memo():
    evidence = [Evidence(paper_id=WIDGETS.id, quote=FINDING.text, section=FINDING.section, page=7)]
    claims = [
        Claim(text="The error falls by 12%.", verdict="failed", evidence=evidence, reason="Measured 3%."),
        Claim(text="Training takes an hour.", verdict="not_tested"),
    ]
    summary = "# Memo\n\nOf [1].\n\n```python\nscores[1] = '$x$'\n```\n"
    return written(summary, kind="reproduce", claims=claims, references=[WIDGETS])


def with_markup_everywhere():
    paper = Paper(id="x", title=MARKUP, authors=[MARKUP], venue=MARKUP, url="javascript:alert(1)")
    evidence = Evidence(paper_id="x", quote=MARKUP, section=MARKUP)
    claim = Claim(text=MARKUP, verdict="unsupported", reason=MARKUP, evidence=[evidence])
    summary = f"{MARKUP} [1] <file:///notes.txt> $\\href{{javascript:alert}}{{x}} \\text{{</math><script>}}$"
    return written(summary, claims=[claim], references=[paper]).but(topic=f"</title>{MARKUP}")
