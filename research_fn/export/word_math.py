"""MathML as an equation that Word can edit (Office Math)."""

from typing import Any

from docx.oxml.ns import qn

from research_fn.export.formulas import Node
from research_fn.export.word_styles import element

# Word's element for each of MathML's, and the names of its arguments in MathML's order.
_LAYOUTS = {
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "munderover": ("sSubSup", "e", "sub", "sup"),
    "munder": ("limLow", "e", "lim"),
    "mover": ("limUpp", "e", "lim"),
    "mfrac": ("f", "num", "den"),
}
_ACCENTS = dict(zip("^~¯―˙¨→", "\u0302\u0303\u0305\u0305\u0307\u0308\u20d7", strict=True))
_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|", "‖": "‖", "⟨": "⟩"}


def equation(root: Node) -> Any:
    return _holding("oMath", root)


def _holding(name: str, *nodes: Node) -> Any:
    return element(f"m:{name}", *_row(list(nodes)))


def _row(nodes: list[Node]) -> list[Any]:
    """Brackets grow with what they hold only if they are one element with it."""
    for start, node in enumerate(nodes):
        if node.tag == "mo" and node.text in _CLOSERS and (end := _closer(nodes, start)):
            ends = element("m:begChr", val=node.text), element("m:endChr", val=nodes[end].text)
            group = element("m:d", element("m:dPr", *ends), _holding("e", *nodes[start + 1 : end]))
            return [*_row(nodes[:start]), group, *_row(nodes[end + 1 :])]
    return [part for node in nodes for part in _parts(node)]


def _closer(nodes: list[Node], start: int) -> int | None:
    depth, opener = 0, nodes[start].text
    for index in range(start + 1, len(nodes)):
        if nodes[index].text == _CLOSERS[opener]:
            if not depth:
                return index
            depth -= 1
        elif nodes[index].text == opener:
            depth += 1
    return None


def _parts(node: Node) -> list[Any]:
    children = node.children
    match node.tag:
        case "mi" | "mn" | "mo" | "mtext" | "mspace":
            return [_token(node)]
        case "mover" if accent := _ACCENTS.get(children[1].text):
            return [
                element("m:acc", element("m:accPr", element("m:chr", val=accent)), _holding("e", children[0]))
            ]
        case "msqrt":
            hidden = element("m:radPr", element("m:degHide", val=1))
            return [element("m:rad", hidden, _holding("deg"), _holding("e", *children))]
        case "mroot":
            return [element("m:rad", _holding("deg", children[1]), _holding("e", children[0]))]
        case "mtable":
            rows = (element("m:mr", *(_holding("e", cell) for cell in row.children)) for row in children)
            return [element("m:m", *rows)]
        case "mphantom":
            return []
        case tag if tag in _LAYOUTS:
            name, *arguments = _LAYOUTS[tag]
            layout = element(f"m:{name}", *map(_holding, arguments, children))
            if node.attributes.get("linethickness") == "0":
                layout.insert(0, element("m:fPr", element("m:type", val="noBar")))
            return [layout]
    return _row(children)


def _token(node: Node) -> Any:
    text = element("m:t")
    text.text = node.text or " "
    text.set(qn("xml:space"), "preserve")
    upright = node.tag == "mtext" or node.attributes.get("mathvariant") == "normal"
    # LibreOffice takes a lone bracket or bar for a syntax error unless it is marked as text.
    if upright or (node.tag != "mn" and len(node.text) > 1) or node.text in "()[]{}|‖*":
        return element("m:r", element("m:rPr", element("m:nor")), text)
    return element("m:r", text)
