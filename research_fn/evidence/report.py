"""Puts a report together. Every number, quote and reference in it comes from code."""

import json
import re
from collections.abc import Sequence

from research_fn.evidence.account import claim_counts, how_it_was_searched, reference_line
from research_fn.evidence.citations import PAPER, Shown
from research_fn.evidence.draft import UNSUPPORTED, Draft, Sentence
from research_fn.evidence.markdown import escape
from research_fn.evidence.support import evidence
from research_fn.records.claim import Claim
from research_fn.records.coverage import Coverage
from research_fn.records.paper import NOTES, Paper, Passage
from research_fn.records.run import Run

FROM_NOTES = "*(library note)*"
SOME_NOTES = "**A *library note* rests on your library's notes, not on the paper's own words.**"
ONLY_NOTES = "**Everything cited below comes from your library's notes, not from the papers' own words.**"
WITHDRAWN = "**(withdrawn paper)**"
CUT_OFF = "The text stopped at the model's output limit, so its end is missing."
LARGEST_RUN = 700_000  # bytes of JSON; a promise holds 1 MB, in base64

_CODE_WRITTEN_MARKS = re.compile(r"(?<!\\)\[@[^\]\n]+\](?: ?\[@[^\]\n]+\])*")


class _References:
    """Numbers papers in the order of their first citation."""

    def __init__(self, shown: Shown) -> None:
        self.shown = shown
        self.numbers: dict[str, int] = {}

    def mark(self, names: list[str]) -> str:
        ids = [self._paper_id(name) for name in names]
        numbers = {self.numbers.setdefault(id_, len(self.numbers) + 1) for id_ in ids if id_}
        known = f"[{', '.join(map(str, sorted(numbers)))}]" if numbers else ""
        return f"{known} [?]".strip() if None in ids else known

    def _paper_id(self, name: str) -> str | None:
        if name in self.shown.passages:
            return self.shown.passages[name].paper_id
        return name.removeprefix(PAPER) if name.removeprefix(PAPER) in self.shown.papers else None

    def numbered(self, markdown: str) -> str:
        return _CODE_WRITTEN_MARKS.sub(
            lambda m: self.mark(re.findall(r"\[@([^\]]+)", m[0])), markdown.strip()
        )

    def papers(self) -> list[Paper]:
        return [self.shown.papers.get(id_) or Paper(id=id_, title=id_) for id_ in self.numbers]


def compose(
    run: Run,
    draft: Draft,
    passages: list[Passage],
    papers: list[Paper],
    *,
    preface: str = "",
    appendix: str = "",
    also: Sequence[Paper] = (),
) -> Run:
    """The run with its summary, claims and references. `also` are numbered first, cited or not."""
    shown = Shown(passages, [*also, *papers])
    references = _References(shown)
    references.mark([PAPER + paper.id for paper in also])
    noted = [shown.passages[key].section == NOTES for key in draft.keys if key in shown.passages]
    about_notes = "" if not any(noted) else ONLY_NOTES if all(noted) else SOME_NOTES
    summary = _joined(f"# {escape(run.topic)}", references.numbered(preface), about_notes)
    claims = []
    for index, sentence in enumerate(_without_title(draft.sentences, run.topic)):
        summary += sentence.lead if index else "\n\n" + sentence.lead.lstrip("\n")
        start = len(summary)
        summary += sentence.cite(references.mark)
        if sentence.verdict:
            claims.append(claim := claim_of(sentence, shown).but(span=(start, len(summary))))
            summary += "".join(f" {flag}" for flag in flags(claim, shown.papers, about_notes))
        summary += sentence.tail
    summary = _joined(summary, f"*{CUT_OFF}*" if draft.truncated else "", references.numbered(appendix))
    cited = references.papers()
    coverage = run.coverage + Coverage(problems=[CUT_OFF]) if draft.truncated else run.coverage
    lines = "\n".join(reference_line(n, paper, coverage, claims) for n, paper in enumerate(cited, 1))
    summary = _joined(
        summary,
        claim_counts(claims, draft.uncited),
        f"## References\n\n{lines}" if cited else "",
        how_it_was_searched(coverage, run.usage),
    )
    return _small_enough(
        run.but(
            summary=summary + "\n",
            claims=claims,
            references=cited,
            coverage=coverage,
            uncited_sentences=draft.uncited,
            status="partial" if draft.truncated and run.status == "complete" else run.status,
        )
    )


def claim_of(sentence: Sentence, shown: Shown) -> Claim:
    text = sentence.statement
    found = [evidence(text, shown.passages[key]) for key in sentence.keys if key in shown.passages]
    if len(found) < len(sentence.keys):
        return Claim(text=text, verdict="unsupported", evidence=found, reason="A cited passage is missing.")
    verdict = sentence.verdict or "unchecked"
    reason = sentence.reason or ("No model judged it." if verdict == "unchecked" else "")
    return Claim(text=text, verdict=verdict, evidence=found, reason=reason)


def flags(claim: Claim, papers: dict[str, Paper], above: str) -> list[str]:
    """The warnings that follow a claim in the summary, unless the text above has given them for all."""
    cited = [papers[item.paper_id] for item in claim.evidence if item.paper_id in papers]
    raised = {
        UNSUPPORTED: claim.verdict == "unsupported",
        FROM_NOTES: ONLY_NOTES not in above and any(item.section == NOTES for item in claim.evidence),
        WITHDRAWN: any(paper.withdrawn for paper in cited),
    }
    return [flag for flag, applies in raised.items() if applies]


def _joined(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def _without_title(sentences: list[Sentence], topic: str) -> list[Sentence]:
    first = sentences[0] if sentences else None
    repeats = first and first.kind == "heading" and first.statement.casefold() == topic.casefold()
    return sentences[1:] if first and repeats and not first.verdict else sentences


def _small_enough(run: Run) -> Run:
    """Give up what a reader needs least until the run fits in a promise."""
    for shrink in (_each_passage_once, _short_records, _no_passages, _short_quotes):
        if len(json.dumps(run.model_dump(mode="json"))) <= LARGEST_RUN:
            break
        run = shrink(run)
    return run


def _each_passage_once(run: Run) -> Run:
    seen: set[str] = set()
    claims = []
    for claim in run.claims:
        claims.append(claim.but(evidence=[e.but(passage="") if e.key in seen else e for e in claim.evidence]))
        seen.update(item.key for item in claim.evidence)
    return run.but(claims=claims)


def _short_records(run: Run) -> Run:
    return run.but(references=[p.but(abstract="", notes="", authors=p.authors[:50]) for p in run.references])


def _no_passages(run: Run) -> Run:
    return run.but(claims=[c.but(evidence=[e.but(passage="") for e in c.evidence]) for c in run.claims])


def _short_quotes(run: Run) -> Run:
    quotes = [len(json.dumps(item.quote)) for claim in run.claims for item in claim.evidence]
    excess = len(json.dumps(run.model_dump(mode="json"))) - LARGEST_RUN
    share = 1 - excess / max(1, sum(quotes))

    def shortened(claim: Claim) -> Claim:
        cut = [e.but(quote=e.quote[: max(40, int(len(e.quote) * share))]) for e in claim.evidence]
        return claim.but(evidence=cut)

    return run.but(claims=[shortened(claim) for claim in run.claims])
