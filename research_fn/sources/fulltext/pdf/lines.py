"""Glyphs, and the lines that they form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

# TeX draws an accent as a glyph of its own, above its letter.
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "´¨˜˘˙˚˝¯¸"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    spaced: bool  # white space comes before it


class Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    baseline: float  # in points, upwards
    size: float
    bold: bool
    tabular: bool

    @property
    def is_prose(self) -> bool:
        letters = sum(map(str.isalpha, self.text))
        return not self.tabular and self.right - self.left > 10 * self.size and letters > 0.6 * len(self.text)


class Document(NamedTuple):
    pages: list[list[Line]]  # no lines where a page is blank, scanned, garbled or damaged
    metadata: dict[str, str]
    first_page: str  # all its text, with what is printed sideways


def lines_of(glyphs: list[Glyph], page: int) -> list[Line]:
    rows = list(_rows(glyphs))
    halves = [_halves(row) for row in rows]
    # Some programs draw two columns row by row, which shows as many rows with one gap in one place.
    gutters = Counter(round(parts[1][0].left / 10) for parts in halves if len(parts) == 2)
    if gutters and max(gutters.values()) >= max(2, len(rows) / 3):
        rows = [part for parts in halves for part in parts]
    return [line for row in rows if (line := _line(row, page)).text]


def _rows(glyphs: Iterable[Glyph]) -> Iterator[list[Glyph]]:
    row: list[Glyph] = []
    anchor = None  # the row's largest glyph, since scripts leave the baseline
    for glyph in glyphs:
        if anchor and glyph.text not in _ACCENTS:
            size = max(glyph.size, anchor.size)
            if abs(glyph.baseline - anchor.baseline) > 0.75 * size or glyph.right < row[0].left - 5 * size:
                yield row
                row, anchor = [], None
        row.append(glyph)
        if anchor is None or glyph.size > anchor.size:
            anchor = glyph
    if row:
        yield row


def _gaps(row: list[Glyph], ems: float) -> list[int]:
    return [i for i, (a, b) in enumerate(pairwise(row), 1) if b.left - a.right > ems * max(a.size, b.size)]


def _halves(row: list[Glyph]) -> list[list[Glyph]]:
    gaps = _gaps(row, 1.2)
    if len(gaps) == 1 and min(gaps[0], len(row) - gaps[0]) > 3:
        return [row[: gaps[0]], row[gaps[0] :]]
    return [row]


def _line(row: list[Glyph], page: int) -> Line:
    row = _accented(row)
    size, baseline = Counter((glyph.size, glyph.baseline) for glyph in row).most_common(1)[0][0]
    text = _spell(row, size, baseline)
    letters = [glyph.bold for glyph in row if glyph.text.isalpha()]
    gaps = len(_gaps(row, 0.7))
    numbers = len(re.findall(r"(?<!\S)[-+−]?[\d.,]*\d%?(?!\S)", text))
    numeric = gaps >= 1 and gaps + numbers >= 4 and 3 * numbers >= len(text.split())
    wide = _gaps(row, 1.6)
    ends_in_value = bool(wide) and all(glyph.text in "0123456789.,%−-e" for glyph in row[wide[-1] :])
    tabular = numeric or ends_in_value or len(wide) >= 2
    left, right = min(glyph.left for glyph in row), max(glyph.right for glyph in row)
    return Line(text, page, left, right, baseline, size, sum(letters) > 0.8 * len(letters), tabular)


def _accented(row: list[Glyph]) -> list[Glyph]:
    """Put each accent on the letter below it: PDFium may report it many letters later."""
    for accent in [glyph for glyph in row if glyph.text in _ACCENTS]:
        middle = (accent.left + accent.right) / 2
        for index, glyph in enumerate(row):
            if glyph.text.isalpha() and glyph.text not in _ACCENTS and glyph.left < middle < glyph.right:
                letter = glyph.text.replace("ı", "i") + _ACCENTS[accent.text]
                spaced = glyph.left - row[index - 1].right > 0.12 * glyph.size
                row[index] = glyph._replace(text=letter, spaced=spaced)
                row.remove(accent)
                break
    return row


def _spell(row: list[Glyph], size: float, baseline: float) -> str:
    """The row's text. Exponents, footnote marks and fractions are kept from fusing into other numbers."""

    def raised(glyph: Glyph) -> bool:
        return glyph.size < 0.85 * size and glyph.baseline > baseline + 0.2 * size

    text = row[0].text
    numerator = False
    for before, glyph in pairwise(row):
        gap = (glyph.left - before.right) / size
        # PDFium guesses at spaces around scripts, so there they count only with a gap.
        spaced = glyph.spaced and (gap > 0.1 or glyph.size == before.size)
        joint = " " if spaced or gap > 0.3 or gap < -1.5 else ""
        if raised(glyph) and not raised(before):
            numerator = bool(joint)
            attached = not joint or before.text == "."
            if attached and (before.text.isdigit() or glyph.text in "0123456789−-"):
                joint = "^"
        elif raised(before) and not raised(glyph):
            if numerator and gap < -0.2 and glyph.size == before.size:
                joint = "/"
            elif glyph.text.isalnum():
                joint = " "
        text += joint + glyph.text
    return unicodedata.normalize("NFC", text.translate(_LIGATURES))
