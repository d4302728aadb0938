"""A token count that needs no tokenizer. Budgets rest on it, so it errs high."""

import json
import math
import string

from research_fn.records.model import Message, Prompt

# What servers wrap around the text. Anthropic's instructions for tools alone are about 500 tokens.
PER_PROMPT, PER_MESSAGE, FOR_TOOLS, FOR_SCHEMA = 70, 8, 500, 40


def _kind(byte: int) -> str:
    for kind, members in (("a", string.ascii_lowercase), ("A", string.ascii_uppercase), ("0", string.digits)):
        if chr(byte) in members:
            return kind
    return " " if byte == ord(" ") else "." if byte < 128 else "u"


_KINDS = "".join(map(_kind, range(256))).encode()
# Many tokenizers give each digit a token, fall back to bytes for rare scripts, and split
# hexadecimal keys wherever a letter follows a digit.
_WEIGHTS = {b"a": 0.28, b" ": 0.28, b"A": 0.6, b"0": 1, b".": 1, b"u": 1, b"0a": 1, b" 0": 0.8, b"aA": 0.6}


def text_tokens(text: str) -> int:
    kinds = text.encode(errors="replace").translate(_KINDS)
    return math.ceil(sum(kinds.count(kind) * weight for kind, weight in _WEIGHTS.items()))


def message_tokens(message: Message) -> int:
    parts = (value if isinstance(value, str) else compact(value) for value in message.values() if value)
    return PER_MESSAGE + text_tokens(" ".join(parts))


def estimate_tokens(prompt: Prompt) -> int:
    """The most input tokens that a prompt is likely to be billed."""
    tokens = PER_PROMPT + sum(map(message_tokens, prompt.messages))
    if prompt.tools:
        tokens += FOR_TOOLS + text_tokens(compact([tool.model_dump() for tool in prompt.tools]))
    if prompt.json_schema is not None:  # sent as a parameter and stated in the prompt
        tokens += FOR_SCHEMA + 2 * text_tokens(compact(prompt.json_schema))
    return tokens


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
