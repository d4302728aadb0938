"""Cut text into passages: long enough to stand alone, short enough to check at a glance."""

import textwrap
from collections.abc import Iterable, Iterator

from research_fn.evidence.sentences import sentence_spans
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, Paper, Passage

SHORTEST = 400
LONGEST = 900
LONGEST_ABSTRACT = 1500  # most abstracts are shorter, and are best judged whole
LONGEST_SENTENCE = 1500  # anything longer is a list or a table, and is cut between words


def record_passages(paper: Paper) -> list[Passage]:
    """What can be cited without reading the paper: its abstract and the user's notes, else its title."""
    found = passages_of(paper.id, [paper.abstract], ABSTRACT) + passages_of(paper.id, [paper.notes], NOTES)
    return found or passages_of(paper.id, [paper.title], TITLE)


def passages_of(
    paper_id: str, paragraphs: Iterable[str], section: str | None = None, page: int | None = None
) -> list[Passage]:
    """Neighbouring paragraphs as passages of whole sentences, verbatim up to white space."""
    longest = LONGEST_ABSTRACT if section == ABSTRACT else LONGEST
    texts: list[str] = []
    for paragraph in paragraphs:
        for piece in _pieces(" ".join(paragraph.split()), longest):
            if texts and _belong_together(texts[-1], piece, longest):
                texts[-1] += f" {piece}"
            else:
                texts.append(piece)
    return [Passage.of(paper_id, text, section, page) for text in texts]


def _belong_together(first: str, second: str, longest: int) -> bool:
    shorter = min(len(first), len(second))
    room = longest + SHORTEST // 2 if shorter < SHORTEST // 2 else longest  # a scrap may overfill a passage
    return shorter < SHORTEST and len(first) + len(second) < room


def _pieces(text: str, longest: int) -> Iterator[str]:
    """Pieces of about equal length, each cut at the end of a sentence."""
    ends = [end for _, end in sentence_spans(text)]
    start = 0
    for end, following in zip(ends, [*ends[1:], None], strict=False):
        left = len(text) - start
        even = left / -(-left // longest)
        if following is None or following - start > longest or (end + following) / 2 - start > even:
            piece = text[start:end].strip()
            if len(piece) > LONGEST_SENTENCE:
                yield from textwrap.wrap(piece, longest, break_on_hyphens=False)
            else:
                yield piece
            start = end
