"""A document as Notion's blocks, each of which fits in one request."""

import json
from collections.abc import Iterator
from itertools import batched

from research_fn.export.document import (
    Block,
    Code,
    Equation,
    Heading,
    Items,
    Paragraph,
    Quote,
    Span,
    Table,
    plain,
)
from research_fn.export.formulas import formula
from research_fn.export.notion_api import Json

_LONGEST_TEXT = 2000
_LONGEST_EQUATION = 1000
_MOST_PIECES = 100  # in any array
_MOST_BLOCKS = 1000
_MOST_BYTES = 450_000  # of the 500 KB that a request may have

_COLOURS = {"good": "green_background", "unsure": "yellow_background", "bad": "red_background"}
_LANGUAGES = {"python", "bash", "shell", "json", "yaml", "latex", "markdown", "sql", "r", "diff"}


def blocks(document: list[Block]) -> list[Json]:
    return [converted for block in document for converted in _convert(block)]


def batches(parts: list[Json], most: int = _MOST_PIECES, room: int = _MOST_BYTES) -> Iterator[list[Json]]:
    """The parts in order, in arrays that keep to the limits of a request."""
    batch: list[Json] = []
    size = count = 0
    for part in parts:
        weight = len(json.dumps(part, ensure_ascii=False).encode())
        nested = 1 + len(part[part["type"]].get("children", []))
        if batch and (len(batch) == most or size + weight > room or count + nested > _MOST_BLOCKS):
            yield batch
            batch, size, count = [], 0, 0
        batch.append(part)
        size, count = size + weight, count + nested
    if batch:
        yield batch


def fingerprint(block: Json) -> str:
    """The same for a block as sent and as listed, however Notion has joined or trimmed its pieces."""
    content = block.get(block["type"], {})
    words = (
        piece.get("text", {}).get("content") or piece.get("equation", {}).get("expression", "")
        for piece in content.get("rich_text", [])
    )
    return f"{block['type']}:{''.join(filter(str.isalnum, content.get('expression') or ''.join(words)))}"


def cut(text: str, units: int = _LONGEST_TEXT) -> list[str]:
    """Notion counts UTF-16 units, of which an emoji or a mathematical letter has two."""
    size = units if _units(text) == len(text) else units // 2
    return ["".join(part) for part in batched(text, size)]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _block(kind: str, **content: object) -> Json:
    return {"object": "block", "type": kind, kind: content}


def _convert(block: Block) -> list[Json]:
    match block:
        case Heading(level, spans):
            return _text(f"heading_{min(level, 3)}", spans)
        case Paragraph(spans):
            return _text("paragraph", spans)
        case Code(text, language):
            return _text("code", [Span(text)], language=language if language in _LANGUAGES else "plain text")
        case Equation(tex):
            return [_block("equation", expression=tex)] if _typesets(tex) else _convert(Code(tex, "latex"))
        case Quote(inner) if all(isinstance(part, Paragraph) for part in inner):
            # One block for a quote and its source, since some workspaces may only ever make 1,000.
            lines = [[Span("\n"), *part.spans] for part in inner if isinstance(part, Paragraph)]
            return _text("quote", [span for line in lines for span in line][1:])
        case Quote(inner):
            return _holding("quote", inner)
        case Items(items, start):
            kind = "bulleted_list_item" if start is None else "numbered_list_item"
            return [converted for item in items for converted in _holding(kind, item)]
        case Table():
            return _table(block)
    return [_block("divider")]


def _text(kind: str, spans: list[Span], **content: object) -> list[Json]:
    return [_block(kind, rich_text=batch, **content) for batch in list(batches(_pieces(spans))) or [[]]]


def _holding(kind: str, inner: list[Block]) -> list[Json]:
    """A block with children. What is too deep or too much for one request follows it instead."""
    lead = inner[0].spans if inner and isinstance(inner[0], Paragraph) else []
    parents = _text(kind, lead)
    below: list[Json] = []
    for child in blocks(inner[1:] if lead else inner):
        below += [child] if child["type"] == "table" else [child, *child[child["type"]].pop("children", [])]
    if any(child["type"] == "table" for child in below) or len(list(batches(parents + below))) > 1:
        return parents + below
    if below:
        parents[-1][kind]["children"] = below
    return parents


def _table(table: Table) -> list[Json]:
    cells = [[_pieces(cell) for cell in row] for row in table.rows]
    header, *rows = (_block("table_row", cells=row) for row in cells)
    pieces = (len(cell) for row in cells for cell in row)
    largest = max(len(json.dumps(row)) for row in [header, *rows])
    if max(len(table.right), *pieces) > _MOST_PIECES or largest > _MOST_BYTES // 4:
        return _convert(Code("\n".join(" | ".join(map(plain, row)) for row in table.rows)))
    parts = list(batches(rows, _MOST_PIECES - 1, _MOST_BYTES * 3 // 4)) or [[]]
    shape = {"table_width": len(table.right), "has_column_header": True}
    return [_block("table", **shape, children=[header, *part]) for part in parts]


def _typesets(tex: str) -> bool:
    return _units(tex) <= _LONGEST_EQUATION and "\\href" not in tex and formula(tex) is not None


def _pieces(spans: list[Span]) -> list[Json]:
    pieces: list[Json] = []
    for span in spans:
        if span.kind == "formula" and _typesets(span.text):
            pieces.append({"type": "equation", "equation": {"expression": span.text}})
            continue
        annotations = {
            "bold": span.bold or span.kind == "verdict",
            "italic": span.italic,
            "strikethrough": span.struck,
            "code": span.kind in ("code", "formula"),
            "color": span.tone and (span.kind == "verdict" or span.tone == "bad") and _COLOURS[span.tone],
        }
        style = {name: value for name, value in annotations.items() if value}
        link = {"link": {"url": span.url}} if span.url and _units(span.url) <= _LONGEST_TEXT else {}
        for part in cut(span.text):
            pieces.append({"type": "text", "text": {"content": part, **link}, "annotations": style})
    return pieces
