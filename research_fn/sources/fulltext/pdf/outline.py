"""Sort a PDF's paragraphs into front matter, sections and the reference list."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from research_fn.records.paper import ABSTRACT
from research_fn.sources.fulltext.blocks import REFERENCES, Block, section_name
from research_fn.sources.fulltext.pdf.floats import separate
from research_fn.sources.fulltext.pdf.hyphens import Vocabulary
from research_fn.sources.fulltext.pdf.lines import Line
from research_fn.sources.fulltext.pdf.paragraphs import Paragraph, Typography, is_stopped, paragraphs

_LABEL = re.compile(r"\[\w{1,8}\+?\d*\]|\d{1,3}\. ")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")
_LONGEST_ABSTRACT = 2500


class Outline:
    def __init__(self, lines: list[Line]) -> None:
        self.blocks: list[Block] = []
        self.bibliography: list[str] = []
        self.vocabulary = Vocabulary(line.text for line in lines)
        self.title_lines = _title_lines(lines)
        found = paragraphs([line for line in lines if line not in self.title_lines])
        for section, members in self._sections(found[self._front_matter(found) :]):
            if REFERENCES.fullmatch(section or ""):
                section, members = None, self._take_references(members)
            for page, on_page in groupby(members, key=lambda paragraph: paragraph.lines[0].page):
                running, apart = separate(list(on_page))
                self.blocks += [Block(self._text(lines), section, page) for lines in running]
                self.blocks += [Block(self._text(lines), section, page, apart=True) for lines in apart]

    def _text(self, lines: list[Line]) -> str:
        return self.vocabulary.join(line.text for line in lines)

    def _front_matter(self, found: list[Paragraph]) -> int:
        """How many paragraphs name the authors and their institutions."""
        first = [paragraph for paragraph in found if paragraph.lines[0].page == 1]
        for index, paragraph in enumerate(first):
            if paragraph.role == "heading" and section_name(paragraph.lines[0].text) == ABSTRACT:
                return index
        start = next((index for index, paragraph in enumerate(first) if paragraph.is_prose), 0)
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
        """Fill the bibliography, and return what only shares its pages: floats, or an appendix."""
        limit = next((i for i, member in enumerate(members) if _opens_appendix(member)), len(members))
        dated = [i for i, member in enumerate(members[:limit]) if _YEAR.search(self._text(member.lines))]
        end = dated[-1] + 1 if dated else limit
        while end < limit and not is_stopped(members[end - 1].lines[-1].text):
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


def _title_lines(lines: list[Line]) -> list[Line]:
    """The first page's largest type, unless a longer run of large type comes before it."""
    first = [line for line in lines if line.page == 1 and sum(map(str.isalpha, line.text)) > 3][:30]
    runs = [list(run) for _, run in groupby(first, key=lambda line: line.size)]
    title = max(runs, key=lambda run: run[0].size, default=[])
    if not title or (size := Typography.of(lines).size) * 1.1 > title[0].size:
        return []
    earlier = [run for run in runs[: runs.index(title) + 1] if run[0].size >= min(1.25 * size, title[0].size)]
    title = max(earlier, key=lambda run: (min(4, len(run[0].text.split())), run[0].size))
    is_heading = re.match(r"1\.? |abstract$|introduction$", title[0].text, re.IGNORECASE)
    return [] if is_heading or len(title) > 5 else title


def _extends_abstract(members: list[Paragraph], paragraph: Paragraph) -> bool:
    last, line = members[-1].lines[-1], paragraph.lines[0]
    length = sum(len(line.text) for member in (*members, paragraph) for line in member.lines)
    alike = (line.page, line.size) == (last.page, last.size) and paragraph.role != "caption"
    return (
        alike and length < _LONGEST_ABSTRACT and not line.text.lower().startswith(("keywords", "index terms"))
    )


def _opens_appendix(paragraph: Paragraph) -> bool:
    """A bold line among references is a heading, even with no number and in the text's size."""
    first = paragraph.lines[0]
    return paragraph.role == "text" and first.bold and not re.search(r"[,.(]", first.text)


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
