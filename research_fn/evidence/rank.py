"""Lexical relevance, and the fusion of several rankings into one."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from Stemmer import Stemmer

from research_fn.evidence.words import words

K1, B = 1.2, 0.75  # BM25's usual constants, which SQLite's FTS5 uses too
RANK_DAMPING = 60  # the usual constant of reciprocal rank fusion

_ACCENT = re.compile("[\u0300-\u036f]")


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """The form that a word shares with its inflections, in lower case and without accents."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())))
    # A stemmer keeps state, so threads cannot share one.
    return str(Stemmer("english", 0).stemWord(plain))


def terms(text: str) -> list[str]:
    """The stems of a text's meaningful words, in order."""
    return [stem(word) for word in words(text)]


def bm25(query: str, texts: list[str]) -> list[float]:
    """A score for each text: 0 if it shares no term with the query, and higher for a better match."""
    counts = [Counter(terms(text)) for text in texts]
    lengths = [count.total() for count in counts]
    scores = [0.0] * len(texts)
    mean_length = sum(lengths) / max(1, len(texts))
    for term in dict.fromkeys(terms(query)):
        holders = [i for i, count in enumerate(counts) if term in count]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for i in holders:
            often = counts[i][term]
            scores[i] += rarity * often * (K1 + 1) / (often + K1 * (1 - B + B * lengths[i] / mean_length))
    return scores


def fuse[T: Hashable](rankings: Iterable[Sequence[T]]) -> dict[T, float]:
    """Reciprocal rank fusion: each item with its score, best first. Ties keep their first order."""
    scores: dict[T, float] = {}
    for ranking in rankings:
        for place, item in enumerate(dict.fromkeys(ranking), 1):
            scores[item] = scores.get(item, 0) + 1 / (RANK_DAMPING + place)
    return dict(sorted(scores.items(), key=lambda entry: -entry[1]))
