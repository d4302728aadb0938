"""A shorter prompt with the same messages in the same order."""

import re
from collections.abc import Callable

from research_fn.llm.tokens import estimate_tokens
from research_fn.records.model import Prompt

_PASSAGE = re.compile(r"\[@\w+\] ")
SHORTEST_MESSAGE = 400  # characters
LONGEST_TOPIC = 4500  # the first user message states the task, and keeps at least this much


def shrink(prompt: Prompt, tokens: int) -> Prompt:
    """As much of the prompt as fits in `tokens`, or else its smallest form.

    Passages go first, from the end of each message, where the weakest are. Then long messages
    lose their middle. Instructions and the model's own turns stay whole.
    """
    fewer = _largest(lambda share: _edited(prompt, lambda text, _: _drop_passages(text, share)), tokens)
    if estimate_tokens(fewer) <= tokens:
        return fewer
    longest = max(len(str(message.get("content"))) for message in fewer.messages)
    return _largest(
        lambda share: _edited(fewer, lambda text, least: _cut(text, max(least, int(longest * share)))), tokens
    )


def _largest(version: Callable[[float], Prompt], tokens: int) -> Prompt:
    """Bisect for the largest share whose version fits."""
    low, high = 0.0, 1.0
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (middle, high) if estimate_tokens(version(middle)) <= tokens else (low, middle)
    return version(low)


def _edited(prompt: Prompt, edit: Callable[[str, int], str]) -> Prompt:
    messages, least = [], LONGEST_TOPIC
    for message in prompt.messages:
        if message["role"] in ("user", "tool") and isinstance(message.get("content"), str):
            message = message | {"content": edit(message["content"], least)}
            least = SHORTEST_MESSAGE
        messages.append(message)
    return prompt.but(messages=messages)


def _drop_passages(text: str, share: float) -> str:
    lines = text.split("\n")
    passages = [number for number, line in enumerate(lines) if _PASSAGE.match(line)]
    dropped = set(passages[max(1, int(len(passages) * share)) :])
    return "\n".join(line for number, line in enumerate(lines) if number not in dropped)


def _cut(text: str, length: int) -> str:
    """Keep the start, and the last whole lines, where a closing instruction would be."""
    if len(text) <= length:
        return text
    head, tail = text[: length * 3 // 4], text[-length // 4 + 3 :]
    head = re.sub(r"\s\S{0,40}\Z", "", head)  # half a key or half a number would mislead
    tail = tail.partition("\n")[2]
    return f"{head} …\n{tail}"
