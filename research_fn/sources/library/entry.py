"""An entry of a bibliography, whatever its format, and the paper that it describes."""

import calendar
import datetime
import re
import unicodedata
from dataclasses import dataclass, field
from html import unescape

from research_fn.evidence.ids import arxiv_id, arxiv_ids_in, doi
from research_fn.evidence.words import words
from research_fn.records.paper import Paper
from research_fn.sources.screening import one_line, screened

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_THE_REST = ("others", "et al.")
_YEAR = r"(?<!\d)(1[4-9]\d\d|20\d\d)(?!\d)"
_TAG = re.compile(r"</?(?:p|br|div|span|h\d|ul|ol|li|blockquote|a|i|b|em|strong|sub|sup)(?:\s[^<>]*)?/?>")


@dataclass
class Broken:
    """An entry that could not be read."""

    line: int
    cause: str


@dataclass
class Entry:
    line: int
    title: str
    authors: list[str] = field(default_factory=list)  # given names first
    abstract: str = ""
    notes: list[str] = field(default_factory=list)
    venue: str = ""
    date: str = ""
    year: str = ""
    month: str = ""
    categories: list[str] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)  # each may be an arXiv id, a DOI or a URL
    remarks: list[str] = field(default_factory=list)  # prose that may name the arXiv id or a withdrawal
    key: str = ""  # the entry's name in its file
    citation_key: str = ""
    withdrawn: bool = False

    def paper(self) -> Paper | Broken:
        if not (title := _clean(self.title)):
            return Broken(self.line, "it has no title")
        identifiers = [name for name in map(_clean, self.identifiers) if name]
        preprints = [*map(arxiv_id, identifiers), *arxiv_ids_in(self.venue), *map(_named_id, self.remarks)]
        preprint = next(filter(None, preprints), None)
        registered = next(filter(None, map(doi, identifiers)), None)
        links = [name for name in identifiers if re.fullmatch(r"https?://\S+", name)]
        if preprint or registered:
            links = [f"https://arxiv.org/abs/{preprint}" if preprint else f"https://doi.org/{registered}"]
        published = _published(self.date, self.year, self.month) or _submitted(preprint)
        authors = [name for name in map(_clean, self.authors) if name and name not in _THE_REST]
        paper = Paper(
            id=preprint
            or registered
            or "-".join(_clean(self.key).split())
            or _label(authors, published, title),
            title=title,
            authors=authors,
            more_authors=bool(authors) and _clean(self.authors[-1]) in _THE_REST,
            year=int(published[:4]) if published else None,
            url=links[0] if links else None,
            withdrawn=self.withdrawn,
            abstract=_clean(self.abstract),
            notes=_clean(" ".join(dict.fromkeys(note for note in self.notes if not _only_a_link(note)))),
            arxiv_id=preprint,
            doi=registered,
            venue=_clean(self.venue) or None,
            categories=[name for names in self.categories for name in re.findall(r"[\w.-]+", names)],
            published=published,
            citation_key=_clean(self.citation_key) or None,
            in_library=True,
        )
        return screened(paper, ". ".join(filter(None, self.remarks)))


def given_first(name: str) -> str:
    """Turn "Curie, Marie" and "King, Jr., Martin" round, and the "Curie M." of medical databases."""
    if company := re.fullmatch(r"(.+, (?:Inc|Ltd|LLC|GmbH)\.?),?", name.strip()):
        return company[1]
    if "," not in name:
        initials = re.fullmatch(r"(\w\w[^.]*) ((?:[A-Z]\.-?)+)", name.strip())
        return f"{initials[2]} {initials[1]}" if initials else name
    family, *rest = (part.strip() for part in name.split(","))
    suffixes = [part for part in rest if re.fullmatch(r"[JS]r\.?|II|III|IV", part)]
    return " ".join([*(part for part in rest if part not in suffixes), family, *suffixes])


def without_markup(text: str) -> str:
    """Zotero keeps notes, and italics in titles, as HTML."""
    if "</" in text:
        text = _TAG.sub(lambda tag: " " if re.match(r"</?(p|br|div|h\d|li)\b", tag[0]) else "", text)
    return re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), text)


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _named_id(remark: str) -> str | None:
    """An id on a line of its own. One inside a sentence may be another paper's."""
    return next(filter(None, map(arxiv_id, remark.splitlines())), None)


def _only_a_link(note: str) -> bool:
    return bool(re.fullmatch(r"\s*<?https?://\S+\s*", note) or arxiv_id(note))


def _published(date: str, year: str, month: str) -> str | None:
    """As much of YYYY-MM-DD as is certain: 01/02/2024 gives only its year."""
    if re.fullmatch(r"[1-6]\d{4}", date):  # a spreadsheet's count of days
        date = str(datetime.date(1899, 12, 30) + datetime.timedelta(int(date)))
    if not (found := re.search(_YEAR, year) or re.search(_YEAR, date)):
        return None
    year, day = found[1], 0
    if parts := re.search(rf"{year}[-/.](\d\d?)(?!\d)(?:[-/.](\d\d?))?", date):
        number, day = int(parts[1]), int(parts[2] or 0)
    elif parts := re.search(rf"\b(\d\d?)([-/.])(\d\d?)\2(?:{year}|{year[2:]})\b", date):
        day, number = int(parts[1]), int(parts[3])
        if parts[2] != "." and day != number:
            number, day = sorted([day, number]) if max(day, number) > 12 else (0, 0)
    elif re.fullmatch(r"\d\d?", month.strip()):
        number = int(month)
    else:
        number = next((i for i, name in enumerate(_MONTHS, 1) if name in f"{month} {date}".lower()), 0)
        day = int(next(iter(re.findall(r"(?<!\d)\d\d?(?!\d)", date)), 0))
    if not 1 <= number <= 12:
        return year
    real_day = 1 <= day <= calendar.monthrange(int(year), number)[1]
    return f"{year}-{number:02}-{day:02}" if real_day else f"{year}-{number:02}"


def _submitted(preprint: str | None) -> str | None:
    """An arXiv id starts with the year and month of submission."""
    if not preprint:
        return None
    digits = preprint.rpartition("/")[2]
    return f"{19 if digits >= '91' else 20}{digits[:2]}-{digits[2:4]}"


def _label(authors: list[str], published: str | None, title: str) -> str:
    family = authors[0].split()[-1] if authors else ""
    return "".join([*words(family), (published or "")[:4], *words(title)[:1]]) or "untitled"
