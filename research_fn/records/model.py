"""Language models, what they are asked and what they reply."""

from typing import Any, Literal

from research_fn.records.base import Record
from research_fn.records.budget import Budget, Usage

Message = dict[str, Any]  # one chat completions message


class Price(Record):
    """US dollars per million tokens."""

    input: float
    cached_input: float
    output: float


class Model(Record):
    name: str
    price: Price | None = None
    endpoint: Literal["main", "writer"] = "main"  # addresses and keys stay in the settings

    def worst_case(self, input_tokens: int, output_tokens: int) -> Budget:
        usd = input_tokens * self.price.input + output_tokens * self.price.output if self.price else 0.0
        return Budget(tokens=input_tokens + output_tokens, usd=usd / 1e6)


class Team(Record):
    explorer: Model  # calls tools, summarises branches, judges claims
    writer: Model  # writes the final text


class Tool(Record):
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema


class Prompt(Record):
    messages: list[Message]
    tools: list[Tool] = []
    json_schema: dict[str, Any] | None = None  # ask for one JSON object of this shape
    max_output_tokens: int = 4096
    shrink_to_afford: bool = False  # drop evidence, rather than give up, when the allowance is short


class ToolCall(Record):
    id: str
    name: str
    arguments: dict[str, Any] | None  # None when they were not a JSON object


class Reply(Record):
    """The end of one request to a model, with the usage of all its attempts."""

    kind: Literal["reply"] = "reply"
    label: str = ""
    # blocked: no request will work until a person acts. failed: this request will not work.
    outcome: Literal["answered", "blocked", "failed", "unaffordable", "late"] = "answered"
    problem: str = ""  # cause and remedy, unless answered
    text: str = ""  # without reasoning
    tool_calls: list[ToolCall] = []
    message: Message | None = None  # with tool calls: the assistant message to send back, whole
    data: dict[str, Any] | None = None  # with a JSON schema: the object
    truncated: bool = False
    notes: list[str] = []  # what a reader should know, such as a prompt that was shrunk
    usage: Usage = Usage()
