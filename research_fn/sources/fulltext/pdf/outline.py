"""Sort a PDF's paragraphs into front matter, sections and the reference list."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from research_fn.records.paper import ABSTRACT
from research_fn.sources.fulltext.blocks import REFERENCES, Block, section_name
from research_fn.sources.fulltext.pdf.hyphens import Vocabulary
from research_fn.sources.fulltext.pdf.lines import Line
from research_fn.sources.fulltext.pdf.paragraphs import Paragraph, is_stopped, paragraphs

_LABEL = re.compile(r"\[\w{1,8}\+?\d*\]|\d{1,3}\. ")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")
_LONGEST_ABSTRACT = 2500


class Outline:
    def __init__(self, lines: list[Line]) -> None:
        self.blocks: list[Block] = []
        self.bibliography: list[str] = []
        self.vocabulary = Vocabulary(line.text for line in lines)
        self.title_lines = _title_lines(lines)
        found = list(paragraphs([line for line in lines if line not in self.title_lines]))
        for section, members in self._sections(found[self._front_matter(found) :]):
            if REFERENCES.fullmatch(section or ""):
                section, members = None, self._take_references(members)
            for page, on_page in groupby(members, key=lambda paragraph: paragraph.lines[0].page):
                self.blocks += self._blocks(list(on_page), section, page)

    def _text(self, lines: list[Line]) -> str:
        return self.vocabulary.join(line.text for line in lines)

    def _is_prose(self, paragraph: Paragraph) -> bool:
        text = self._text(paragraph.lines)
        words = text.split()
        flowing = sum(not word[0].isupper() for word in words) > len(words) / 2
        return flowing and "@" not in text and (is_stopped(text) or len(text) > 300)

    def _front_matter(self, found: list[Paragraph]) -> int:
        """How many paragraphs name the authors and their institutions."""
        first = [paragraph for paragraph in found if paragraph.lines[0].page == 1]
        for index, paragraph in enumerate(first):
            if paragraph.role == "heading" and section_name(paragraph.lines[0].text) == ABSTRACT:
                return index
        start = next((index for index, paragraph in enumerate(first) if self._is_prose(paragraph)), 0)
        return start - 1 if start and first[start - 1].role == "heading" else start

    def _sections(self, found: list[Paragraph]) -> Iterator[tuple[str | None, list[Paragraph]]]:
        section: str | None = None
        members: list[Paragraph] = []
        for paragraph in found:
            if paragraph.role == "heading":
                yield section, members
                section, members = section_name(self._text(paragraph.lines)), []
            elif section == ABSTRACT and members and not _extends_abstract(members, paragraph):
                yield section, members
                section, members = None, [paragraph]
            else:  # an abstract is running text, however small its type
                members.append(paragraph._replace(role="text") if section == ABSTRACT else paragraph)
        yield section, members

    def _take_references(self, members: list[Paragraph]) -> list[Paragraph]:
        """Fill the bibliography. Returns what only shares its pages: floats, or an appendix with no heading."""
        dated = [i for i, member in enumerate(members) if _YEAR.search(self._text(member.lines))]
        end = dated[-1] + 1 if dated else len(members)
        while end < len(members) and not is_stopped(members[end - 1].lines[-1].text):
            end += 1
        listed, others = [], []
        for member in members[:end]:
            if member.role == "caption" or (
                member.lines[0].tabular and not _LABEL.match(member.lines[0].text)
            ):
                others.append(member)
            else:
                listed += member.lines
        self.bibliography += map(self._text, _entries(listed))
        return others + members[end:]

    def _blocks(self, members: list[Paragraph], section: str | None, page: int) -> Iterator[Block]:
        """A page's running text, mended where a float or a column's end broke it, and then the rest."""
        running: list[list[Line]] = []
        apart: list[list[Line]] = []
        loose: list[Paragraph] = []  # table rows, footnotes or a figure's labels: what follows tells which
        for member in members:
            if member.role == "aside":
                loose.append(member)
                continue
            if member.role == "caption" and member.lines[0].text.lower().startswith("fig"):
                apart += [aside.lines for aside in loose if self._is_prose(aside)] + [member.lines]
            else:
                rows = [line for aside in loose for line in aside.lines]
                if member.role == "caption":
                    apart.append(rows + member.lines)
                else:
                    _attach(apart, rows)
                    if running and not is_stopped(running[-1][-1].text):
                        running[-1] += member.lines
                    else:
                        running.append([*member.lines])
            loose = []
        _attach(apart, [line for aside in loose for line in aside.lines])
        yield from (Block(self._text(lines), section, page) for lines in running)
        yield from (Block(self._text(lines), section, page, apart=True) for lines in apart)


def _attach(apart: list[list[Line]], rows: list[Line]) -> None:
    """Rows join a table's caption just above them, and otherwise stand alone."""
    above = apart[-1] if apart else []
    if (
        rows
        and above
        and above[0].text.lower().startswith("table")
        and 0 < above[-1].baseline - rows[0].baseline < 40
    ):
        apart[-1] = above + rows
    elif any(re.search(r"[^\W\d_]{3}", row.text) for row in rows):
        apart.append(rows)


def _title_lines(lines: list[Line]) -> list[Line]:
    """The first run of the first page's largest type, if that stands out from the text."""
    first = [line for line in lines if line.page == 1 and sum(map(str.isalpha, line.text)) > 3]
    largest = max((line.size for line in first[:30]), default=0)
    runs = (
        list(run) for is_large, run in groupby(first, key=lambda line: line.size > 0.95 * largest) if is_large
    )
    title = next(runs, [])
    stands_out = sum(line.size < 0.9 * largest for line in lines) >= len(lines) / 2 - len(title) / 2
    is_heading = title and re.match(r"1\.? |abstract$|introduction$", title[0].text, re.IGNORECASE)
    return title if stands_out and len(title) <= 5 and not is_heading else []


def _extends_abstract(members: list[Paragraph], paragraph: Paragraph) -> bool:
    last, line = members[-1].lines[-1], paragraph.lines[0]
    length = sum(len(line.text) for member in (*members, paragraph) for line in member.lines)
    alike = (line.page, line.size) == (last.page, last.size) and paragraph.role != "caption"
    return (
        alike and length < _LONGEST_ABSTRACT and not line.text.lower().startswith(("keywords", "index terms"))
    )


def _entries(lines: list[Line]) -> list[list[Line]]:
    """A reference starts at its label, else where a hanging indent ends, else after extra space."""
    labelled = bool(lines and _LABEL.match(lines[0].text))
    shifts = [(b.left - a.left) / b.size for a, b in pairwise(lines)]
    indents = {round(line.left) for line, shift in zip(lines[1:], shifts, strict=True) if 0.5 < shift < 4}
    entries = [lines[:1]] if lines else []
    for before, line in pairwise(lines):
        if labelled:
            starts = bool(_LABEL.match(line.text))
        elif indents:
            starts = all(abs(line.left - indent) > 2 for indent in indents)
        else:
            starts = before.baseline - line.baseline > 1.4 * line.size or before.text.endswith(".")
        if starts:
            entries.append([])
        entries[-1].append(line)
    return entries
