"""The model's tool calls: which of them are carried out, and the steps that do it."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace

from research_fn.durable.flow import Step
from research_fn.records.brief import Brief
from research_fn.records.budget import Budget
from research_fn.records.coverage import Coverage, Found
from research_fn.records.model import Tool, ToolCall
from research_fn.records.paper import Paper
from research_fn.workflows.prompts.research import READ, RELATED, RESEARCH, SEARCH
from research_fn.workflows.purse import Purse
from research_fn.workflows.services import Services

MOST_LOOKUPS = 10  # calls in a turn, besides `research`
LONGEST_ARGUMENT = 1000


@dataclass(frozen=True)
class Errand:
    """A call as code will carry it out."""

    call_id: str
    tool: Tool | None  # None when it is refused
    subject: str = ""  # the topic, query or paper id
    question: str = ""
    share: Budget = field(default_factory=Budget)
    remark: str = ""  # tells the model what was wrong with the call, or was done in its place


@dataclass
class Dispatcher:
    """Holds depth, breadth and budget, whatever the model asks for."""

    topic: str
    depth: int
    purse: Purse
    done: set[tuple[str, ...]] = field(default_factory=set)
    ran_short: bool = False

    @property
    def offered(self) -> list[Tool]:
        return [RESEARCH] * (self.depth > 0) + [SEARCH, READ, RELATED]

    def has_searched(self, query: str) -> bool:
        return (SEARCH.name, _gist(query), "") in self.done

    def plan(self, calls: list[ToolCall]) -> list[Errand]:
        """Exactly one errand for each call."""
        errands: list[Errand] = []
        for call in calls:
            errands.append(self._admit(self._read(call), errands))
        children = [i for i, errand in enumerate(errands) if errand.tool is RESEARCH]
        affordable, share = self.purse.divide(len(children))
        for i in children[affordable:]:
            errands[i] = replace(errands[i], tool=SEARCH, remark="The budget allowed only a search for this.")
            self.ran_short = True
        return [replace(errand, share=share) if errand.tool is RESEARCH else errand for errand in errands]

    def _read(self, call: ToolCall) -> Errand:
        tool = next((tool for tool in (RESEARCH, SEARCH, READ, RELATED) if tool.name == call.name), None)
        if tool is None:
            names = ", ".join(tool.name for tool in self.offered)
            return Errand(
                call.id, None, remark=f"Error: unknown tool `{call.name[:80]}`. The tools are {names}."
            )
        (required,) = tool.parameters["required"]
        if call.arguments is None:
            return Errand(
                call.id, None, remark=f"Error: the arguments are not a JSON object with `{required}`."
            )
        if not (subject := _text(call.arguments.get(required))):
            return Errand(
                call.id, None, remark=f"Error: the argument `{required}` is missing or is not text."
            )
        question = (_text(call.arguments.get("question")) or self.topic) if tool is READ else ""
        if tool is RESEARCH and self.depth == 0:
            return Errand(
                call.id, SEARCH, subject, remark="`research` is not offered at this depth; searched instead."
            )
        if tool is RESEARCH and _gist(subject) in map(_gist, [*self.purse.brief.lineage, self.topic]):
            return Errand(
                call.id, SEARCH, subject, remark="That is not a narrower subtopic; searched instead."
            )
        return Errand(call.id, tool, subject, question)

    def _admit(self, errand: Errand, earlier: list[Errand]) -> Errand:
        if errand.tool is None:
            return errand
        is_child = errand.tool is RESEARCH
        most = self.purse.brief.breadth if is_child else MOST_LOOKUPS
        if sum(bool(other.tool) and (other.tool is RESEARCH) == is_child for other in earlier) >= most:
            return Errand(errand.call_id, None, remark=f"Not done: the limit is {most} such calls a turn.")
        if (signature := (errand.tool.name, _gist(errand.subject), _gist(errand.question))) in self.done:
            return Errand(
                errand.call_id, None, remark="Not done again: you already have the result of this call."
            )
        self.done.add(signature)
        return errand


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    return " ".join("".join(c if c.isprintable() else " " for c in str(value)[:LONGEST_ARGUMENT]).split())


def _gist(text: str) -> str:
    return " ".join(text.casefold().strip(" .?!\"'").replace("-", " ").split())


async def look_up(step: Step, errand: Errand, known: Paper | None, brief: Brief) -> Found:
    """The step behind `search_papers`, `read_paper` and `related_papers`."""
    await step.ensure_wanted()
    sources, subject = step.use(Services).sources, errand.subject
    work: Awaitable[Found]
    if errand.tool is READ:
        label, work = f"read {subject}", sources.consult(known or subject, errand.question, brief.scope)
    elif errand.tool is RELATED:
        label, work = f"followed the citations of {subject}", sources.related(subject, brief.scope)
    else:
        # The digest draws its subtopics from the results, and pays nothing to read them.
        label, work = f"searched “{subject}”", sources.search(subject, brief.scope, 8 if brief.team else 40)
    try:
        found = await asyncio.wait_for(work, brief.children_finish_by - time.time())
    except TimeoutError:
        found = Found(coverage=Coverage(problems=[f"The deadline came before the run had {label}."]))
    return found.but(label=label)
