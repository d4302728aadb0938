"""Get a PDF's glyphs from PDFium. No other module touches it."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import defaultdict
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from research_fn.sources.fulltext.limits import MOST_PAGES, Unreadable
from research_fn.sources.fulltext.pdf.lines import Document, Glyph, Line, lines_of

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?!um)|bx|cmb\d|\.b$|tb$", re.IGNORECASE)
_LINE_END_HYPHENS = "\x02\ufffe\u00ad"  # the first two are PDFium's own marks
_UNPRINTABLE = {"Cc", "Cf", "Cn", "Co", "Cs"}
_MOST_GLYPHS = 100_000  # on a page; ten times the densest text


class _Style(NamedTuple):
    turns: int  # quarter turns of the writing direction
    baseline: float
    size: float
    bold: bool


def extract(data: bytes) -> Document:
    with _PDFIUM, closing(_open(data)) as document:
        if len(document) > MOST_PAGES:
            raise Unreadable(f"The PDF has {len(document)} pages, and the limit is {MOST_PAGES}. Split it.")
        pages = [_read(document, index) for index in range(len(document))]
        try:
            metadata = document.get_metadata_dict()
        except UnicodeError:
            metadata = {}
    return Document([lines for lines, _ in pages], metadata, pages[0][1])


def _open(data: bytes) -> Any:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("The PDF is encrypted. Save a copy without a password, and use that.") from None
        raise Unreadable("The PDF is damaged or cut short. Download or save it again.") from None


def _read(document: Any, index: int) -> tuple[list[Line], str]:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            if text.count_chars() > _MOST_GLYPHS:
                return [], ""
            return lines_of(_glyphs(text.raw), index + 1), text.get_text_range()
    except pdfium.PdfiumError:
        return [], ""


def _glyphs(text: Any) -> list[Glyph]:
    """Those that run in the page's main direction, which leaves out margin stamps and axis labels."""
    by_direction: dict[int, list[Glyph]] = defaultdict(list)
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    place, style, spaced, lost = None, _Style(0, 0, 0, False), False, 0
    for index, character in _characters(text):
        if character.isspace():
            spaced = True
            continue
        if character in _LINE_END_HYPHENS:
            character = "-"
        elif character == "\ufffd" or unicodedata.category(character) in _UNPRINTABLE:
            lost += 1
            continue
        raw.FPDFText_GetMatrix(text, index, matrix)
        if place != (place := (matrix.e, matrix.f)):  # a new run of text, which may have a new style
            style = _style(text, index, matrix)
        raw.FPDFText_GetLooseCharBox(text, index, box)
        extents = (
            (box.left, box.right),
            (box.bottom, box.top),
            (-box.right, -box.left),
            (-box.top, -box.bottom),
        )
        left, right = extents[style.turns]
        by_direction[style.turns].append(
            Glyph(character, left, right, style.baseline, style.size, style.bold, spaced)
        )
        spaced = False
    glyphs: list[Glyph] = max(by_direction.values(), key=len, default=[])
    # A font with no map to Unicode yields control codes and symbols.
    legible = sum(glyph.text.isalnum() for glyph in glyphs) > 0.4 * (len(glyphs) + lost)
    return glyphs if legible else []


def _characters(text: Any) -> list[tuple[int, str]]:
    """Characters by index. PDFium reports one beyond 16 bits, such as a math italic, in two halves."""
    found: list[tuple[int, str]] = []
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        if 0xDC00 <= code <= 0xDFFF and found and "\ud800" <= found[-1][1] <= "\udbff":
            pair = found[-1][1] + chr(code)
            found[-1] = index - 1, pair.encode("utf-16", "surrogatepass").decode("utf-16")
        else:
            found.append((index, chr(code) if code <= 0x10FFFF else "\ufffd"))
    return found


def _style(text: Any, index: int, matrix: Any) -> _Style:
    x, y, name = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    baseline = (y.value, -x.value, -y.value, x.value)[turns]
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    return _Style(turns, round(baseline, 1), max(round(size, 1), 0.1), bool(_BOLD.search(name.value)))
