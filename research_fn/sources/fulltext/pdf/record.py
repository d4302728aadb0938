"""Work out which paper a PDF is."""

import re

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.records.paper import ABSTRACT, Paper
from research_fn.sources.fulltext.pdf.layout import ARXIV_STAMP
from research_fn.sources.fulltext.pdf.lines import Document
from research_fn.sources.fulltext.pdf.outline import Outline

_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_FILE_NAME = re.compile(r"untitled|^microsoft |\.(?:docx?|pdf|dvi|tex|indd|qxd)$|^\S*$", re.IGNORECASE)
_COPYRIGHT = re.compile(r"(?:©|Copyright|Published)[^\n\d]{0,40}(?:\d{1,2}\D{1,12})?\b((?:19|20)\d\d)\b")


def describe(document: Document, outline: Outline, fallback_id: str) -> Paper:
    abstract = " ".join(block.text for block in outline.blocks if block.section == ABSTRACT)
    title = _title(document, outline) or fallback_id or "Untitled PDF"
    paper = Paper(id=fallback_id, title=title, authors=_authors(document), abstract=abstract)
    if found := _own_doi(document, outline):
        paper = paper.but(id=found, doi=found, url=f"https://doi.org/{found}")
    if dated := _COPYRIGHT.search(document.first_page):
        paper = paper.but(year=int(dated[1]))
    stamp = ARXIV_STAMP.search(document.first_page)
    if number := arxiv_id(stamp[1] if stamp else paper.doi or ""):
        # The stamp dates this version. The id dates the first, as arXiv's records do.
        digits = number.rpartition("/")[2]
        year = int(digits[:2]) + (1900 if digits.startswith("9") else 2000)
        paper = paper.but(id=number, arxiv_id=number, url=f"https://arxiv.org/abs/{number}", year=year)
        paper = paper.but(
            published=f"{year}-{digits[2:4]}", categories=[stamp[2]] if stamp and stamp[2] else []
        )
    return paper


def _title(document: Document, outline: Outline) -> str:
    """The stated title if the page bears it out, since the largest type may be the journal's name."""
    stated = " ".join(document.metadata.get("Title", "").split())
    stated = "" if _FILE_NAME.search(stated) else stated
    if stated and _letters(stated) in _letters(document.first_page):
        return stated
    return outline.vocabulary.join(line.text for line in outline.title_lines).rstrip("∗*†‡ ") or stated


def _authors(document: Document) -> list[str]:
    """The stated authors if all are printed on the first page: the field often names a computer's owner."""
    names = [name.strip() for name in re.split(r"[,;&]|\band\b", document.metadata.get("Author", ""))]
    names = [name for name in names if name]
    page = _letters(document.first_page)
    return names if all(" " in name and _letters(name) in page for name in names) else []


def _own_doi(document: Document, outline: Outline) -> str | None:
    """A DOI in the metadata, or the first page's only one that the paper does not cite."""
    cited = " ".join([*outline.bibliography, *(block.text for block in outline.blocks if _cites(block.text))])
    for text in (" ".join(document.metadata.values()), document.first_page):
        found = {doi(match) for match in _DOI.findall(text) if match.rstrip(".,;)") not in cited}
        if len(found := found - {None}) == 1:
            return found.pop()
    return None


def _cites(text: str) -> bool:
    """Whether a DOI stands inside a sentence, as in "the data are at doi:…"."""
    return bool(
        re.search(r"(?:\b(?:at|in|from|see|of|under):? |\()(?:doi:? ?|\S*doi\.org/)?10\.\d{4}", text, re.I)
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
