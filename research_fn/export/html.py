"""A report as one page without script, where a citation opens its evidence as a popover."""

import base64
import hashlib
import re
from html import escape
from importlib.resources import files
from itertools import groupby

from research_fn.export.appendix import describe, entry, verdict
from research_fn.export.document import (
    Block,
    Code,
    Equation,
    Heading,
    Items,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
)
from research_fn.export.formulas import Node, formula
from research_fn.export.parsing import cited, literal, parse, title_of
from research_fn.records.run import Run

# Every rule is scoped to `.report`, so another page can hold the article.
STYLESHEET = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
_PAGE_STYLE = f"""{STYLESHEET}
:root {{ color-scheme: light dark; background: light-dark(#fff, #16181c); }}
body {{ margin: 0; }}
@page {{ margin: 2cm; }}
@media print {{ :root {{ color-scheme: light; }} }}
"""
# Browsers break a line on either side of a button, which would strand the citation or its full stop.
_WITH_NEIGHBOURS = re.compile(r"(?:(?<![^\s>])[^\s<>]{1,20} )?<button [^>]*>[^<]*</button>[.,;:!?)。]*")


def page(run: Run) -> str:
    blocks = parse(run)
    digest = base64.b64encode(hashlib.sha256(_PAGE_STYLE.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title_of(run, blocks))}</title>
<style>{_PAGE_STYLE}</style>
</head>
<body>
<main>
{_article(run, blocks)}
</main>
</body>
</html>
"""


def article(run: Run) -> str:
    """The report and its evidence as one element, for a page that includes `STYLESHEET`."""
    return _article(run, parse(run))


def _article(run: Run, blocks: list[Block]) -> str:
    writer = _Writer(run)
    body = writer.blocks(blocks)
    return f'<article class="report">\n{body}\n{writer.evidence()}\n{writer.papers()}\n</article>'


def inline(text: str) -> str:
    """Text that is not Markdown, such as a title, with its formulas typeset."""
    return "".join(
        _formula(s.text, "inline") if s.kind == "formula" else escape(s.text) for s in literal(text)
    )


class _Writer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._claims: set[int] = set()  # those that a button opens
        self._papers: set[int] = set()  # those cited outside any claim

    def blocks(self, blocks: list[Block]) -> str:
        return "\n".join(map(self._block, blocks))

    def evidence(self) -> str:
        """Claims that nothing in the text opens are always shown. On paper, all are."""
        cards = []
        for number in range(1, len(self._run.claims) + 1):
            content = self.blocks(entry(self._run, number))
            cards.append(_card(f"claim-{number}", f"Claim {number}", content, number in self._claims))
        heading = "<h2>Evidence</h2>\n" if cards else ""
        return f'<section class="evidence">\n{heading}{"".join(cards)}</section>'

    def papers(self) -> str:
        cards = []
        for number in sorted(self._papers):
            content = self._block(Paragraph(describe(number, self._run.references[number - 1])))
            cards.append(_card(f"paper-{number}", f"Reference {number}", content, popover=True))
        return f'<div class="papers">{"".join(cards)}</div>'

    def _block(self, block: Block) -> str:
        match block:
            case Heading(level, spans):
                return f'<h{level} dir="auto">{self._line(spans)}</h{level}>'
            case Paragraph(spans, role):
                kind = "" if role == "body" else f' class="{role}-line"'
                return f'<p{kind} dir="auto">{self._line(spans)}</p>'
            case Code(text):
                return f"<pre><code>{escape(text)}</code></pre>"
            case Equation(tex):
                return f'<div class="equation">{_formula(tex, "block")}</div>'
            case Quote(blocks):
                return f"<blockquote>{self.blocks(blocks)}</blockquote>"
            case Items(items, start):
                inner = "\n".join(f"<li>{self.blocks(item)}</li>" for item in items)
                return f"<ul>{inner}</ul>" if start is None else f'<ol start="{start}">{inner}</ol>'
            case Table([header, *rows], right):
                body = "\n".join(self._row("td", row, right) for row in rows)
                table = f"<table><thead>{self._row('th', header, right)}</thead><tbody>{body}</tbody></table>"
                return f'<div class="table{" wide" * block.wide}" tabindex="0">{table}</div>'
            case Rule() | Table():
                return "<hr>"

    def _row(self, tag: str, cells: list[list[Span]], right: list[bool]) -> str:
        opening = [f'<{tag} class="right">' if flush else f"<{tag}>" for flush in right]
        inner = (f"{start}{self._line(cell)}</{tag}>" for start, cell in zip(opening, cells, strict=True))
        return f"<tr>{''.join(inner)}</tr>"

    def _line(self, spans: list[Span]) -> str:
        parts = []
        for number, group in groupby(spans, key=lambda span: span.claim):
            stretch = list(group)
            text = _WITH_NEIGHBOURS.sub(
                r'<span class="unbroken">\g<0></span>', "".join(map(self._span, stretch))
            )
            parts.append(f'<span class="claim {stretch[0].tone}">{text}</span>' if number else text)
        return "".join(parts)

    def _span(self, span: Span) -> str:
        text = escape(span.text, quote=False).replace("\n", "<br>")
        match span.kind:
            case "citation" if span.claim:
                return self._opener(span.claim, text)
            case "citation" if cited(span):
                self._papers.update(cited(span))
                return "".join(_button(f"paper-{n}", f"[{n}]", f"reference {n}") for n in cited(span))
            case "verdict":
                return f'<span class="verdict {span.tone}">{text}</span>'
            case "formula":
                text = _formula(span.text, "inline")
            case "code":
                text = f"<code>{text}</code>"
        for tag, wanted in ("strong", span.bold), ("em", span.italic), ("s", span.struck):
            text = f"<{tag}>{text}</{tag}>" if wanted else text
        return f'<a href="{escape(span.url)}" rel="noopener noreferrer">{text}</a>' if span.url else text

    def _opener(self, number: int, text: str) -> str:
        self._claims.add(number)
        return _button(f"claim-{number}", text, f"{verdict(self._run.claims[number - 1])}: show the evidence")


def _button(target: str, text: str, hint: str) -> str:
    return f'<button type="button" class="citation" popovertarget="{target}" title="{hint}">{text}</button>'


def _card(name: str, label: str, content: str, popover: bool) -> str:
    if not popover:
        return f'<div class="card" id="{name}">{content}</div>\n'
    close = (
        f'<button type="button" class="close" popovertarget="{name}" popovertargetaction="hide"'
        ' aria-label="Close">×</button>'
    )
    return f'<div class="card" id="{name}" role="note" aria-label="{label}" popover>{close}{content}</div>\n'


def _formula(tex: str, display: str) -> str:
    if (root := formula(tex)) is None:
        return f"<code>{escape(tex)}</code>"
    return f'<math display="{display}" alttext="{escape(tex)}">{_mathml(root)}</math>'


def _mathml(node: Node) -> str:
    attributes = "".join(f' {name}="{value}"' for name, value in node.attributes.items())
    return f"<{node.tag}{attributes}>{escape(node.text)}{''.join(map(_mathml, node.children))}</{node.tag}>"
