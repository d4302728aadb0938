"""Cuts a block into sentences, and decides which sentence each citation belongs to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from research_fn.evidence.markdown import CODE, ESCAPED, MATH
from research_fn.evidence.sentences import sentence_spans

_UNBREAKABLE = re.compile(rf"{ESCAPED}|{MATH}|{CODE}")
_ENDING = re.compile(r"(?:(?<!\\)[.!?:;。！？]+)?$")
_LABEL = re.compile(r"(\*\*|__)[^*_]{1,60}\1")


@dataclass(frozen=True)
class Mark:
    """A citation, lifted out of a text at this offset."""

    at: int
    name: str


@dataclass
class Cited:
    """A sentence without its citations, and those citations."""

    text: str
    marks: list[Mark] = field(default_factory=list)

    def cite_at_end(self, name: str) -> None:
        ending = _ENDING.search(self.text)
        self.marks.append(Mark(ending.start() if ending else len(self.text), name))


def place(text: str, marks: list[Mark], fit: Callable[[str, str], int]) -> list[Cited]:
    """The sentences of a text. `fit(name, sentence)` settles a citation that could go either way."""
    spans = _spans(text, marks)
    found = [Cited(text[start:end]) for start, end in spans]
    if not found:
        return [Cited("", [Mark(0, mark.name) for mark in marks])] if marks else []
    between: list[tuple[int, Mark]] = []  # with the index of the sentence that follows
    for mark in marks:
        index = next((i for i, (_, end) in enumerate(spans) if mark.at < end), len(spans))
        if 0 < index < len(spans) and _closes(mark, marks, spans[index - 1][1], spans[index][0]):
            found[index - 1].cite_at_end(mark.name)
        elif index < len(spans) and (mark.at > spans[index][0] or _is_subject(text[mark.at :])):
            found[index].marks.append(Mark(max(0, mark.at - spans[index][0]), mark.name))
        else:
            between.append((index, mark))
    leading = any(index == 0 for index, _ in between)
    trailing = any(index == len(spans) for index, _ in between)
    for index, mark in between:
        if index in (0, len(spans)):
            forward = index == 0
        elif leading != trailing:
            forward = leading
        else:
            forward = fit(mark.name, found[index].text) > fit(mark.name, found[index - 1].text)
        found[index if forward else index - 1].cite_at_end(mark.name)
    return found


def _closes(mark: Mark, marks: list[Mark], end: int, start: int) -> bool:
    """Whether it clings to a full stop while another opens the next sentence: "A.[@a] [@b] shows"."""
    return mark.at == end and any(end < other.at <= start for other in marks)


def _is_subject(rest: str) -> bool:
    """Whether the sentence goes on from its citation, as in "[@key] shows that"."""
    return bool(re.match(r" *(?:[a-z]+[ ,]|['’]s )", rest))


def _spans(text: str, marks: list[Mark]) -> list[tuple[int, int]]:
    if re.fullmatch(r"“.*”[ .]*", text) and all(mark.at > text.rindex("”") for mark in marks) and marks:
        return [(0, len(text.rstrip()))]
    masked = list(_UNBREAKABLE.sub(lambda match: "X" * len(match[0]), text))
    for mark in marks:
        # Between two quotations a citation ends the first, even if that ends in "G." or a footnote's mark.
        closing = len(text[: mark.at].rstrip()) - 1
        if closing > 4 and re.match(r".{0,3}[.!?]\S{0,3}” +“", text[closing - 4 :]):
            masked[closing - 4 : closing] = "xxx."
        # The splitter expects a capital where a citation was the subject of its sentence.
        if _is_subject(rest := text[mark.at :]) and re.search(
            r"(?<!\bal)(?<!\.[a-z])[.!?] +$", text[: mark.at]
        ):
            masked[len(text) - len(rest.lstrip())] = "X"
    if marks and marks[0].at == 0 and (colon := re.match(r" *[:–—-] ", text)):  # "[@key]: A finding."
        masked[: colon.end()] = " " * colon.end()
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans("".join(masked)):
        if spans and (
            _unfinished(text[spans[-1][0] : start], text[start:]) or not _has_words(text[start:end])
        ):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _has_words(text: str) -> bool:
    return bool(re.search(r"[^\W_]", text))


def _unfinished(sentence: str, rest: str) -> bool:
    """Whether a quotation or bold text runs on, or the sentence is only a label for the next."""
    open_quote = sentence.count("“") > sentence.count("”") and "”" in rest
    open_straight = sentence.count('"') % 2 == 1 and rest.count('"') % 2 == 1
    open_bold = sentence.count("**") % 2 == 1 and "**" in rest
    label = bool(_LABEL.fullmatch(sentence.strip())) and len(sentence.split()) <= 4
    return open_quote or open_straight or open_bold or label
