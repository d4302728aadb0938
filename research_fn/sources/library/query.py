"""From a question to the terms to look for, and from the matches to their order."""

import math
from collections import Counter
from typing import NamedTuple

from research_fn.evidence.rank import K1, B, stem, terms
from research_fn.evidence.words import words

COLUMN_WEIGHTS = (2.0, 1.0, 0.3)  # title; abstract, notes and authors; the text of a PDF
MOST_TERMS = 64

# How people ask for literature, as opposed to what they ask about. Abstracts seldom hold these
# words, so BM25 would take them for the most telling ones.
_ASKING = frozenset(
    """
    paper papers article articles publication publications literature reference references study studies
    studied research researches researchers work works please tell give list name mention cite point
    provide recommend suggest find know aware looking interested example examples discuss discusses
    discussed discussing describe describes described explore explores explored exploring investigate
    investigates investigated investigating examine examines examined propose proposes proposed introduce
    introduces introduced focus focuses focused focusing conducted done regarding related concerning
    specifically particularly
    """.split()  # noqa: SIM905
)


class Hit(NamedTuple):
    record: str  # the paper as JSON
    names: set[str]  # all that it is found under
    columns: list[str]  # its terms, with spaces between


class Statistics(NamedTuple):
    papers: float
    holders: dict[str, int]  # how many papers hold each term


def query_terms(question: str) -> list[str]:
    subject = [stem(word) for word in words(question) if word not in _ASKING]
    return list(dict.fromkeys(filter(None, subject or terms(question))))[:MOST_TERMS]


def best_first(wanted: list[str], hits: list[Hit], statistics: list[Statistics]) -> list[Hit]:
    """BM25 as if the libraries were one. SQLite's scores would bury a small library under a large one."""
    papers = sum(library.papers for library in statistics)
    holders = {term: sum(library.holders.get(term, 0) for library in statistics) for term in wanted}
    rarity = {term: math.log(1 + (papers - count + 0.5) / (count + 0.5)) for term, count in holders.items()}
    counts = [[Counter(column.split()) for column in hit.columns] for hit in hits]
    lengths = [sum(w * c.total() for w, c in zip(COLUMN_WEIGHTS, hit, strict=True)) for hit in counts]
    mean_length = sum(lengths) / max(1, len(hits)) or 1

    def score(i: int) -> float:
        damping = K1 * (1 - B + B * lengths[i] / mean_length)
        often = {t: sum(w * c[t] for w, c in zip(COLUMN_WEIGHTS, counts[i], strict=True)) for t in wanted}
        return sum(rarity[term] * count / (count + damping) for term, count in often.items())

    return [hits[i] for i in sorted(range(len(hits)), key=score, reverse=True)]
