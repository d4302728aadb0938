"""The child run that writes one section: a draft, a review, at most one revision, and verification."""

import re
from dataclasses import dataclass, field
from typing import Literal

from research_fn.durable.flow import Context, Flow, workflow
from research_fn.evidence.draft import Draft
from research_fn.records.base import Record
from research_fn.records.brief import Brief
from research_fn.records.budget import Usage
from research_fn.records.coverage import Coverage
from research_fn.records.model import Reply
from research_fn.records.paper import Paper, Passage
from research_fn.workflows.prompts import survey as prompts
from research_fn.workflows.survey.ledger import Ledger, line
from research_fn.workflows.verification import verify

CUT_OFF = "It stopped at the model's output limit, so its end is missing."


class Assignment(Record):
    title: str
    role: Literal["introduction", "theme", "conclusion"]
    setting: str  # the topic, the brief and the other sections
    papers: list[Paper]
    passages: list[Passage]
    earlier: str = ""  # the text to revise, citing by key
    requests: list[str] = []


class Written(Record):
    draft: Draft = Draft()  # empty when the model wrote nothing that cites the evidence
    usage: Usage = Usage()
    coverage: Coverage = Coverage()


@dataclass
class Part:
    """A section as the root run holds it."""

    number: int
    assignment: Assignment
    papers: list[str] = field(default_factory=list)  # of a theme
    draft: Draft = field(default_factory=Draft)
    coverage: Coverage = field(default_factory=Coverage)  # a revision replaces it, and may mend a problem
    revisions: int = 0


@workflow
def survey_section(ctx: Context, assignment: Assignment, brief: Brief) -> Flow[Written]:
    """Write or rewrite a section from its passages."""
    ledger = Ledger(brief)
    reply, draft = yield from _draft(ctx, ledger, assignment, "drafted the section")
    if reply.text and (request := (yield from _review(ctx, ledger, assignment, draft))):
        again = assignment.but(earlier=draft.keyed(), requests=[*assignment.requests, request])
        _, revised = yield from _draft(ctx, ledger, again, "revised the section")
        draft = revised if revised.keys else draft
    if not draft.keys:
        return Written(usage=ledger.purse.usage, coverage=ledger.coverage)
    if draft.truncated:
        ledger.report(CUT_OFF)
    verified = yield from verify(ctx, draft, assignment.passages, assignment.papers, brief, ledger.purse.left)
    return Written(
        draft=verified.draft.but(truncated=False),
        usage=ledger.purse.usage + verified.usage,
        coverage=ledger.coverage + verified.coverage,
    )


def _draft(ctx: Context, ledger: Ledger, task: Assignment, label: str) -> Flow[tuple[Reply, Draft]]:
    prompt = prompts.write(
        prompts.TASKS[task.role], task.setting, task.earlier, task.requests, task.passages, task.papers
    )
    reply = yield from ledger.ask(ctx, prompt, label, 0.6, writer=True)
    text = prompts.without_echoes(reply.text)
    return reply, _as_body(Draft.parse(text, task.passages, task.papers, reply.truncated))


def _review(ctx: Context, ledger: Ledger, task: Assignment, draft: Draft) -> Flow[str]:
    """What the reviewer wants changed. Empty when it accepts."""
    if not draft.keys:
        return prompts.CITE
    papers = task.papers if task.role == "theme" else []
    prompt = prompts.review(task.setting, task.requests, papers, draft.keyed())
    data = (yield from ledger.ask(ctx, prompt, "reviewed the section", 0.4)).data or {}
    verdict = line(data.get("verdict"), 20).lower()
    if verdict not in ("accept", "revise"):
        ledger.note("The reviewer gave no verdict, so the first draft stands.")
    return line(data.get("request"), 600) or "Improve it." if verdict == "revise" else ""


def _as_body(draft: Draft) -> Draft:
    """Without a title of its own or any code, and with headings that rank below the section's."""
    sentences = [sentence for sentence in draft.sentences if sentence.kind != "code"]
    while sentences and sentences[0].kind == "heading" and not sentences[0].keys:
        del sentences[0]
    return draft.but(sentences=[s.but(lead=re.sub(r"#+ $", "### ", s.lead)) for s in sentences])
