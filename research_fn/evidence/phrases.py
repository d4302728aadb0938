"""The phrases that divide a set of papers into subtopics."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, groupby

from research_fn.evidence.rank import stem, terms
from research_fn.evidence.words import STOP_WORDS

# The vocabulary of abstracts in general, which names no subject.
_FILLER = frozenset(
    terms(
        """
        abstract accuracy achieve across address advance allow although approach art author available based
        baseline beats best better build called challenge code compared comprehensive consistently crucial
        current demonstrate develop different due effective enable enhance et even evidence example existing
        experiment experimental explore extensive faster find first five four framework future gains github
        give good great high higher highlight http https important improve include increase insight
        introduce investigate key known lead less leverage like limited low lower made make many method
        multiple need new notes novel numerous offer often one outperform paper perform performance
        potential present previous prior problem promising propose provide publicly range rather real recent
        related remain report require research result reveal several show shown significant significantly
        simple specific state still strong study substantial suggest superior take task technique three two
        use using valuable various way well wide widely work world year
        """
    )
)

LONGEST = 4  # words
_VERB = re.compile(r"(ates|ating|izes|izing|ifies|ifying|ly)$")
_NO_NOUN = re.compile(r"(ed|ly|ive|al|ic|ous|ble|-\w+)$")

type Stems = tuple[str, ...]


def key_phrases(texts: Mapping[str, str], titles: Mapping[str, str], known: str, limit: int) -> list[str]:
    """Phrases that several papers share, that go beyond what is `known`, and that cover different papers."""
    familiar = set(terms(known))
    holders: defaultdict[Stems, set[str]] = defaultdict(set)
    spellings: defaultdict[Stems, Counter[str]] = defaultdict(Counter)
    in_titles: Counter[Stems] = Counter()
    neighbours: defaultdict[Stems, Counter[str]] = defaultdict(Counter)
    for paper, text in texts.items():
        in_titles.update({stems for stems, *_ in _candidates(titles[paper])})
        for stems, spelling, around in _candidates(text):
            if not familiar.issuperset(stems) and not _is_acronym_of(spelling, known):
                holders[stems].add(paper)
                spellings[stems][spelling] += 1
                neighbours[stems].update(around)

    chosen: list[Stems] = []
    covered: set[str] = set()

    def worth(stems: Stems) -> float:
        papers = holders[stems]
        reach = len(papers - covered) + 0.3 * len(papers & covered)
        distinctness = math.log(1 + len(texts) / len(papers))  # what nearly all papers say divides nothing
        fresh = len(set(stems) - familiar)
        return (
            math.sqrt(reach)
            * distinctness**2
            * (1 + min(in_titles[stems], 3))
            * (0.3 if len(stems) == 1 else 1)
            * (1 if fresh > 1 else 0.7)
        )

    pool = [stems for stems, papers in holders.items() if 2 <= len(papers) <= max(2, 0.5 * len(texts))]
    pool = [stems for stems in pool if len(stems) > 1 or in_titles[stems] > 1]
    # A phrase that mostly has the same neighbour, as "large language" has "model", is part of a longer one.
    pool = [s for s in pool if max(neighbours[s].values(), default=0) < 0.6 * spellings[s].total()]
    while pool and len(chosen) < limit:
        chosen.append(best := max(pool, key=lambda stems: (worth(stems), len(stems))))
        covered |= holders[best]
        pool = [stems for stems in pool if not (set(stems) & set(best)) - familiar]
    return [_usual(spellings[stems]) for stems in chosen]


def _usual(spellings: Counter[str]) -> str:
    """Titles in title case lose an acronym's capitals, so the spelling that has them wins."""
    commonest = spellings.most_common(1)[0][0].lower()
    return min(spelling for spelling in spellings if spelling.lower() == commonest)


def mentions(text: str, phrase: str) -> bool:
    return f" {' '.join(terms(phrase))} " in f" {' '.join(terms(text))} "


def _candidates(text: str) -> Iterator[tuple[Stems, str, list[str]]]:
    """Runs of meaningful words that could be a noun phrase, each with the words that touch it."""
    for clause in re.split(r"[^\w\s-]|\s-+\s", text):
        words = [re.sub(r"\b[A-Z][a-z]+\b", lambda m: m[0].lower(), word) for word in clause.split()]
        for is_filler, group in groupby(words, _is_filler):
            run = [] if is_filler else list(group)
            for start, end in combinations(range(len(run) + 1), 2):
                if end - start > LONGEST or _VERB.search(run[start]) or _NO_NOUN.search(run[end - 1]):
                    continue
                around = [f"<{stem(w.lower())}" for w in run[:start][-1:]]
                around += [f">{stem(w.lower())}" for w in run[end:][:1]]
                if stems := tuple(terms(spelling := " ".join(run[start:end]))):
                    yield stems, spelling, around


@lru_cache(maxsize=20_000)
def _is_filler(word: str) -> bool:
    is_name = len(word) > 1 and word[0].isalpha() and not re.search(r"\d\d", word)
    return not is_name or word.lower() in STOP_WORDS or all(term in _FILLER for term in terms(word))


def _is_acronym_of(spelling: str, known: str) -> bool:
    initials = "".join(word[0] for word in re.findall(r"\w+", known.lower()))
    return any(word[:2].isupper() and stem(word).removesuffix("s") in initials for word in spelling.split())
