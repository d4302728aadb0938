"""Plain words as arXiv queries. arXiv joins bare words with OR and trips over punctuation."""

import re
from datetime import date
from itertools import pairwise

from research_fn.evidence.words import words
from research_fn.records.brief import Scope

MOST_REQUIRED = 6
MOST_TERMS = 16
_LONGEST_TERM = 40

# People use these to ask for papers; the papers themselves need not contain them.
_ASKING = frozenset(
    """
    article articles find known latest literature paper papers please recent recently regarding research
    studies tell use used uses using versus
    """.split()  # noqa: SIM905
)
_SYNTAX = re.compile(r"\b(?:all|ti|abs|au|cat):|\bANDNOT\b|['’](?:s|t|re|ve|ll)\b")


def terms(text: str) -> list[str]:
    found = words(_SYNTAX.sub(" ", text))
    telling = [word for word in found if word not in _ASKING] or found or re.findall(r"[^\W_]+", text.lower())
    return list(dict.fromkeys(word[:_LONGEST_TERM] for word in telling))[:MOST_TERMS]


def arxiv_queries(text: str, scope: Scope) -> list[str]:
    """Ever looser queries: all of the words, any two neighbours, any one. Empty if there are no words."""
    each = [f"all:{term}" for term in terms(text)]
    if not each:
        return []
    ladder = [_join("AND", each)] if len(each) <= MOST_REQUIRED else []
    if len(each) > 2:
        ladder.append(_join("OR", [_join("AND", list(pair)) for pair in pairwise(each)]))
    ladder.append(_join("OR", each))
    return [" AND ".join([query, *_filters(scope)]) for query in dict.fromkeys(ladder)]


def _filters(scope: Scope) -> list[str]:
    filters = []
    if scope.categories:
        filters.append(_join("OR", [f"cat:{name}" for asked in scope.categories for name in _spelt(asked)]))
    if scope.since or scope.until:
        since = min(max(scope.since or date.min, date(1900, 1, 1)), date(2099, 12, 31))
        until = min(max(scope.until or date.max, since), date(2099, 12, 31))
        filters.append(f"submittedDate:[{since:%Y%m%d}0000 TO {until:%Y%m%d}2359]")
    return filters


def _spelt(category: str) -> list[str]:
    """A category in arXiv's letter case. An archive, such as astro-ph, stands for its subjects too."""
    archive, _, subject = category.lower().partition(".")
    if not subject:
        return [archive, f"{archive}.*"]
    return [f"{archive}.{subject.upper() if len(subject) == 2 else subject}"]


def _join(operator: str, parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else "(" + f" {operator} ".join(parts) + ")"
