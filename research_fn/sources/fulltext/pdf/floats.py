"""Lift tables, captions and footnotes out of a page's running text."""

import re
from collections.abc import Iterator

from research_fn.sources.fulltext.pdf.lines import Line
from research_fn.sources.fulltext.pdf.paragraphs import Paragraph, is_stopped


def separate(page: list[Paragraph]) -> tuple[list[list[Line]], list[list[Line]]]:
    """The running text, mended where a float or a column's end broke it, and what stands apart."""
    running: list[list[Line]] = []
    apart: list[list[Line]] = []
    for asides, following in _stretches(page):
        rows = [line for aside in asides for line in aside.lines]
        if following and following.role == "caption":
            if following.lines[0].text.lower().startswith("fig"):  # its axis labels say nothing alone
                apart += [aside.lines for aside in asides if aside.is_prose] + [following.lines]
            else:
                apart.append(rows + following.lines)
            continue
        if rows and apart and apart[-1][0].text.lower().startswith("table") and _just_above(apart[-1], rows):
            apart[-1] += rows
        elif (
            rows
            and running
            and following
            and _just_above(running[-1], rows)
            and _just_above(rows, following.lines)
        ):
            running[-1] += rows  # a displayed formula or a quotation
        elif any(re.search(r"[^\W\d_]{3}", row.text) for row in rows):
            apart.append(rows)
        if following and running and not is_stopped(running[-1][-1].text):
            running[-1] += following.lines
        elif following:
            running.append([*following.lines])
    return running, apart


def _stretches(page: list[Paragraph]) -> Iterator[tuple[list[Paragraph], Paragraph | None]]:
    """Each run of asides with the paragraph after it, which tells what they are. A column's foot has none."""
    asides: list[Paragraph] = []
    for paragraph in page:
        last = asides[-1].lines[-1] if asides else None
        if last and not last.tabular and paragraph.lines[0].baseline - last.baseline > 25 * last.size:
            yield asides, None
            asides = []
        if paragraph.role == "aside":
            asides.append(paragraph)
        else:
            yield asides, paragraph
            asides = []
    yield asides, None


def _just_above(upper: list[Line], lower: list[Line]) -> bool:
    return -2 < (upper[-1].baseline - lower[0].baseline) / max(lower[0].size, upper[-1].size) < 5
