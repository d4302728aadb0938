"""Cuts Markdown into its runs of inline text, each with the markup that puts it back in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from research_fn.evidence.markdown import printable

if TYPE_CHECKING:
    from markdown_it.token import Token

Kind = Literal["prose", "heading", "header", "row", "code"]

CELL_BREAK = " | "
_LABEL = re.compile(r"(\*\*|__)[^*_.!?]{1,80}\1:?|(?i:open questions|references|sources|bibliography):?")
_REFERENCES = re.compile(
    r"[\W\d_]*((key|cited|selected|main) )?(references?( list| cited)?|sources?( cited| used)?|bibliography"
    r"|works cited|citations|footnotes|literature cited"
    r"|参考文献|références|referencias|literaturverzeichnis)[\W_]*",
    re.IGNORECASE,
)
# A line that starts like an entry of a reference list is a block of its own, blank line or not.
_ENTRY_LINE = re.compile(
    r"\n(?=\\?\[\^?\d+\\?\]:? +\S|\[\^?[\w-]+\]: |\W{0,2}(?:References|Sources)\W{0,3}$)", re.M
)


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str  # on one line, unless it is code
    lead: str = "\n\n"  # line breaks, indentation, bullets
    tail: str = ""
    level: int = 0  # of a heading

    @property
    def opens_references(self) -> bool:
        return self.kind == "heading" and bool(_REFERENCES.fullmatch(self.text))


def blocks(markdown: str) -> list[Block]:
    """The document's blocks. Headings start at the second level, under a report's own title."""
    from markdown_it import MarkdownIt

    text = printable(markdown).replace("\r\n", "\n").replace("\r", "\n").strip()
    if fenced := re.fullmatch(r"(`{3,})(?:markdown|md)? *\n(.*?)(?:\n\1)?", text, re.DOTALL):
        text = fenced[2] if fenced[1] not in fenced[2] or text[3] in "m`" else text
    text = re.sub(r"(?m)^ *\\\[\s((?:.|\n(?!\n)){1,2000}?)\s *\\\] *$", r"$$\1$$", text)
    # A line of a displayed formula may start with a minus sign, which is not a bullet.
    text = re.sub(r"(?m)^( *)(\$\$(?:[^$\n]|\n(?!\n))+\$\$)", lambda m: m[1] + " ".join(m[2].split()), text)
    parser = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference", "inline"])
    )
    return list(_walk(parser.parse(text)))


def _walk(tokens: list["Token"]) -> Iterator[Block]:
    margins: list[str] = []  # of the open list items and quotations; a bullet becomes spaces once used
    cells: list[str] = []
    gap = "\n\n"
    for index, token in enumerate(tokens):
        found: list[Block] = []
        match token.type:
            case "list_item_open":
                margins.append(f"{token.info}. " if token.info else "- ")
            case "blockquote_open":
                margins.append("> ")
            case "list_item_close" | "blockquote_close":
                margins.pop()
            case "bullet_list_close" | "ordered_list_close" | "table_close" if not margins:
                gap = "\n\n"
            case "fence":
                found = [Block("code", f"{token.markup}\n{token.content.rstrip()}\n{token.markup}", "")]
            case "inline" if tokens[index - 1].tag in ("th", "td"):
                cells.append(re.sub(r"(?<!\\)\|", r"\\|", " ".join(token.content.split())))
            case "inline":
                found = _text_blocks(token.content, tokens[index - 1].tag, nested=bool(margins))
            case "tr_close":
                header = tokens[index - 1].tag == "th"
                rule = "\n|" + " --- |" * len(cells) if header else ""
                found, cells = (
                    [Block("header" if header else "row", CELL_BREAK.join(cells), "| ", " |" + rule)],
                    [],
                )
        for block in found:
            margin = "".join(margins)
            margins = [part if part == "> " else " " * len(part) for part in margins]
            indent = "".join(margins)
            bullet = margin != indent
            yield replace(
                block,
                lead=("\n" if block.kind == "row" else gap if bullet else "\n\n") + margin + block.lead,
                text=block.text.replace("\n", "\n" + indent),
                tail=block.tail.replace("\n", "\n" + indent),
            )
            gap = "\n" if bullet else "\n\n"


def _text_blocks(content: str, tag: str, nested: bool) -> list[Block]:
    if tag != "p":
        level = int(tag[1])
        return [Block("heading", " ".join(content.split()), "#" * max(2, level) + " ", level=level)]
    lines = [" ".join(part.split()) for part in _ENTRY_LINE.split(content)]
    return [
        Block("heading", line, "", level=7)
        if _LABEL.fullmatch(line) and not nested
        else Block("prose", line, "")
        for line in lines
    ]


def apart_from_references(document: list[Block]) -> tuple[list[Block], list[Block]]:
    """The body of a document, and the entries of its reference list, with a heading or without."""
    body: list[Block] = []
    entries: list[Block] = []
    under = 0
    for block in document:
        if block.kind == "heading" and (not under or block.level <= under or block.lead.endswith("# ")):
            under = block.level if block.opens_references else 0
        inline_list = re.match(r"[*_]*(References|Bibliography)[*_]*:[*_]* ", block.text)
        if under or inline_list or re.match(r"\[(?!@|[0-9a-f]{8}\])[^\]]+\]: ", block.text):
            entries += [block] if block.kind != "heading" else []
        else:
            body.append(block)
    end = len(body)
    while end > 1 and re.match(r"\\?\[\^?\d{1,3}\\?\] ", body[end - 1].text):
        end -= 1
    return body[:end], entries + body[end:]
