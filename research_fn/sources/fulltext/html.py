"""Read the HTML that arXiv makes from a paper's TeX with LaTeXML."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from research_fn.evidence.ids import arxiv_id, arxiv_ids_in
from research_fn.records.paper import ABSTRACT, FullText, Paper
from research_fn.sources.fulltext.blocks import REFERENCES, Block, section_name, table_texts, to_passages
from research_fn.sources.fulltext.latexml import classes, table_of, text_of
from research_fn.sources.fulltext.limits import Unreadable, check_size

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_SECTIONS = {"ltx_chapter", "ltx_section", "ltx_subsection", "ltx_subsubsection", "ltx_appendix"}
_NOT_TEXT = {"ltx_authors", "ltx_dates", "ltx_keywords", "ltx_classification", "ltx_TOC", "ltx_note"}
_NOT_TEXT |= {"ltx_title_document", "ltx_title_abstract", "ltx_subtitle", "ltx_biblist", "ltx_ERROR"}
_PROSE = {"ltx_caption", "ltx_p", "ltx_listing"}
_HOLDS_BLOCKS = (
    "boolean(.//section | .//figure | .//*[contains(@class, 'ltx_tabular') or contains(@class, 'ltx_para')])"
)
_FAILED = re.compile(rb"Conversion to HTML had a Fatal error|document may be truncated or damaged", re.I)
_SHORTEST_UNSECTIONED = 500  # characters; less is a cover note, such as "See pages 1-last of paper.pdf"
_CHARACTERS_PER_ERROR = 200
_FEW = 5


def parse_html(data: bytes, paper: Paper) -> FullText:
    """Raises Unreadable for a failed conversion, so that the caller can turn to the PDF."""
    article = _article(data)
    blocks = list(_within(article, None))
    if fault := _fault(data, article, blocks):
        raise Unreadable(f"The HTML version is {fault}. Read the PDF instead.")
    bibliography = [_entry(item) for item in article.find_class("ltx_bibitem")]
    passages = to_passages(paper.id, blocks)
    return FullText(paper=paper, read_as="html", passages=passages, bibliography=bibliography)


def describe_html(data: bytes, name: str) -> Paper:
    """What a saved page says of itself. Its author block is free text, so it gives no authors."""
    article = _article(data)
    title = next(filter(None, map(text_of, article.find_class("ltx_title_document"))), name)
    stamp = article.getroottree().xpath("string(//*[@id='watermark-tr'])")
    preprint = next(iter(arxiv_ids_in(stamp)), None) or arxiv_id(name)
    url = preprint and f"https://arxiv.org/abs/{preprint}"
    return Paper(id=preprint or name, title=title, arxiv_id=preprint, url=url)


def _article(data: bytes) -> HtmlElement:
    import lxml.etree
    import lxml.html

    check_size(len(data))
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        page = lxml.html.document_fromstring(data.decode(errors="replace").encode(), parser=parser)
        return next(found for found in page.find_class("ltx_document") if found.tag == "article")
    except (lxml.etree.LxmlError, StopIteration):
        raise Unreadable("The page is not a paper in arXiv's HTML format. Read the PDF instead.") from None


def _fault(data: bytes, article: HtmlElement, blocks: list[Block]) -> str | None:
    body = "".join(block.text for block in blocks if block.section != ABSTRACT)
    sectioned = any(article.find_class(kind) for kind in _SECTIONS)
    if len(body) < (1 if sectioned else _SHORTEST_UNSECTIONED):
        return "nearly empty"
    if b"</article>" not in data or _FAILED.search(data) or _points_nowhere(article):
        return "cut short"
    errors = len(article.find_class("ltx_ERROR")) + body.count("\ufffd")
    errors += len(re.findall(r"\\[a-zA-Z]{3,}", re.sub(r"\$[^$]*\$", "", body)))
    return "garbled" if errors > max(_FEW, len(body) / _CHARACTERS_PER_ERROR) else None


def _points_nowhere(article: HtmlElement) -> bool:
    """Whether most references to sections, figures and tables lead to parts that are not there."""
    present = set(article.xpath(".//@id"))
    targets = set(article.xpath(".//a[starts-with(@href, '#')][not(ancestor::cite)]/@href"))
    found = sum(target[1:] in present for target in targets)
    missing = len(targets) - found + len({text_of(ref) for ref in article.find_class("ltx_missing_label")})
    return missing >= max(_FEW, found)


def _within(parent: HtmlElement, section: str | None) -> Iterator[Block]:
    """The blocks of an element. A minor heading, such as "Proof.", opens the text that follows it."""
    lead = (parent.text or "").strip()
    for child in parent:
        if "ltx_title" in classes(child) and not classes(child) & _NOT_TEXT:
            if not classes(parent) & _SECTIONS and "ltx_abstract" not in classes(parent):
                lead = text_of(child)
        else:
            for block in _blocks(child, section):
                yield block if block.apart else block._replace(text=f"{lead} {block.text}".strip())
                lead = lead if block.apart else ""
        if child.tail and child.tail.strip():
            yield Block(child.tail, section)
    if lead:
        yield Block(lead, section)


def _blocks(element: HtmlElement, section: str | None) -> Iterator[Block]:
    kinds = classes(element)
    if kinds & _NOT_TEXT or element.tag in ("nav", "script", "style"):
        return
    if "ltx_bibliography" in kinds:  # an appendix with no \section of its own ends up inside it
        for child in element.iterchildren("div", "section", "figure"):
            yield from _blocks(child, None)
    elif kinds & _SECTIONS or "ltx_abstract" in kinds:
        name = ABSTRACT if "ltx_abstract" in kinds else _heading(element) or section
        if not REFERENCES.fullmatch(name or ""):
            yield from _within(element, name)
    elif element.tag == "figure" or "ltx_tabular" in kinds:
        yield from (Block(text, section, apart=True) for text in _float(element, "") if text)
        yield from _footnotes(element, section)
    elif element.tag == "section" or element.xpath(_HOLDS_BLOCKS):
        yield from _within(element, section)
    else:
        if text := text_of(element):
            yield Block(text, section)
        yield from _footnotes(element, section)


def _heading(section: HtmlElement) -> str | None:
    return next((section_name(text_of(child)) for child in section if "ltx_title" in classes(child)), None)


def _float(element: HtmlElement, caption: str) -> Iterator[str]:
    """A figure's or table's captions, rows and listings. The labels inside a drawing say nothing alone."""
    kinds = classes(element)
    if "ltx_tabular" in kinds or (element.tag == "table" and "ltx_eqn_table" not in kinds):
        yield from table_texts(caption, *table_of(element))
    elif element.tag in ("figcaption", "pre") or (kinds & _PROSE and not element.find_class("ltx_tabular")):
        yield text_of(element)
    elif "ltx_note" not in kinds:
        own = [text_of(child) for child in element.iterchildren("figcaption")]
        for child in element:
            yield from _float(child, " ".join([caption, *own[:1]]).strip())


def _footnotes(element: HtmlElement, section: str | None) -> Iterator[Block]:
    for note in element.find_class("ltx_role_footnote"):
        for content in note.find_class("ltx_note_content"):
            yield Block(text_of(content), section, apart=True)


def _entry(item: HtmlElement) -> str:
    """A reference, with the arXiv and DOI addresses that some styles show only as the word "Link"."""
    text = " ".join(map(text_of, item.find_class("ltx_bibblock"))) or text_of(item)
    for backlinks in item.find_class("ltx_bib_cited"):
        text = text.replace(text_of(backlinks), "")
    for address in item.xpath(".//a/@href"):
        identifier = re.search(r"(?:arxiv\.org/\w+|doi\.org)/(.+)", address)
        if identifier and identifier[1] not in text:
            text += f" {address}"
    return " ".join(text.split())
