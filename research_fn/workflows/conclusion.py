"""The end of a research run: a summary for the parent or, at the root, the verified report."""

from dataclasses import replace
from functools import partial

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.draft import Draft
from research_fn.evidence.report import compose
from research_fn.records.model import Prompt, Reply
from research_fn.records.run import Run
from research_fn.workflows import digest
from research_fn.workflows.asking import Question, consult
from research_fn.workflows.notebook import Notebook
from research_fn.workflows.prompts import research as prompts
from research_fn.workflows.verification import verify

MOST_SHOWN = 60  # passages for the writer, unless more than these are cited already

NO_PAPERS = "**No papers found.** Nothing was written from memory; the queries that were tried are below."
NO_SOURCE = "**No source could be searched**, so there is no evidence to write from. What failed is below."
NO_QUESTIONS = "## Open questions\n\nThe model listed none under this heading."
UNWRITTEN = (
    "> **The model wrote no cited answer.** These are the most relevant sentences found, quoted by code."
)


def conclude(ctx: Context, notes: Notebook) -> Flow[Run]:
    draft = (yield from _write(ctx, notes)) if notes.findings.passages else Draft()
    return (yield from _report(ctx, notes, draft)) if notes.is_root else _summary(ctx, notes, draft)


def _write(ctx: Context, notes: Notebook) -> Flow[Draft]:
    """The answer that ended the turns stands, unless it cites little or the root has a writer of its own."""
    team, findings = notes.brief.team, notes.findings
    draft = _parse(notes.conclusion or Reply(), notes)
    if _is_grounded(draft) and not (team and notes.is_root and team.writer != team.explorer):
        return draft
    model = team and (team.writer if notes.is_root else team.explorer)
    question = Question(
        model or partial(digest.write, notes.topic, notes.brief, findings),
        _prompt(notes, draft),
        notes.purse.left,
        notes.brief.finish_by,
        "wrote the report" if notes.is_root else "wrote a summary",
        for_writer=notes.is_root,
        essential=notes.is_root and not draft.keys,
    )
    notes.account(reply := (yield from consult(ctx, question)))
    written = _parse(reply, notes)
    return written if written.keys else draft


def _is_grounded(draft: Draft) -> bool:
    cited = sum(bool(sentence.keys) for sentence in draft.sentences)
    return cited > 0 and draft.uncited <= max(4, 2 * cited)


def _prompt(notes: Notebook, draft: Draft) -> Prompt:
    """Tool-free. A prompt that must shrink loses its last passages, so the cited ones come first."""
    findings = notes.findings
    reports = {f"Findings on “{topic}”": summary for topic, summary in findings.branches.items() if summary}
    if _is_grounded(draft):
        reports["A first draft"] = draft.keyed()
    text = "\n\n".join(f"{title}:\n{report}" for title, report in reports.items())
    cited = [passage for passage in findings.best() if passage.key in text]
    others = [passage for passage in findings.best() if passage.key not in text]
    evidence = prompts.evidence(cited + others[: max(0, MOST_SHOWN - len(cited))], findings.papers)
    request = "\n\n".join(filter(None, [notes.topic, text, f"Passages:\n{evidence}", prompts.WRITE_NOW]))
    return Prompt(
        messages=[
            {"role": "system", "content": prompts.writer(is_root=notes.is_root)},
            {"role": "user", "content": request},
        ],
        max_output_tokens=notes.longest_answer,
        shrink_to_afford=True,
    )


def _summary(ctx: Context, notes: Notebook, draft: Draft) -> Run:
    """Only the cited passages go up, so a result's size follows the depth and not the number of leaves."""
    findings = notes.findings
    passages = [findings.passages[key] for key in draft.keys] or findings.best()[:6]
    papers = {passage.paper_id: findings.papers[passage.paper_id] for passage in passages}
    return _run(ctx, notes).but(
        summary=draft.keyed() if draft.keys else "", passages=passages, references=list(papers.values())
    )


def _report(ctx: Context, notes: Notebook, draft: Draft) -> Flow[Run]:
    findings, brief = notes.findings, notes.brief
    passages, papers = list(findings.passages.values()), list(findings.papers.values())
    preface = [] if brief.team else [digest.BANNER]
    if not passages:
        preface.append(
            NO_SOURCE if findings.coverage.problems and not findings.coverage.searches else NO_PAPERS
        )
    elif not brief.team:
        draft = digest.attributed(draft, findings)
    elif not draft.keys:
        preface.append(UNWRITTEN)
        findings.report("The model wrote no answer that cites the evidence.")
        quotes = yield from consult(ctx, _quoting(notes))
        draft = digest.attributed(_parse(quotes, notes), findings)
    else:
        verified = yield from verify(ctx, draft, passages, papers, brief, notes.purse.left)
        draft = verified.draft
        notes.purse.usage += verified.usage
        findings.coverage += verified.coverage
    lacks_questions = draft.keys and "open question" not in draft.keyed().casefold()
    appendix = NO_QUESTIONS if lacks_questions else ""
    return compose(_run(ctx, notes), draft, passages, papers, preface="\n\n".join(preface), appendix=appendix)


def _quoting(notes: Notebook) -> Question:
    unbranched = replace(notes.findings, branches={})
    planner = partial(digest.write, notes.topic, notes.brief, unbranched)
    return Question(
        planner, Prompt(messages=[]), notes.purse.left, notes.brief.finish_by, "quoted the evidence"
    )


def _parse(reply: Reply, notes: Notebook) -> Draft:
    findings = notes.findings
    passages, papers = list(findings.passages.values()), list(findings.papers.values())
    return Draft.parse(prompts.without_echoes(reply.text), passages, papers, reply.truncated)


def _run(ctx: Context, notes: Notebook) -> Run:
    coverage = notes.findings.coverage
    status = "partial" if coverage.problems else "complete"
    return Run(id=ctx.id, topic=notes.topic, status=status, coverage=coverage, usage=notes.purse.usage)
