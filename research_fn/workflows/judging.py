"""Puts claims to a model in parallel batches, within an allowance.

The methods yield questions and are sent their replies, so a run can ask durably and an audit directly.
"""

import asyncio
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

from research_fn.evidence.markdown import printable
from research_fn.llm import Models, estimate_tokens
from research_fn.records.budget import Budget, Usage
from research_fn.records.claim import Verdict
from research_fn.records.model import Model, Prompt, Reply
from research_fn.workflows.asking import Question
from research_fn.workflows.prompts.verification import Case, judge_prompt, rewrite_prompt

BATCH = 4  # a small model loses track of more
LONGEST_REASON = 300

type Asking[T] = Generator[list[Question], list[Reply], T]
type Entry = dict[str, Any]
type Judgement = tuple[Verdict, str]

_UNUSABLE = "The model gave no usable answer."
_SPENT = "The budget ran out."


@dataclass
class Panel:
    """The models that judge and rewrite, and what they have spent."""

    allowance: Budget
    until: float
    usage: Usage = field(default_factory=Usage)

    def judge(self, model: Model, cases: list[Case]) -> Asking[list[Judgement]]:
        """A verdict and its reason for each case: `unchecked`, and why, where the model gave none."""
        judged = yield from self._judge(model, cases, BATCH)
        skipped = [index for index, found in enumerate(judged) if found == ("unchecked", _UNUSABLE)]
        again = yield from self._judge(model, [cases[index] for index in skipped], 1)
        for index, found in zip(skipped, again, strict=True):
            judged[index] = found
        return judged

    def rewrite(self, model: Model, cases: list[Case]) -> Asking[list[str]]:
        """A new sentence for each case, or an empty one."""
        entries = yield from self._entries(model, cases, rewrite_prompt, BATCH, "Rewriting")
        sentences = [entry.get("sentence") if isinstance(entry, dict) else "" for entry in entries]
        return [printable(sentence) if isinstance(sentence, str) else "" for sentence in sentences]

    def _judge(self, model: Model, cases: list[Case], size: int) -> Asking[list[Judgement]]:
        entries = yield from self._entries(model, cases, judge_prompt, size, "Checking")
        return [_judgement(entry) for entry in entries]

    def _entries(
        self, model: Model, cases: list[Case], prompt: Callable[[list[Case]], Prompt], size: int, doing: str
    ) -> Asking[list[Entry | str]]:
        """For each case, the model's entry or the reason that there is none."""
        waiting = [(len(batch), prompt(list(batch))) for batch in batched(cases, size)]
        entries: list[Entry | str] = []
        while waiting:
            shares = self._shares(model, [prompt for _, prompt in waiting])
            wave, waiting = waiting[: len(shares)], waiting[len(shares) :]
            replies = yield [
                Question(
                    model=model,
                    prompt=asked,
                    allowance=share,
                    until=self.until,
                    label=f"{doing} {count} claim{'s' if count > 1 else ''}",
                    for_writer=prompt is rewrite_prompt,
                )
                for (count, asked), share in zip(wave, shares, strict=True)
            ]
            for (count, _), reply in zip(wave, replies, strict=True):
                self.usage += reply.usage
                entries += _read(reply, count)
            if all(reply.outcome in ("unaffordable", "late", "blocked") for reply in replies):
                break
        return entries + entries[-1:] * (len(cases) - len(entries))

    def _shares(self, model: Model, prompts: list[Prompt]) -> list[Budget]:
        """Allowances for as many prompts as can run at once. What they do not spend serves the next wave."""
        left = self.allowance - self.usage.amount
        needs: list[Budget] = []
        for prompt in prompts:
            need = model.worst_case(estimate_tokens(prompt), prompt.max_output_tokens)
            if not left.covers(need):
                break
            needs.append(need)
            left -= need
        # With too little for a whole call, one may still fit with a shorter answer.
        return [need + left * (1 / len(needs)) for need in needs] or [left]


def _read(reply: Reply, count: int) -> list[Entry | str]:
    if reply.outcome != "answered":
        return [_SPENT if reply.outcome == "unaffordable" else reply.problem or _UNUSABLE] * count
    data = reply.data or {}
    listed = next((value for value in data.values() if isinstance(value, list)), [data])
    entries = [entry for entry in listed if isinstance(entry, dict)]
    if reply.truncated:
        entries = entries[:-1]  # repaired JSON may end in half an entry
    if count == 1 and len(entries) == 1:
        return [entries[0]]
    # A verdict goes by its number, never by its place; an item answered twice counts as not answered.
    answers = [[entry for entry in entries if str(entry.get("item")) == str(n + 1)] for n in range(count)]
    misnumbered = any(str(entry.get("item")) == "0" for entry in entries)
    return [found[0] if len(found) == 1 and not misnumbered else _UNUSABLE for found in answers]


def _judgement(entry: Entry | str) -> Judgement:
    if isinstance(entry, str):
        return "unchecked", entry
    match str(entry.get("verdict")).strip().lower():
        case "supported":
            return "supported", ""
        case "unsupported":
            reason = " ".join(printable(str(entry.get("reason") or "")).split())[:LONGEST_REASON]
            return "unsupported", reason or "The cited text does not support it."
    return "unchecked", _UNUSABLE


def unjudged(judgements: list[Judgement]) -> list[str]:
    """A line for each cause that left claims without a verdict."""
    causes = [reason for verdict, reason in judgements if verdict == "unchecked"]
    return [
        f"{count} {'claim was' if count == 1 else 'claims were'} left unchecked. {cause}"
        for cause in dict.fromkeys(causes)
        if (count := causes.count(cause))
    ]


async def ask_directly[T](asking: Asking[T], models: Models) -> T:
    """Get the answers outside a run, where nothing is stored."""

    async def ask(question: Question) -> Reply:
        assert isinstance(question.model, Model)  # a panel never asks the digest's planner
        return await models.complete(
            question.model, question.prompt, question.allowance, until=question.until
        )

    try:
        questions = next(asking)
        while True:
            questions = asking.send(await asyncio.gather(*map(ask, questions)))
    except StopIteration as end:
        result: T = end.value
        return result
