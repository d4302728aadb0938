"""Every provider's completion, as one kind of reply."""

import hashlib
import re
from typing import Any

from research_fn.llm import actions
from research_fn.llm.objects import object_in
from research_fn.llm.prices import bill
from research_fn.llm.tokens import compact, message_tokens
from research_fn.records.budget import Usage
from research_fn.records.model import Message, Price, Prompt, Reply, ToolCall

# A report on reasoning models may mention these tags, so a tag in backticks or a pair around
# a word or two ("<think> and </think>") in mid-sentence is left alone.
_THOUGHTS = [
    re.compile(r"^[ \t]*<(think|thinking|thought)>.*?(</\1>|\Z)", re.DOTALL | re.MULTILINE),
    re.compile(r"(?<!`)<(think|thinking|thought)>(?!.{0,12}</\1>).*?</\1>", re.DOTALL),
    re.compile(r"\A(?:(?!<think>).)*?(?<!`)</think>", re.DOTALL),  # the chat template wrote the opening tag
]


def read_reply(completion: dict[str, Any], prompt: Prompt) -> Reply:
    choice = completion["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    text, truncated = _text_of(message.get("content")), finish in ("length", "model_length")
    listed = message.get("tool_calls")
    calls = [call for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
    if prompt.tools and not calls and not truncated and (calls := actions.calls_in(text)):
        text, message = "", message | {"content": None}
    reply = Reply(text=text, truncated=truncated)
    if calls:
        reply = _with_calls(reply, message, calls, prompt.messages)
    elif finish == "content_filter" and text:
        reply = reply.but(truncated=True, notes=["The provider's content filter cut a reply short."])
    elif not text and (finish == "content_filter" or message.get("refusal")):
        reason = str(message.get("refusal") or "the provider's content filter stopped it")[:300]
        return Reply(outcome="failed", problem=f"The model declined to answer ({reason}). Reword the topic.")
    if prompt.json_schema is not None:
        return reply.but(data=reply.tool_calls[0].arguments if calls else object_in(text))
    return reply


def read_usage(completion: dict[str, Any], price: Price | None, most_read: int, cap: int) -> Usage:
    """What was reported. Missing counts are estimated, within the attempt's worst case."""
    usage = completion.get("usage")
    read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if read:  # Gemini counts reasoning only in the total
        written = max(written, _count(usage, "total_tokens") - read)
    cached = max(
        _count(usage, "prompt_tokens_details", "cached_tokens"),
        *(_count(usage, name) for name in ("prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens")),
    )
    estimated = not (read and written)
    if not written:
        choice = completion["choices"][0]
        written = (
            cap if choice.get("finish_reason") == "length" else min(cap, message_tokens(choice["message"]))
        )
    return bill(price, read or most_read, written, min(cached, read), estimated)


def lack_in(reply: Reply, prompt: Prompt) -> str:
    """What is wrong with an answer, where asking again may help."""
    if reply.outcome != "answered" or (reply.truncated and (prompt.json_schema is None or reply.data)):
        return ""
    if prompt.json_schema is None:
        return "" if reply.text or reply.tool_calls else "was empty"
    if reply.data is None:
        return "held no JSON object"
    missing = [name for name in prompt.json_schema.get("required", []) if name not in reply.data]
    return f"lacked {', '.join(missing)}" if missing else ""


def _count(value: object, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0


def _text_of(content: object) -> str:
    if isinstance(content, list):  # Mistral sends parts, and reasoning is one of them
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        content = "".join(str(part.get("text") or "") for part in parts)
    text = content if isinstance(content, str) else compact(content) if content else ""
    if "think" in text or "<thought>" in text:
        for thoughts in _THOUGHTS:
            text = thoughts.sub("", text)
    return text.strip()


def _with_calls(reply: Reply, message: Message, calls: list[dict[str, Any]], history: list[Message]) -> Reply:
    """Mend what a server would refuse on replay, and keep the rest: Gemini and DeepSeek want it back."""
    taken = {call["id"] for earlier in history for call in earlier.get("tool_calls") or []}
    parsed, replayed = [], []
    for call in calls:
        function = call["function"] if isinstance(call.get("function"), dict) else {}
        name = str(function.get("name") or "unnamed")
        arguments = _arguments(function.get("arguments"), reply.truncated)
        call_id = str(call.get("id") or "")
        while not call_id or call_id in taken:  # nine letters and digits is the only form that Mistral takes
            call_id = hashlib.sha256(f"{len(taken)} {call_id}".encode()).hexdigest()[:9]
        taken.add(call_id)
        parsed.append(ToolCall(id=call_id, name=name, arguments=arguments))
        mended = {"name": name, "arguments": compact(arguments or {})}
        kept = {field: value for field, value in call.items() if field != "index"}
        replayed.append(kept | {"id": call_id, "type": "function", "function": mended})
    whole = {field: value for field, value in message.items() if value not in (None, [])}
    whole |= {"role": "assistant", "content": message.get("content"), "tool_calls": replayed}
    return reply.but(tool_calls=parsed, message=whole)


def _arguments(written: object, truncated: bool) -> dict[str, Any] | None:
    if written is None or written == "":
        return {}
    if isinstance(written, str):  # repairing a call that was cut off would run half a query
        return object_in(written, repair=not truncated)
    return written if isinstance(written, dict) else None
