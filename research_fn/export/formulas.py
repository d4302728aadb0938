"""TeX as a small MathML tree that holds nothing but mathematics."""

import html
import re
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from research_fn.export.document import printable

LONGEST = 1000  # also the most that Notion takes
_DEEPEST = 24

_TOKENS = {"mi", "mn", "mo", "mtext", "mspace"}
_ARITY = {
    "mfrac": 2,
    "mroot": 2,
    "msub": 2,
    "msup": 2,
    "munder": 2,
    "mover": 2,
    "msubsup": 3,
    "munderover": 3,
}
_CONTAINERS = {"mrow", "msqrt", "mtable", "mtr", "mtd", "mphantom"}
_ATTRIBUTES = {"accent", "fence", "form", "linethickness", "mathvariant", "stretchy", "width"}
_HARMLESS = re.compile(r"[a-z-]+|[0-2](\.\d+)?(em)?")
# The converter expands macros, without bound.
_MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")


@dataclass(frozen=True)
class Node:
    tag: str
    text: str
    attributes: dict[str, str]
    children: list["Node"]


@lru_cache(maxsize=256)
def formula(tex: str) -> Node | None:
    """None if it cannot be typeset faithfully; callers then show the TeX."""
    if len(tex) > LONGEST or _MACRO.search(tex):
        return None
    try:
        return _node(convert_to_element(tex, display="inline"), 0)
    except Exception:  # the converter's errors share no base class
        return None


def _node(element: Element, depth: int) -> Node:
    # The converter writes characters as entities in the element's text.
    text = printable(html.unescape(element.text or ""))
    if depth > _DEEPEST or re.match(r"\\[A-Za-z]", text):
        raise ValueError("too deep, or an unknown command")
    children = [_node(child, depth + 1) for child in element]
    tag = element.tag if element.tag in _TOKENS | _CONTAINERS | _ARITY.keys() else "mrow"
    if len(children) != _ARITY.get(tag, len(children)) or element.tag == "menclose":
        raise ValueError("an argument is missing, or a stroke would be lost")
    if tag in _TOKENS and children:
        tag = "mrow"
    attributes = {k: v for k, v in element.attrib.items() if k in _ATTRIBUTES and _HARMLESS.fullmatch(v)}
    if tag == "mrow" and len(children) == 1 and children[0].tag != "mo":
        return children[0]
    if (
        tag == "mo"
        and text in "()[]{}|‖"
        and element.get("stretchy") is None
        and "minsize" not in element.attrib
    ):
        attributes["stretchy"] = "false"
    if tag == "mrow":
        _stretch_around_tables(children)
    return Node(tag, text, attributes, children)


def _stretch_around_tables(row: list[Node]) -> None:
    for index, node in enumerate(row):
        if node.tag == "mtable":
            for neighbour in row[max(0, index - 1) : index + 2]:
                neighbour.attributes.pop("stretchy", None)
