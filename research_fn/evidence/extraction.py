"""Chooses the passages that an analysis reads, and holds what a model extracts against them."""

import re
from itertools import chain, zip_longest

from research_fn.evidence.numbers import missing_numbers
from research_fn.evidence.passages import record_passages
from research_fn.evidence.rank import bm25
from research_fn.evidence.sentences import sentences
from research_fn.evidence.support import closest, terms
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, FullText, Paper, Passage
from research_fn.records.survey import Finding

MOST_PASSAGES = 10
LEAST_OVERLAP = 0.5  # the share of a statement's words that its passages must have

_QUESTIONS = (
    "experiments setup datasets benchmarks we evaluate",
    "limitations future work fails conclusion",
    "results metrics accuracy score outperforms",
)
_OTHERS_WORK = re.compile(r"related work|background|preliminar|acknowledg", re.I)
_APPENDIX = re.compile(r"Appendix|[A-H](\.\d+)* ")
_CONTRIBUTION = re.compile(
    r"\b(we|this (paper|work|study))\b.{0,40}\b(propose|introduce|present|show|find|demonstrate)", re.I
)


def worth_reading(text: FullText, topic: str) -> list[Passage]:
    """The abstract, then in turn the passages on the method, the experiments, the limits and the topic."""
    body = [passage for passage in text.passages if passage.section not in (ABSTRACT, NOTES, TITLE)]
    abstract = [passage for passage in text.passages if passage.section == ABSTRACT]
    body = [passage for passage in body if not _OTHERS_WORK.search(passage.section or "")] or body
    # A method's section is named after the method, so it is known only as the first after the introduction.
    method = [p for p in body if p.section and not re.search("(?i)introduction|motivation", p.section)]
    rankings = [method, *(_best_of_each_section(question, body) for question in (*_QUESTIONS, topic))]
    opening = abstract[:2] if abstract and body else on_record(text.paper)[:3]
    return list(dict.fromkeys([*opening, *in_turn(rankings), *body]))[:MOST_PASSAGES]


def _best_of_each_section(question: str, passages: list[Passage]) -> list[Passage]:
    # A heading says more about a passage than any one word of it, and an appendix holds details.
    scores = bm25(question, [f"{passage.section or ''} " * 3 + passage.text for passage in passages])
    scores = [s / (1 + bool(_APPENDIX.match(p.section or ""))) for s, p in zip(scores, passages, strict=True)]
    best: dict[str | None, Passage] = {}
    for index in sorted(range(len(passages)), key=lambda index: -scores[index]):
        if scores[index]:
            best.setdefault(passages[index].section, passages[index])
    return list(best.values())


def on_record(paper: Paper) -> list[Passage]:
    """Never empty, so that every approved paper can be cited."""
    return record_passages(paper) or [Passage.of(paper.id, paper.id, TITLE)]


def in_turn[T](lists: list[list[T]]) -> list[T]:
    """The first item of each list, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]


def stated(text: str, keys: list[str], passages: list[Passage]) -> Finding | None:
    """The statement, if the passages that it points at have its numbers and most of its words.

    A missing or mistaken key is replaced by that of a passage which does.
    """
    own, wanted = _own_words(passages), terms(text)

    def borne_out_by(cited: list[Passage]) -> Finding | None:
        texts = [passage.text for passage in cited]
        overlap = len(wanted & terms(" ".join(texts)))
        if overlap < max(1 + (len(wanted) > 1), LEAST_OVERLAP * len(wanted)) or missing_numbers(text, texts):
            return None
        return Finding(text=text, keys=[passage.key for passage in cited])

    pointed = [passage for passage in own if passage.key in keys]
    return borne_out_by(pointed) or borne_out_by([closest(text, own)] if own else [])


def named(name: str, keys: list[str], passages: list[Passage]) -> Finding | None:
    """The name of a data set, metric or benchmark, if a passage has it word for word."""
    holders = [passage.key for passage in _own_words(passages) if has_name(passage.text, name)]
    pointed = [key for key in holders if key in keys]
    return Finding(text=name, keys=pointed or holders[:1]) if holders else None


def has_name(text: str, name: str) -> bool:
    parts = re.findall(r"[^\W_]+|[+#]", name)
    pattern = r"[\W_]{0,3}".join(map(re.escape, parts))
    return bool(terms(name) and re.search(rf"(?<![A-Za-z0-9]){pattern}s?(?![A-Za-z0-9])", text, re.I))


def core_sentence(passages: list[Passage]) -> Finding | None:
    """The sentence in which a paper says what it contributes, or else its first."""
    found = [
        Finding(text=sentence, keys=[passage.key])
        for passage in _own_words(passages)[:3]
        for sentence in sentences(passage.text)
        if passage.section != TITLE
    ]
    return max(found, key=lambda finding: bool(_CONTRIBUTION.search(finding.text)), default=None)


def _own_words(passages: list[Passage]) -> list[Passage]:
    return [passage for passage in passages if passage.section != NOTES]
