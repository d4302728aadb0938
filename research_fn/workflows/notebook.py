"""One run's conversation with its model. It only grows, so each prompt extends the one before."""

from functools import partial

from research_fn.durable.flow import Failed
from research_fn.records.brief import Brief
from research_fn.records.coverage import Coverage, Found
from research_fn.records.model import Message, Prompt, Reply, ToolCall
from research_fn.records.run import Run
from research_fn.workflows import digest
from research_fn.workflows.asking import Question
from research_fn.workflows.findings import Findings
from research_fn.workflows.prompts import research as prompts
from research_fn.workflows.purse import REPORT_TOKENS, SUMMARY_TOKENS, Purse
from research_fn.workflows.tools import Dispatcher, Errand

OUT_OF_BUDGET = "The budget ran short, so exploring stopped early; raise --max-cost or --max-tokens for more."
OUT_OF_TIME = "The deadline came near, so exploring stopped early."
SEARCHED_BY_CODE = "Where the model made no search that found anything, code searched the topic itself."


class Notebook:
    def __init__(self, topic: str, depth: int, brief: Brief) -> None:
        self.topic, self.depth, self.brief = topic, depth, brief
        self.is_root = not brief.lineage
        self.findings = Findings(coverage=brief.coverage)
        self.purse = Purse(brief)
        self.dispatcher = Dispatcher(topic, depth, self.purse)
        self.longest_answer = REPORT_TOKENS if self.is_root else SUMMARY_TOKENS
        self.conclusion: Reply | None = None  # the plain answer that ended the turns
        self._turns = 0
        instructions = prompts.explorer(is_root=self.is_root, depth=depth, breadth=brief.breadth)
        self._messages: list[Message] = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": topic},
        ]

    def next_turn(self) -> Question | None:
        """None once the tools are withdrawn."""
        if self._turns == self.brief.rounds:
            return None
        if self._turns:
            last = self._messages.pop()  # some endpoints refuse a user message right after a tool's
            self._messages.append(last | {"content": f"{last['content']}\n\n{prompts.WHAT_IS_MISSING}"})
        self._turns += 1
        planner = partial(digest.plan, self.topic, self.depth, self.brief, self.findings, self._turns)
        prompt = Prompt(
            messages=self._messages, tools=self.dispatcher.offered, max_output_tokens=self.longest_answer
        )
        model = self.brief.team.explorer if self.brief.team else planner
        return Question(
            model, prompt, self.purse.for_exploring, self.brief.explore_until, f"turn {self._turns}"
        )

    def record(self, reply: Reply) -> list[Errand]:
        """Take in a turn's reply, and return the errands that it asks for."""
        self.account(reply)
        if not reply.tool_calls:
            self.conclusion = reply if reply.outcome == "answered" else None
            return []
        self._messages.append(reply.message or {"role": "assistant"})
        errands = self.dispatcher.plan(reply.tool_calls)
        if self.dispatcher.ran_short:
            self.findings.report(OUT_OF_BUDGET)
        return errands

    def account(self, reply: Reply) -> None:
        self.purse.usage += reply.usage
        self.findings.coverage += Coverage(notes=reply.notes)
        if reply.outcome == "failed":
            self.findings.report(f"The branch “{self.topic[:200]}” failed: {reply.problem}")
        elif reply.outcome != "answered":
            self.findings.report(OUT_OF_BUDGET if reply.outcome == "unaffordable" else OUT_OF_TIME)

    def fallback_search(self) -> list[Errand]:
        """Nothing is written from memory: when the model has found nothing, code searches the topic."""
        if self.findings.passages or self.dispatcher.has_searched(self.topic):
            return []
        self.findings.coverage += Coverage(notes=[SEARCHED_BY_CODE])
        return self.dispatcher.plan(
            [ToolCall(id="fallback", name="search_papers", arguments={"query": self.topic})]
        )

    def answer(self, errand: Errand, result: Run | Found | Failed | None) -> None:
        outcome = "" if result is None else self._take_in(errand, result)
        content = "\n".join(filter(None, [errand.remark, outcome]))
        self._messages.append({"role": "tool", "tool_call_id": errand.call_id, "content": content})

    def _take_in(self, errand: Errand, result: Run | Found | Failed) -> str:
        if isinstance(result, Failed):
            self.purse.forfeited += errand.share
            what = "branch" if errand.tool is prompts.RESEARCH else "lookup of"
            self.findings.report(f"The {what} “{errand.subject[:200]}” failed: {result}")
            return f"Error: this call failed. {result}"
        if isinstance(result, Run):
            self.purse.usage += result.usage
            self.findings.branches[errand.subject] = summary = result.summary
            new = self.findings.add(result.references, result.passages, result.coverage)
        else:
            summary, new = "", self.findings.add(result.papers, result.passages, result.coverage)
        lines = [summary, prompts.evidence(new, self.findings.papers)]
        if repeated := len(result.passages) - len(new):
            lines.append(f"{repeated} more passages are among those shown above.")
        lines += [f"Problem: {problem}" for problem in result.coverage.problems[:3]]
        return "\n".join(filter(None, lines)) or "No papers found. Try other words."
