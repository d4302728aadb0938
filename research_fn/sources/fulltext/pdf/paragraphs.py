"""Group lines into paragraphs, and tell what part each plays."""

import re
from collections import Counter
from itertools import pairwise
from typing import Literal, NamedTuple

from research_fn.sources.fulltext.blocks import CAPTION, REFERENCES
from research_fn.sources.fulltext.pdf.lines import Line

Role = Literal["heading", "text", "caption", "aside"]

_NUMBERED = re.compile(r"(?:(?:\d{1,2}|[A-Z])(?:\.\d{1,2})*\.?|[IVX]+\.) +(?=\w*[A-Z\u3400-\u9fff])")
_NAMED = re.compile(
    r"(?:[\dIVX]+\.? )?(?:abstract|introduction|background|related work|(?:materials and )?methods|results"
    r"|discussion|conclusions?|limitations|acknowledge?ments?|appendi(?:x|ces)"
    r"|supplementa(?:ry|l) (?:materials?|information))",
    re.IGNORECASE,
)
_RUN_IN_ABSTRACT = re.compile(r"(Abstract|ABSTRACT) ?[.:—–] ?(\S.*)")
_FRONT_PAGES = 3
_STOPPED = re.compile(r"[.!?:。][”’\")\]]?(?:\^\d{1,2})?$")


class Paragraph(NamedTuple):
    role: Role
    lines: list[Line]

    @property
    def is_prose(self) -> bool:
        text = " ".join(line.text for line in self.lines)
        words = text.split()
        flowing = sum(word[0].islower() for word in words) >= len(words) / 2
        return flowing and "@" not in text and (is_stopped(text) or len(words) >= 10)


class Typography(NamedTuple):
    """How the running text is set."""

    size: float
    leading: float  # in sizes

    @classmethod
    def of(cls, lines: list[Line]) -> "Typography":
        sizes: Counter[float] = Counter()
        for line in [line for line in lines if not line.bold] or lines:
            sizes[line.size] += len(line.text)
        if not sizes:
            return cls(10, 1.2)
        # A long appendix or reference list in slightly smaller type must not outvote the text.
        [(commonest, most)] = sizes.most_common(1)
        size = max(size for size, count in sizes.items() if count >= most / 2 and size <= 1.3 * commonest)
        drops = [
            round((a.baseline - b.baseline) / size, 1) for a, b in pairwise(lines) if a.size == b.size == size
        ]
        usual = Counter(drop for drop in drops if 0.9 < drop < 3).most_common(1)
        return cls(size, usual[0][0] if usual else 1.2)

    def fits(self, line: Line) -> bool:
        return abs(line.size - self.size) <= 0.06 * self.size


def is_stopped(text: str) -> bool:
    return bool(_STOPPED.search(text[-8:]))


def paragraphs(lines: list[Line]) -> list[Paragraph]:
    body = Typography.of(lines)
    found: list[Paragraph] = []
    for line in lines:
        if line.page <= _FRONT_PAGES and (run_in := _RUN_IN_ABSTRACT.fullmatch(line.text)):
            found.append(Paragraph("heading", [line._replace(text=run_in[1])]))
            found.append(Paragraph("text", [line._replace(text=run_in[2])]))
        elif found and _continues(found[-1], line, body):
            found[-1].lines.append(line)
        else:
            found.append(Paragraph(_role(line, body), [line]))
    for index in reversed(range(len(found) - 1)):
        if _heads_table(found[index], found[index + 1]):
            found[index] = Paragraph("aside", [line._replace(tabular=True) for line in found[index].lines])
    return found


def _heads_table(paragraph: Paragraph, following: Paragraph) -> bool:
    """Whether this is a table's header or a row's label, with too few gaps to show it."""
    last, row = paragraph.lines[-1], following.lines[0]
    near = row.page == last.page and abs(last.baseline - row.baseline) < 3 * row.size
    words = " ".join(line.text for line in paragraph.lines).split()
    labels = 2 * sum(word.isalpha() and word.islower() for word in words) < len(words)
    table = row.tabular or (following.role == "caption" and row.text.lower().startswith("table"))
    return paragraph.role == "text" and table and near and labels and not is_stopped(last.text)


def _role(line: Line, body: Typography) -> Role:
    caption = CAPTION.match(line.text)
    if caption and re.match(r"[.:]?$|[.:]? ?[|—]|[.:] | [A-Z]", line.text[caption.end() :]):
        return "caption"
    if _is_heading(line, body):
        return "heading"
    return "aside" if line.tabular or not body.fits(line) else "text"


def _is_heading(line: Line, body: Typography) -> bool:
    text = line.text
    if line.tabular or len(text) > 100 or text[0].islower():
        return False
    if _NAMED.fullmatch(text) or REFERENCES.fullmatch(text):
        return (
            line.size > 0.93 * body.size
            or text.isupper()
            or (line.bold and text in ("Abstract", "References"))
        )
    if text.endswith((".", ",", ";")) or not re.search(r"[^\W\d_]{3}|[\u3400-\u9fff]", text):
        return False
    if _NUMBERED.match(text) or text.startswith(("Appendix ", "APPENDIX ")):
        capitals = text.isupper() and line.size > 0.75 * body.size and not re.search(r"[=+(]|\d\.\d+$", text)
        return capitals or line.size > 1.1 * body.size or (line.bold and line.size > 0.88 * body.size)
    return line.bold and line.size > 1.06 * body.size


def _continues(paragraph: Paragraph, line: Line, body: Typography) -> bool:
    last = paragraph.lines[-1]
    drop = (last.baseline - line.baseline) / line.size
    alike = abs(line.size - last.size) < 0.06 * last.size
    if line.page != last.page or not alike or not -0.5 < drop < body.leading + 0.25:
        return False
    if paragraph.role == "heading":
        complete = _NAMED.fullmatch(last.text) or REFERENCES.fullmatch(last.text) or len(paragraph.lines) > 2
        same_style = line.bold == last.bold and line.text.isupper() == last.text.isupper()
        return same_style and not complete and not _NUMBERED.match(line.text) and not is_stopped(line.text)
    role = _role(line, body)
    if role == "heading" or line.tabular != last.tabular:
        return False
    if not is_stopped(last.text):
        return True
    indented = 0.7 < (line.left - last.left) / line.size < 4
    return role != "caption" and (paragraph.role == "caption" or not indented)
