"""What a paper's own text says of earlier work: which papers it cites, and which it extends."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate

from research_fn.evidence.ids import arxiv_id, arxiv_ids_in, doi
from research_fn.evidence.sentences import sentences
from research_fn.records.paper import FullText
from research_fn.records.survey import Work

_OWN_WORK = re.compile(r"\b(we|our|this (paper|work|study))\b", re.IGNORECASE)
_EXTENDING = re.compile(
    r"\b(extend(s|ing)?|extension of|buil(d|ds|ding|t) (up)?on|is based on|generali[sz](e|es|ing)"
    r"|improv(e|es|ing) (up)?on)\b",
    re.IGNORECASE,
)
_DISTANCING = re.compile(r"\b(not|unlike|whereas|rather than|instead of|in contrast|compared?)\b", re.I)
_REACH = 100  # characters after the verb in which its object is looked for


def works_cited(bibliography: list[str], listed: list[Work], peers: list[Work]) -> list[Work]:
    """The works that a source `listed`, and those entries of the reference list that can be identified.

    An entry is identified as one of the `peers`, or by its arXiv id or DOI.
    """
    works = as_peers(listed, peers)
    known = _Catalogue([*peers, *works])
    works += [work for entry in bibliography if (work := known.match(entry) or _unlisted(entry))]
    return list({work.id: work for work in works}.values())


def as_peers(works: list[Work], peers: list[Work]) -> list[Work]:
    """A source may know an approved paper under another id."""
    by_id, by_title = {p.id: p for p in peers}, {(_letters(p.title), p.author): p for p in peers}
    return [by_id.get(w.id) or by_title.get((_letters(w.title), w.author), w) for w in works]


def extensions(text: FullText, cited: list[Work]) -> dict[str, str]:
    """For each cited work that the paper says it extends, the first sentence that does."""
    catalogue = _Catalogue(cited)
    labels = {
        work.id: label[1]
        for entry in text.bibliography
        if (label := re.match(r"\[(\d+)\]", entry)) and (work := catalogue.match(entry))
    }
    found: dict[str, str] = {}
    for sentence in (sentence for passage in text.passages for sentence in sentences(passage.text)):
        verb = _EXTENDING.search(sentence)
        if verb and _OWN_WORK.search(sentence) and not _DISTANCING.search(sentence):
            for work in cited:
                if _names(sentence[verb.end() :][:_REACH], work, labels.get(work.id)):
                    found.setdefault(work.id, sentence[:400])
    return found


def _names(words: str, work: Work, label: str | None) -> bool:
    name, colon, _ = work.title.partition(":")
    if colon and len(name) > 2 and len(name.split()) <= 3 and re.search(rf"\b{re.escape(name)}\b", words):
        return True
    if label and re.search(rf"\[(\d+, ?)*{label}[,\]]", words):
        return True
    if not (work.author and work.year):
        return False
    # A preprint is often cited by the year of its publication.
    return bool(re.search(rf"\b{re.escape(work.author)}\b\D{{0,25}}({work.year}|{work.year + 1})", words))


class _Catalogue:
    def __init__(self, works: Iterable[Work]) -> None:
        self._works = [(work, _letters(work.title), _letters(work.author)) for work in works]

    def match(self, entry: str) -> Work | None:
        """The work whose id the entry has, or whose first author and whole title, between punctuation."""
        ids, parts = _ids_in(entry), [_letters(part) for part in re.split(r'[.,;?!“”"()\]]', entry)]
        letters, cuts = "".join(parts), {0, *accumulate(map(len, parts))}
        for work, title, author in self._works:
            start = letters.find(title) if title else -1
            if work.id in ids or (start in cuts and start + len(title) in cuts and author in letters):
                return work
        return None


def _unlisted(entry: str) -> Work | None:
    ids = _ids_in(entry)
    return Work(id=ids[0], title=re.sub(r"^\[\d+\] *", "", entry)[:200]) if ids else None


def _ids_in(entry: str) -> list[str]:
    dois = (arxiv_id(found) or doi(found) for found in re.findall(r"\b10\.\d{4,9}/\S+", entry))
    return [*arxiv_ids_in(entry), *filter(None, dois)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
