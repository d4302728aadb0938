"""The text of LaTeXML's elements: prose, formulas and tables."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_SILENT_TAGS = {"script", "style", "nav", "button", "annotation", "annotation-xml"}
_SILENT = {"ltx_note", "ltx_note_mark", "ltx_note_type", "ltx_tag_note", "ltx_ERROR", "ltx_bib_cited"}
_SILENT |= {"ltx_phantom", "ltx_rdf", "ltx_tag_equation"}
_SPACED_TAGS = {"br", "p", "div", "li", "dt", "dd", "td", "th", "tr", "table", "h5", "h6", "foreignobject"}
_SPACED = {"ltx_p", "ltx_td", "ltx_tr", "ltx_bibblock", "ltx_tag_item"}
_INVISIBLE = re.compile("[\u00ad\u200b\u2060-\u2064\ufeff]")
_TEX_LAYOUT = re.compile(r"(?<!\\)%\n|\\(?:display|text)style\b|\\color(?:\[\w+\])?\{[^{}]*\}")
_WIDEST_SPAN = 100


def classes(element: HtmlElement) -> set[str]:
    return set(element.get("class", "").split())


def text_of(element: HtmlElement) -> str:
    """One line, with each formula once as $TeX$, and without footnotes."""
    return " ".join(_INVISIBLE.sub("", _content(element)).split())


def _content(element: HtmlElement) -> str:
    if element.tag == "math":
        tex = element.get("alttext") or element.findtext(".//annotation") or element.text_content()
        tex = " ".join(_TEX_LAYOUT.sub("", tex).split()).rstrip("\\ ")
        return f"${tex}$" if tex else ""
    return (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)


def _inline(element: HtmlElement) -> str:
    kinds = classes(element)
    if element.tag in _SILENT_TAGS or kinds & _SILENT:
        return ""
    text = _content(element)
    if element.tag == "sup" and text.strip():  # or ten cubed would read as 103
        return f"^{text}"
    return f" {text} " if element.tag in _SPACED_TAGS or kinds & _SPACED else text


def table_of(table: HtmlElement) -> tuple[list[str], list[list[str]]]:
    """The header, with stacked headings joined column by column, and the rows below it."""
    rows = [row for row in table.find_class("ltx_tr") or table.iter("tr") if _owner(row, table) is table]
    rows = [row for row in rows if len(row)]
    grid = _grid(rows)
    depth = _header_depth(rows)
    width = max(map(len, grid), default=0)
    header = [
        " ".join(dict.fromkeys(row[column] for row in grid[:depth] if column < len(row))).strip()
        for column in range(width)
    ]
    body = []
    for row, cells in zip(rows[depth:], grid[depth:], strict=True):
        spans_table = len(row) == 1 and len(set(cells)) == 1
        body.append(cells[:1] if spans_table else cells)
    # A column of icons has no text.
    unused = {column for column in range(width) if not any(any(row[column : column + 1]) for row in grid)}
    header, *body = (
        [cell for column, cell in enumerate(row) if column not in unused] for row in (header, *body)
    )
    return header, body


def _owner(row: HtmlElement, table: HtmlElement) -> HtmlElement:
    return next(up for up in row.iterancestors() if up is table or "ltx_tabular" in classes(up))


def _grid(rows: list[HtmlElement]) -> list[list[str]]:
    """A cell that spans several rows or columns stands in each of them."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[index]:
                column += 1
            covered = dict.fromkeys(range(column, column + _span(cell, "colspan")), text_of(cell))
            for below in grid[index : index + _span(cell, "rowspan")]:
                below.update(covered)
    return [[cells.get(column, "") for column in range(max(cells) + 1)] for cells in grid]


def _span(cell: HtmlElement, direction: str) -> int:
    # A table inside a box is made of <span>s, which state their extent in a class.
    stated = re.search(rf"ltx_{direction}_(\d+)", cell.get("class", ""))
    extent = stated[1] if stated else cell.get(direction, "")
    return min(max(int(extent[:4]), 1), _WIDEST_SPAN) if extent.isdecimal() else 1


def _header_depth(rows: list[HtmlElement]) -> int:
    if marked := sum(1 for row in rows if row.xpath("parent::thead | parent::*[@class='ltx_thead']")):
        return marked
    # Unmarked: the first row, and the next for as long as a heading groups some of the columns.
    depth = 1
    for row in rows[:2]:
        if len(row) == 1 or all(_span(cell, "colspan") == _span(cell, "rowspan") == 1 for cell in row):
            break
        depth += 1
    return depth if depth < len(rows) else min(1, len(rows))
