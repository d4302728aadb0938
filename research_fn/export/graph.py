"""A survey's citation graph as GraphML, and drawn as an arc diagram in SVG."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from research_fn.errors import BadInput
from research_fn.export.document import one_line
from research_fn.records.run import Run
from research_fn.records.survey import Edge, Graph, Node, Relation

_KEYS = {
    "node": {"label": "string", "year": "int", "approved": "boolean", "reference": "int"},
    "edge": {"relation": "string", "weight": "int", "quote": "string"},
}
# Drawn in this order. Each differs in its dashes or width too, for print and for colour-blind readers.
_STYLES: dict[Relation, tuple[str, float, str]] = {
    "SHARED_FOUNDATION": ("#009e73", 1.2, "1.5 3"),
    "CITED_BY": ("#8a8f98", 1.2, "6 3"),
    "CITES": ("#0072b2", 1.2, "none"),
    "EXTENDS": ("#d55e00", 2.6, "none"),
}
_INK, _FAINT = "#1b1f24", "#626a75"
_ROW, _TOP, _MARGIN, _LABELS = 26, 104, 24, 760


def graphml(run: Run) -> str:
    graph, numbers = _graph_of(run)
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for owner, keys in _KEYS.items():
        for name, kind in keys.items():
            SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
    body = _add(root, "graph", id="citations", edgedefault="directed")
    for node in graph.nodes:
        facts = {"label": node.title, "year": node.year, "approved": str(node.approved).lower()}
        _describe(_add(body, "node", id=node.id), facts | {"reference": numbers.get(node.id)})
    for edge in graph.edges:
        _describe(_add(body, "edge", source=edge.source, target=edge.target), dict(edge))
    return _document(root)


def svg(run: Run) -> str:
    """A row for each paper, oldest first, so that no two labels overlap at any size."""
    graph, numbers = _graph_of(run)
    nodes = sorted(graph.nodes, key=lambda node: (node.year or 9999, node.id))
    rows = {node.id: _TOP + _ROW * index for index, node in enumerate(nodes)}
    spine = _MARGIN + 10 + max((_bulge(edge, rows) for edge in graph.edges), default=0)
    width, height = spine + _LABELS, _TOP + _ROW * len(nodes)
    root = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), role="img"
    )
    root.attrib |= {"viewBox": f"0 0 {width} {height}", "font-family": "sans-serif", "font-size": "13"}
    _add(root, "title", f"Citation graph: {run.topic}")
    _add(root, "rect", width="100%", height="100%", fill="white")
    _add(root, "text", _short(f"Citation graph: {run.topic}", 75), x=_MARGIN, y=30, font_size=17, fill=_INK)
    _legend(root)
    for relation in _STYLES:
        for edge in (edge for edge in graph.edges if edge.relation == relation):
            start, end, x = rows[edge.source], rows[edge.target], spine - 7
            arc = (
                f"M{x} {start} A{_bulge(edge, rows)} {abs(end - start) / 2} 0 0 {int(end < start)} {x} {end}"
            )
            detail = f"{edge.weight} works" if relation == "SHARED_FOUNDATION" else edge.quote
            _add(_line(root, relation, arc), "title", f"{edge.source} {relation} {edge.target} {detail}")
    for node in nodes:
        _dot(root, spine, rows[node.id], node.approved)
        colour = _INK if node.approved else _FAINT
        label = _add(root, "text", _label(node, numbers), x=spine + 14, y=rows[node.id] + 4, fill=colour)
        _add(label, "title", f"{node.id}: {node.title}")
    return _document(root)


def _graph_of(run: Run) -> tuple[Graph, dict[str, int]]:
    """The graph, and the numbers of the papers among the report's references."""
    if not run.survey or not run.survey.graph.nodes:
        raise BadInput(f"Run {run.id} has no citation graph; a survey has one once its papers are analysed.")
    return run.survey.graph, {paper.id: number for number, paper in enumerate(run.references, 1)}


def _legend(root: Element) -> None:
    definitions, x = SubElement(root, "defs"), _MARGIN
    for relation, (colour, _, _) in _STYLES.items():
        size = {"markerWidth": 8, "markerHeight": 8, "markerUnits": "userSpaceOnUse"}
        marker = _add(definitions, "marker", "", id=relation, refX=8, refY=4, orient="auto", **size)
        _add(marker, "path", d="M0 0L8 4L0 8z", fill=colour)
        _line(root, relation, f"M{x} 52 h30")
        _add(root, "text", relation, x=x + 36, y=56, fill=_FAINT, font_size=12)
        x += 60 + 9 * len(relation)
    for x, name in ((_MARGIN + 5, "approved paper"), (_MARGIN + 145, "neighbour")):
        _dot(root, x, 73, name != "neighbour")
        _add(root, "text", name, x=x + 12, y=77, fill=_FAINT, font_size=12)


def _bulge(edge: Edge, rows: dict[str, int]) -> int:
    """A shared foundation runs wider, so that it does not hide under a citation of the same pair."""
    reach: float = 6 + 0.9 * abs(rows[edge.source] - rows[edge.target]) ** 0.85
    return round(reach + 9 * (edge.relation == "SHARED_FOUNDATION"))


def _line(root: Element, relation: Relation, path: str) -> Element:
    colour, width, dashes = _STYLES[relation]
    line = _add(root, "path", d=path, fill="none", stroke=colour, stroke_width=width, stroke_dasharray=dashes)
    if relation != "SHARED_FOUNDATION":
        line.set("marker-end", f"url(#{relation})")
    return line


def _dot(root: Element, x: int, y: int, approved: bool) -> None:
    _add(root, "circle", cx=x, cy=y, r=5, stroke=_INK, fill=_INK if approved else "white")


def _label(node: Node, numbers: dict[str, int]) -> str:
    number = f"[{numbers[node.id]}] " if node.id in numbers else ""
    byline = f"{node.author[:20]} {node.year or ''}".strip()
    return _short(f"{number}{byline}{' · ' * bool(byline)}{node.title}", 100)


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _describe(element: Element, facts: dict[str, object]) -> None:
    for key in _KEYS[element.tag]:
        if facts[key]:
            _add(element, "data", str(facts[key]), key=key)


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    named = {name.replace("_", "-"): one_line(str(value)) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = one_line(text) or None
    return element


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
