"""How a request must be worded for one model on one endpoint, as learnt from its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any

from research_fn.llm import actions
from research_fn.llm.faults import Fault
from research_fn.llm.tokens import compact
from research_fn.records.model import Message, Prompt

_UNWELCOME = (
    r"support|not (allowed|permitted|enabled|available)|unavailable|unrecognized|unknown|requires|cannot"
)
_STANDARD_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


@dataclass(frozen=True)
class Dialect:
    # Ollama ignores `max_completion_tokens` in silence, while OpenAI refuses `max_tokens` aloud.
    cap: str = "max_tokens"
    cap_corrected: bool = False
    system_role: bool = True
    native_tools: bool = True
    reasoning_off: bool = False  # some OpenAI models take tools only with reasoning_effort="none"
    response_format: bool = True
    vendor_fields: bool = True  # whether replayed messages may keep fields such as `reasoning_content`

    def request(self, model: str, prompt: Prompt, cap: int) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model, "messages": self._messages(prompt), self.cap: cap}
        if prompt.tools and self.native_tools:
            body["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in prompt.tools]
            if self.reasoning_off:
                body["reasoning_effort"] = "none"
        if prompt.json_schema is not None and self.response_format:
            name = re.sub(r"[^A-Za-z0-9_-]", "_", prompt.json_schema.get("title") or "reply")[:64]
            schema = {"name": name, "schema": prompt.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def corrected(self, fault: Fault, body: dict[str, Any]) -> "Dialect":
        """The dialect to try after `body` met this fault; the same one if the fault teaches nothing."""
        # llama.cpp refuses with 500, and OpenRouter with 404.
        if fault.cause != "refused" and fault.status not in (404, 500, 501):
            return self
        messages, unwelcome = body["messages"], fault.says(_UNWELCOME)
        uses_tools = "tools" in body or any(message["role"] == "tool" for message in messages)
        vendor_fields = {field for message in messages for field in message} - set(_STANDARD_FIELDS)
        if unwelcome and fault.says(self.cap) and not self.cap_corrected:
            return self.with_other_cap()
        if unwelcome and fault.says(r"system|developer instruction") and messages[0]["role"] == "system":
            return replace(self, system_role=False)
        if "response_format" in body and fault.says(r"response.format|json.(schema|mode)|structured output"):
            return replace(self, response_format=False)
        if "tools" in body and fault.says(r"reasoning.effort"):
            return replace(self, native_tools=not self.reasoning_off, reasoning_off=True)
        if unwelcome and any(fault.says(rf"\b{re.escape(field)}\b") for field in vendor_fields):
            return replace(self, vendor_fields=False)
        # After a change of model, Gemini and DeepSeek miss their own reasoning in the earlier tool calls.
        foreign_history = fault.says(r"thought.signature|reasoning_content")
        if uses_tools and (foreign_history or (unwelcome and fault.says(r"\btool|\bfunction"))):
            return replace(self, native_tools=False)
        return self

    def with_other_cap(self) -> "Dialect":
        other = "max_completion_tokens" if self.cap == "max_tokens" else "max_tokens"
        return self if self.cap_corrected else replace(self, cap=other, cap_corrected=True)

    def _messages(self, prompt: Prompt) -> list[Message]:
        messages = prompt.messages
        if not self.vendor_fields:
            messages = [{field: old[field] for field in _STANDARD_FIELDS if field in old} for old in messages]
        if not self.native_tools:
            messages = actions.as_plain_chat(messages)
            if prompt.tools:
                messages = _instructed(messages, actions.instructions(prompt.tools))
        if prompt.json_schema is not None:  # Anthropic and Ollama's cloud ignore `response_format`
            schema = compact(prompt.json_schema)
            messages = _instructed(
                messages, f"Reply with only a JSON object that fits this schema:\n{schema}"
            )
        if not self.system_role:
            as_user = [old | {"role": "user"} if old["role"] == "system" else old for old in messages]
            messages = actions.joined(as_user)
        return messages


def _instructed(messages: list[Message], instruction: str) -> list[Message]:
    if messages and messages[0]["role"] == "system":
        return [messages[0] | {"content": f"{messages[0]['content']}\n\n{instruction}"}, *messages[1:]]
    return [{"role": "system", "content": instruction}, *messages]
