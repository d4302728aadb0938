"""Group lines into paragraphs, and tell what part each plays."""

import re
from collections import Counter
from collections.abc import Iterator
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
_STOPPED = re.compile(r"[.!?:。][”’\")\]]?(?:\^?\d{1,2})?$")


class Paragraph(NamedTuple):
    role: Role
    lines: list[Line]


class Typography(NamedTuple):
    """How the running text is set."""

    size: float
    leading: float  # in sizes

    @classmethod
    def of(cls, lines: list[Line]) -> "Typography":
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text)
        # A long appendix or reference list in small type must not outvote the text.
        common = [size for size, count in sizes.items() if count >= 0.5 * max(sizes.values())]
        bold = {size for size in common if all(line.bold for line in lines if line.size == size)}
        size = max(set(common) - bold or common, default=10)
        drops = [
            round((a.baseline - b.baseline) / size, 1) for a, b in pairwise(lines) if a.size == b.size == size
        ]
        usual = Counter(drop for drop in drops if 0.9 < drop < 3).most_common(1)
        return cls(size, usual[0][0] if usual else 1.2)


def is_stopped(text: str) -> bool:
    return bool(_STOPPED.search(text[-8:]))


def paragraphs(lines: list[Line]) -> Iterator[Paragraph]:
    body = Typography.of(lines)
    current = None
    for line in lines:
        if run_in := _RUN_IN_ABSTRACT.fullmatch(line.text):
            if current:
                yield current
            yield Paragraph("heading", [line._replace(text=run_in[1])])
            current = Paragraph("text", [line._replace(text=run_in[2])])
        elif current and _continues(current, line, body):
            current.lines.append(line)
        else:
            if current:
                yield current
            current = Paragraph(_role(line, body), [line])
    if current:
        yield current


def _role(line: Line, body: Typography) -> Role:
    caption = CAPTION.match(line.text)
    if caption and re.match(r"[.:]?$|[.:]? ?[|—]|[.:] | [A-Z]", line.text[caption.end() :]):
        return "caption"
    if _is_heading(line, body):
        return "heading"
    return "aside" if line.tabular or abs(line.size - body.size) > 0.06 * body.size else "text"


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
