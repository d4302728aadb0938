"""Tool calls as JSON in plain text, for models that have no other way to make them."""

import re
from typing import Any

from research_fn.llm.objects import object_in
from research_fn.llm.tokens import compact
from research_fn.records.model import Message, Tool

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_LISTED = re.compile(r"""\{\s*["']?(?:actions|tool_calls)["']?\s*:""")
_BARE = re.compile(r"\s*(?:```\w*\s*)?\[?\s*\{")


def instructions(tools: list[Tool]) -> str:
    listed = "\n".join(compact(tool.model_dump()) for tool in tools)
    return (
        f"You have these tools:\n{listed}\n"
        'To use them, reply with only a JSON object: {"actions": [{"name": "TOOL", "arguments": {...}}]}. '
        "The results come in the next message. To give your final answer, write plain text instead."
    )


def as_plain_chat(messages: list[Message]) -> list[Message]:
    """The same conversation with no tool calls and no tool role."""
    plain: list[Message] = []
    names: dict[str, str] = {}
    for message in messages:
        role, content = message["role"], message.get("content") or ""
        if calls := message.get("tool_calls"):
            names |= {call["id"]: call["function"]["name"] for call in calls}
            made = [
                {"name": function["name"], "arguments": object_in(function["arguments"]) or {}}
                for function in (call["function"] for call in calls)
            ]
            content = compact({"actions": made})
        elif role == "tool":
            role, content = "user", f"Result of {names.get(message['tool_call_id'], 'a tool')}:\n{content}"
        plain.append({"role": role, "content": content})
    return joined(plain)


def joined(messages: list[Message]) -> list[Message]:
    """Merge neighbouring user messages, since many chat templates insist that roles alternate."""
    merged: list[Message] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] == "user":
            merged[-1] = {"role": "user", "content": f"{merged[-1]['content']}\n\n{message['content']}"}
        else:
            merged.append(message)
    return merged


def calls_in(text: str) -> list[dict[str, Any]]:
    """Calls written as we ask, as a bare object, or in the tags that a server failed to parse."""
    if listed := _LISTED.search(text):
        found = object_in(text[listed.start() :]) or {}
        written = found.get("actions") or found.get("tool_calls")
    else:
        pieces = _TAGGED.findall(text) or ([text] if _BARE.match(text) else [])
        written = [call for piece in pieces for call in _each(piece)]
    calls = []
    for action in written if isinstance(written, list) else [written]:
        if isinstance(action, dict) and isinstance(action.get("function"), dict):
            action = action["function"]
        if isinstance(action, dict) and (name := action.get("name") or action.get("tool")):
            arguments = action.get("arguments", action.get("parameters"))
            calls.append({"function": {"name": name, "arguments": arguments}})
    return calls


def _each(piece: str) -> list[Any]:
    piece = re.sub(r"^```\w*|```$", "", piece.strip()).strip()
    if piece.startswith("["):
        calls = (object_in(f'{{"calls": {piece}}}') or {}).get("calls")
        return calls if isinstance(calls, list) else []
    return [object_in(piece)]
