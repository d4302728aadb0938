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
_BRACKETS = set("()[]{}|‖")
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
    tex = re.sub(r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\ ", tex)  # it would print the gap between rows as text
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
    attributes = {k: v for k, v in element.attrib.items() if k in _ATTRIBUTES and _HARMLESS.fullmatch(v)}
    if element.tag in _TOKENS and not children:
        return _token(element.tag, text, attributes, sized="minsize" in element.attrib)
    tag = element.tag if element.tag in _CONTAINERS | _ARITY.keys() else "mrow"
    if len(children) != _ARITY.get(tag, len(children)) or element.tag == "menclose":
        raise ValueError("an argument is missing, or a stroke would be lost")
    if tag != "mrow":
        return Node(tag, "", attributes, children)
    if len(children) == 1 and children[0].tag != "mo":
        return children[0]
    return Node(tag, "", attributes, _bracketed(children))


def _token(tag: str, text: str, attributes: dict[str, str], sized: bool) -> Node:
    if tag == "mi" and text == "~":  # the converter's \sim
        tag, text = "mo", "∼"
    if tag == "mi" and len(text) > 1 and "mathvariant" not in attributes:
        tag = "mo"  # so that "log x" keeps its space
    if tag == "mo" and text in _BRACKETS and not sized:
        attributes.setdefault("stretchy", "false")
    return Node(tag, text, attributes, [])


def _bracketed(row: list[Node]) -> list[Node]:
    """Make a matrix or binomial one group with its brackets, which then grow to its height."""
    for index in range(1, len(row) - 1):
        left, inner, right = row[index - 1 : index + 2]
        stacked = inner.tag == "mtable" or inner.attributes.get("linethickness") == "0"
        if stacked and left.text in _BRACKETS and right.text in _BRACKETS:
            left, right = (Node("mo", end.text, {"fence": "true"}, []) for end in (left, right))
            return [
                *row[: index - 1],
                Node("mrow", "", {}, [left, inner, right]),
                *_bracketed(row[index + 2 :]),
            ]
    return row
