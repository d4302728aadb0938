"""Synthetic prompts for the tests of the model client."""

from research_fn.records.budget import Budget
from research_fn.records.model import Model, Price, Prompt, Tool
from tests.fakes.model import calling, tool_call

MODEL = Model(name="test-model", price=Price(input=2, cached_input=0.5, output=10))
PLENTY = Budget(tokens=1_000_000, usd=10)
SEARCH = Tool(name="search_papers", description="Search.", parameters={"type": "object"})
VERDICT = {"title": "Verdict", "type": "object", "required": ["verdict"]}
OPENING = [
    {"role": "system", "content": "Research the topic."},
    {"role": "user", "content": "sparse attention"},
]


def asking(**extras):
    return Prompt(messages=OPENING, **extras)


def with_evidence(passages=60, **extras):
    call = tool_call("search_papers", query="sparse attention")
    lines = [
        f"[@k{n:05}] Finding {n} holds on long inputs. " + "More detail follows. " * 15
        for n in range(passages)
    ]
    result = {"role": "tool", "tool_call_id": call["id"], "content": "\n".join(lines)}
    return Prompt(messages=[*OPENING, calling(call), result], **extras)


def in_turn(*answers):
    """A script that gives these answers in order, and then the default."""
    remaining = iter(answers)
    return lambda body: next(remaining, None)


def is_probe(body):
    return body["messages"] == [{"role": "user", "content": "Reply with OK."}]
