"""Rejoin words that a line break has split, and keep the hyphens that belong."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_BROKEN = re.compile(r"((?:[^\W_]+-)*)([^\W_]+)-$")
_OPEN_ADDRESS = re.compile(r"(?:\bhttps?:|(?:https?://|www\.)\S*[-/_=])$")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
# Evidence for when the paper uses a word only once.
_OPENS_COMPOUND = frozenset({"self", "well", "non", "cross", "high", "low", "long", "large", "fine", "zero"})
_ENDS_COMPOUND = frozenset({"based", "specific", "aware", "driven", "level", "scale", "free", "world"})
_ENDINGS = frozenset({"able", "ally", "ance", "ence", "ing", "less", "ment", "ness", "tion", "ward"})


class Vocabulary:
    """The paper's own spelling decides between "retrieval" and "open-domain"."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._counts: Counter[str] = Counter()
        broken = False
        for line in lines:
            words = _WORD.findall(line.lower())
            for word in words[broken : len(words) - line.endswith("-")]:
                parts = word.split("-")
                self._counts.update([*parts, *map("-".join, pairwise(parts))])
            broken = line.endswith("-")

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in lines:
            if parts:
                parts[-1] = self._ending(parts[-1], line)
            parts.append(line)
        return "".join(parts)

    def _ending(self, line: str, following: str) -> str:
        last = line.rpartition(" ")[2][-200:]
        if _OPEN_ADDRESS.search(last) and (not last.endswith("/") or re.match(r"\S*[/._-]\S", following)):
            return line
        broken, rest = _BROKEN.search(last), _WORD.match(following)
        if broken and rest:
            if rest[0] in ("and", "or") and not self._counts[broken[2].lower() + rest[0]]:
                return f"{line} "  # "single- and multi-task"
            return line if self._is_compound(broken[1], broken[2], rest[0]) else line[:-1]
        closed = re.search(r"\w[–—]$", last) or (_UNSPACED.match(last[-1:]) and _UNSPACED.match(following))
        return line if closed else f"{line} "

    def _is_compound(self, earlier: str, head: str, rest: str) -> bool:
        tail, _, later = rest.partition("-")
        first, second = head.lower(), tail.lower()
        if head[-1].isdigit() or tail[0].isdigit():
            return True
        fused, hyphenated = self._counts[first + second], self._counts[f"{first}-{second}"]
        if fused or hyphenated:
            return hyphenated > fused
        if tail[0].isupper() != head.isupper() or len(head) == 1:
            return True
        if second in _ENDINGS:
            return False
        both_words = self._counts[first] and self._counts[second]
        if earlier or later:  # inside a compound, a break most often falls on one of its hyphens
            return bool(self._counts[first] or self._counts[second])
        plausible = both_words and min(len(first), len(second)) > 2 and len(first + second) > 7
        return bool(plausible) or (first in _OPENS_COMPOUND and len(second) > 3) or second in _ENDS_COMPOUND
