"""What one run of a survey has spent, and what went wrong in it."""

from typing import Any

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.markdown import printable
from research_fn.records.brief import Brief
from research_fn.records.budget import Budget
from research_fn.records.coverage import Coverage
from research_fn.records.model import Prompt, Reply
from research_fn.workflows.asking import Question, consult
from research_fn.workflows.purse import Purse, least_to_write

OUT_OF_BUDGET = "The budget ran short, so some model calls were not made; raise --max-cost or --max-tokens."
OUT_OF_TIME = "The deadline came near, so some model calls were not made."


class Ledger:
    def __init__(self, brief: Brief) -> None:
        assert brief.team  # the first step refuses a survey with no model
        self.brief, self.team = brief, brief.team
        self.purse = Purse(brief)
        self.coverage = Coverage()
        self.news: list[str] = []  # what the next checkpoint tells the person
        self.take(brief.coverage)

    def take(self, coverage: Coverage) -> None:
        self.coverage += coverage
        self.news += coverage.problems + coverage.notes

    def note(self, note: str) -> None:
        self.take(Coverage(notes=[note]))

    def report(self, problem: str) -> None:
        self.take(Coverage(problems=[problem]))

    def ask(
        self, ctx: Context, prompt: Prompt, label: str, share: float, *, writer: bool = False
    ) -> Flow[Reply]:
        """Ask within a share of what is left. Every caller has a way to go on without an answer."""
        model, left = self.team.writer if writer else self.team.explorer, self.purse.left
        # When little is left, text matters more than reviewing and checking it.
        allowance = least_to_write(model).between(left * share, left) if writer else left * share
        question = Question(model, prompt, allowance, self.brief.finish_by, label, for_writer=writer)
        reply = yield from consult(ctx, question)
        self.purse.usage += reply.usage
        self.take(Coverage(notes=reply.notes))
        if reply.outcome in ("unaffordable", "late"):
            self.report(OUT_OF_BUDGET if reply.outcome == "unaffordable" else OUT_OF_TIME)
        elif reply.outcome == "failed" and not reply.text:  # one in the wrong form is the caller's to note
            self.report(reply.problem)
        return reply

    def divide(self, share: float, children: int, least: Budget) -> list[Budget]:
        """Equal shares for as many children as can have `least`, and nothing for the others."""
        left = self.purse.left
        amount = least.between(left * share, left)
        funded = next((n for n in range(children, 1, -1) if (amount * (1 / n)).covers(least)), 1)
        return [amount * (1 / funded) if index < funded else Budget() for index in range(children)]


def line(value: object, longest: int) -> str:
    """A text that a model was asked for, on one line. Empty for anything else."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = " ".join(printable(str(value)).split())
    return text if len(text) <= longest else text[:longest].rsplit(" ", 1)[0] + "…"


def items(value: object) -> list[Any]:
    """A list that a model was asked for. One value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def entry(value: object, field: str) -> dict[str, Any]:
    """An object that a model was asked for. A bare value stands for its main field."""
    return value if isinstance(value, dict) else {field: value}
