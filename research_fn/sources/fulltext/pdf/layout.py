"""Put lines in reading order, and take away what only frames the page."""

import re
from collections import Counter
from itertools import pairwise

from research_fn.sources.fulltext.pdf.lines import Line
from research_fn.sources.fulltext.pdf.paragraphs import Typography

ARXIV_STAMP = re.compile(r"arXiv:(\S+?)v\d+\s+(?:\[([\w.-]+)\]\s+)?\d{1,2} [A-Z][a-z]{2} \d{4}")
_PAGE_NUMBER = re.compile(
    r"(?:page )?[-–— ]*(?:\d{1,5}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–— ]*", re.IGNORECASE
)


def reading_order(pages: list[list[Line]]) -> list[Line]:
    edges = [_edges(page) for page in pages]
    repeats = Counter(mark for edge in edges for mark in {_mark(line) for line in edge})
    often = 2 if len(pages) <= 5 else 3  # left and right pages may have different heads
    body = Typography.of([line for page in pages for line in page])
    ordered = []
    for page, edge in zip(pages, edges, strict=True):
        frame = {line for line in edge if _PAGE_NUMBER.fullmatch(line.text) or repeats[_mark(line)] >= often}
        lines = [line for line in page if line not in frame and not ARXIV_STAMP.match(line.text)]
        ordered += _by_column(lines, body)
    return ordered


def _mark(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "", line.text).strip(), round(line.baseline / 4)


def _edges(page: list[Line]) -> list[Line]:
    """Up to two rows at the top and at the bottom, if space sets them off from the text."""
    found = []
    for downwards in (True, False):
        lines = sorted(page, key=lambda line: line.baseline, reverse=downwards)[:5]
        for count, (line, inner) in enumerate(pairwise(lines), 1):
            if abs(lines[0].baseline - line.baseline) > 1.5 * line.size:
                break
            if abs(line.baseline - inner.baseline) > 1.6 * line.size:
                # A page's only sentence, or a heading, may well resemble another page's.
                found += [edge for edge in lines[:count] if not _is_content(edge, page)]
                break
    return found + [line for line in page if len(page) == 1 and line.text.isdigit()]


def _is_content(line: Line, page: list[Line]) -> bool:
    largest = all(line.size >= other.size for other in page)
    return largest and (line.bold or line.text.endswith(".")) and not line.text.isdigit()


def _by_column(page: list[Line], body: Typography) -> list[Line]:
    """Typesetters draw text in reading order, which is kept unless it jumps back from right to left."""
    prose = [line for line in page if line.is_prose and body.fits(line)]
    if not prose:
        return page
    middle = (min(line.left for line in prose) + max(line.right for line in prose)) / 2

    def side(line: Line) -> str:
        if line.left > middle - 2 * line.size:
            return "right"
        return "left" if line.right < middle + 2 * line.size else "both"

    sides = [side(line) for line in prose]
    if ("right", "left") not in pairwise(sides) or sides.count("both") > len(sides) / 2:
        return page
    # A line across both columns ends the columns above it.
    dividers = [line.baseline for line in page if side(line) == "both"]

    def place(line: Line) -> tuple[int, int, float]:
        band = sum(divider > line.baseline for divider in dividers)
        return band, ("left", "right", "both").index(side(line)), -line.baseline

    return sorted(page, key=place)
