"""Read the Markdown that Firecrawl makes of a paper's page or PDF."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from research_fn.records.paper import ABSTRACT, FullText, Paper
from research_fn.sources.fulltext.blocks import (
    CAPTION,
    REFERENCES,
    Block,
    section_name,
    table_texts,
    to_passages,
)
from research_fn.sources.fulltext.limits import Unreadable, check_size

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_LONGEST_HEADING = 80


def parse_markdown(text: str, paper: Paper) -> FullText:
    blocks: list[Block] = []
    bibliography: list[str] = []
    section = None
    for node in _parse(text):
        if heading := _heading(node):
            section = section_name(heading)
        elif REFERENCES.fullmatch(section or ""):
            bibliography += filter(None, map(_text, node.children if node.type.endswith("list") else [node]))
        elif node.type == "table":
            caption = blocks[-1].text if blocks and CAPTION.match(blocks[-1].text) else ""
            header, *rows = [
                list(map(_text, row.children)) for part in node.children for row in part.children
            ]
            blocks += [Block(part, section, apart=True) for part in table_texts(caption, header, rows)]
        elif not _only_links(node):
            blocks.append(Block(_text(node), section))
    # What comes before the abstract is the site's banner, the title and the authors.
    start = next((index for index, block in enumerate(blocks) if block.section == ABSTRACT), 0)
    if not (passages := to_passages(paper.id, blocks[start:])):
        raise Unreadable("The scraped page holds no text. Read the PDF instead.")
    return FullText(paper=paper, read_as="html", passages=passages, bibliography=bibliography)


def _parse(text: str) -> list[SyntaxTreeNode]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    check_size(len(text))
    parser = MarkdownIt("js-default").use(dollarmath_plugin, allow_space=False, allow_digits=False)
    try:
        return SyntaxTreeNode(parser.parse(re.sub(r"<br ?/?>", " ", text))).children
    except RecursionError:
        raise Unreadable("The scraped page is garbled. Read the PDF instead.") from None


def _heading(node: SyntaxTreeNode) -> str | None:
    text = _text(node)
    if node.type == "heading":
        return text
    # A converted PDF often has its headings as plain or bold lines.
    named = node.type == "paragraph" and (REFERENCES.fullmatch(text) or section_name(text) == ABSTRACT)
    bold = node.type == "paragraph" and re.fullmatch(r"\*\*[^*]+[^*.]\*\*", node.children[0].content)
    return text if named or (bold and len(text) < _LONGEST_HEADING and not CAPTION.match(text)) else None


def _only_links(node: SyntaxTreeNode) -> bool:
    """Whether this is navigation."""
    inlines = [inline for inline in node.walk() if inline.type == "inline"]
    unlinked = "".join(_text(part) for inline in inlines for part in inline.children if part.type != "link")
    return bool(inlines) and not any(character.isalpha() for character in unlinked)


def _text(node: SyntaxTreeNode) -> str:
    return " ".join(_content(node).split())


def _content(node: SyntaxTreeNode) -> str:
    if node.type == "image":
        return ""
    if node.type.startswith("math"):
        return f"${node.content.strip()}$"
    if not node.children:
        return " " if node.type.endswith("break") else node.content if node.token else ""
    inner = "".join(map(_content, node.children))
    return f"{inner} " if node.block else inner
