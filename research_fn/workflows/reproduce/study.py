"""What a reproduction has learnt and spent so far."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from research_fn.durable.flow import Context, Flow
from research_fn.errors import ResearchError
from research_fn.evidence.markdown import printable
from research_fn.evidence.memo import with_memo
from research_fn.evidence.verdicts import judge, overall
from research_fn.records.brief import Brief
from research_fn.records.budget import Budget
from research_fn.records.coverage import Coverage
from research_fn.records.model import Prompt, Reply
from research_fn.records.paper import Paper
from research_fn.records.reproduction import Hypothesis, Reproduction, Tier
from research_fn.records.run import Run
from research_fn.workflows.asking import Question, consult
from research_fn.workflows.purse import Purse, least_to_write

type Stage = Literal["Reading", "Claims", "Code", "Data", "Sandbox", "Experiment"]


class Study:
    def __init__(self, name: str, paper: Paper, brief: Brief, tier: Tier) -> None:
        assert brief.team
        self.name, self.paper, self.brief = name, paper, brief
        self.model = brief.team.writer if tier == "strong" else brief.team.explorer
        self.purse, self.coverage = Purse(brief), brief.coverage
        self.hypotheses: list[Hypothesis] = []
        self.work = Reproduction(tier=tier, model=self.model.name)
        self._last_failure = ""

    def ask(self, ctx: Context, prompt: Prompt, label: str, share: float = 1) -> Flow[Reply]:
        """Ask the approved model, within a share of what is left of the budget."""
        left, strong = self.purse.left, self.work.tier == "strong"
        # A share too small for any answer would end the run with its budget unspent.
        allowance = (left * share).between(least_to_write(self.model).between(Budget(), left), left)
        question = Question(self.model, prompt, allowance, self.brief.explore_until, label, for_writer=strong)
        reply = yield from consult(ctx, question)
        self.purse.usage += reply.usage
        self.note(*reply.notes)
        if reply.outcome == "unaffordable":
            return reply.but(problem=f"{reply.problem} Raise --max-cost or --max-tokens.")
        return reply

    def fail(self, stage: Stage, problem: object) -> None:
        self._last_failure = f"{stage}: {problem}"
        self.coverage += Coverage(problems=[self._last_failure])

    def note(self, *notes: str) -> None:
        self.coverage += Coverage(notes=list(notes))

    def memo(self, run_id: str) -> Run:
        last = self.work.attempts[-1] if self.work.attempts else None
        why_not = f"Nothing was measured. {self._last_failure}"
        claims = [judge(hypothesis, last, why_not) for hypothesis in self.hypotheses]
        if last and not last.trial.problem and overall(claims) == "not_tested":
            self.fail("Experiment", "The script ran, but computed none of the values that it reported.")
        run = Run(
            id=run_id,
            kind="reproduce",
            topic=self.name,
            status="partial" if self.coverage.problems else "complete",
            claims=claims,
            references=[self.paper],
            coverage=self.coverage,
            usage=self.purse.usage,
            reproduction=self.work.but(verdict=overall(claims)),
        )
        return with_memo(run, self.hypotheses)


def line(value: Any, longest: int) -> str:
    """A field of a model's JSON as one line. Not every server holds a reply to its schema."""
    text = str(value) if isinstance(value, str | int | float) else ""
    return " ".join(printable(text).split())[:longest]


def lines(value: Any, longest: int) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, (line(item, longest) for item in items))))


@asynccontextmanager
async def ending_by(until: float) -> AsyncIterator[None]:
    """For steps: one that outlasted the run's deadline would take the memo with it."""
    try:
        async with asyncio.timeout(until - time.time()):
            yield
    except TimeoutError:
        raise ResearchError("The run's deadline came first.") from None
