"""Has the sections written in parallel, and rewritten when the person asks."""

from research_fn.durable.flow import Context, Failed, Flow, each
from research_fn.evidence.draft import Draft, Sentence
from research_fn.evidence.extraction import core_sentence
from research_fn.evidence.markdown import escape
from research_fn.evidence.sentences import sentences
from research_fn.records.answer import Answer
from research_fn.records.coverage import Coverage
from research_fn.records.paper import Passage
from research_fn.records.survey import Guidance
from research_fn.workflows.digest import attributed
from research_fn.workflows.findings import Findings
from research_fn.workflows.purse import least_to_write
from research_fn.workflows.survey.dossier import AUTOMATIC_BRIEF, Dossier
from research_fn.workflows.survey.ledger import OUT_OF_BUDGET, OUT_OF_TIME
from research_fn.workflows.survey.outline import framing_parts, themed_parts
from research_fn.workflows.survey.section import Assignment, Part, Written, survey_section

UNWRITTEN = "**The model wrote no cited text for this section.** These sentences were quoted by code."
NO_CITED_TEXT = "The model wrote nothing that cites the evidence."
QUOTES_IN_FRAME = 3


def write(ctx: Context, work: Dossier, answer: Answer) -> Flow[None]:
    edits = {name: value for name, value in answer if value and name in Guidance.model_fields}
    work.guidance = guidance = AUTOMATIC_BRIEF.but(**edits, instructions=answer.text)
    themed = yield from themed_parts(ctx, work, guidance)
    yield from _first_drafts(ctx, work, themed, (len(themed) + 1) / (len(themed) + 2))
    introduction, conclusion = framing_parts(work, guidance, themed)
    yield from _first_drafts(ctx, work, [introduction, conclusion], 1)
    work.parts = [introduction, *themed, conclusion]


def revise(ctx: Context, work: Dossier, answer: Answer) -> Flow[None]:
    """Requests accumulate. A section keeps its text unless a cited one comes back."""
    parts = [part for part in work.parts if part.number in answer.sections]
    for part in parts:
        requests = [*part.assignment.requests, answer.text or "Write it again, more clearly."]
        part.assignment = part.assignment.but(earlier=part.draft.keyed(), requests=requests)
    for part, written in zip(parts, (yield from _commission(ctx, work, parts, 1)), strict=True):
        if written.draft.keys:
            _accept(work, part, written)
            part.revisions += 1
        else:
            why = " ".join(written.coverage.problems) or NO_CITED_TEXT
            work.note(f"Section {part.number} was not revised, and stays as it was. {why}")


def _first_drafts(ctx: Context, work: Dossier, parts: list[Part], share: float) -> Flow[None]:
    for part, written in zip(parts, (yield from _commission(ctx, work, parts, share)), strict=True):
        if not written.draft.keys:
            coverage = written.coverage + Coverage(problems=[f"{NO_CITED_TEXT} Code quoted it instead."])
            written = Written(draft=_quoted(part.assignment), coverage=coverage)
        _accept(work, part, written)


def _commission(ctx: Context, work: Dossier, parts: list[Part], share: float) -> Flow[list[Written]]:
    shares = work.divide(share, len(parts), least_to_write(work.team.writer))
    handles = yield from each(
        ctx.begin_rpc(survey_section, part.assignment, work.brief.for_child(work.topic, amount))
        for part, amount in zip(parts, shares, strict=True)
    )
    results = []
    for amount, handle in zip(shares, handles, strict=True):
        if isinstance(written := (yield from handle.outcome()), Failed):
            work.purse.forfeited += amount
            written = Written(coverage=Coverage(problems=[f"Writing it failed: {written}"]))
        work.purse.usage += written.usage
        results.append(written)
    return results


def _accept(work: Dossier, part: Part, written: Written) -> None:
    def located(lines: list[str]) -> list[str]:
        return [x if x in (OUT_OF_BUDGET, OUT_OF_TIME) else f"Section {part.number}: {x}" for x in lines]

    part.draft = written.draft
    part.coverage = Coverage(
        problems=located(written.coverage.problems), notes=located(written.coverage.notes)
    )
    work.news += part.coverage.problems + part.coverage.notes


def _quoted(task: Assignment) -> Draft:
    """A sentence of each paper: its first for the introduction, its last for the conclusion."""

    def quote(passage: Passage) -> str:
        if task.role == "theme" and (core := core_sentence([passage])):
            return core.text
        return sentences(passage.text)[-1 if task.role == "conclusion" else 0]

    best = [next(p for p in task.passages if p.paper_id == paper.id) for paper in task.papers]
    best = best if task.role == "theme" else best[:QUOTES_IN_FRAME]
    lines = "\n".join(f"- “{escape(quote(passage))}” [@{passage.key}]" for passage in best)
    findings = Findings()
    findings.add(task.papers, best, Coverage())
    quotes = attributed(Draft.parse(lines, best, task.papers), findings)
    return Draft(sentences=[Sentence(text=UNWRITTEN, lead="\n\n> ")]) + quotes
