"""Read a run's Markdown into a document, keeping track of where each claim stands."""

import re
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from research_fn.evidence.markdown import escape
from research_fn.export.document import (
    TONES,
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
    one_line,
    plain,
    printable,
    web_address,
)
from research_fn.records.run import Run

# The parser keeps no positions within a line, so claims are marked in its input: the claim's number at
# its start and 0 at its end. The marks are punctuation, which leaves emphasis next to them working.
_OPEN, _CLOSE = "\u2e00", "\u2e01"
_MARK = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_LINE_START = re.compile(r"(?:[\s>|]|(?:[-+*]|\d+[.)]|#+)\s)*")
_CITATION = re.compile(r"\[(?:[0-9]{1,5}(?:, ?[0-9]{1,5})*|\?)\]")  # [?] cites a source that was never seen
# Beside a digit a dollar is money, unless a command follows, as in 128$\to$32.
_FORMULA = re.compile(r"(?<![\\\d])\$(?=\S)([^$]+)(?<=[^\s\\])\$(?!\d)|(?<!\\)\$(\\[a-zA-Z][^$]*)\$")


def report(run: Run) -> str:
    """The run's Markdown, or where the run stands if it has none."""
    if run.summary.strip():
        return run.summary
    state = f"This run has no report. Its status is {run.status}. {escape(run.reason or '')}"
    return f"# {escape(run.topic)}\n\n{state.strip()}\n"


def title_of(run: Run, blocks: list[Block]) -> str:
    """What a file's properties call the report. The topic of a reproduction is only an id or a path."""
    match blocks:
        case [Heading(1, spans), *_] if run.kind == "reproduce":
            return one_line(plain(spans))
    return one_line(run.topic)


def parse(run: Run) -> list[Block]:
    tokens = _parser().parse(_marked(run), {"references_listed": len(run.references)})
    return _Reader(run).blocks(SyntaxTreeNode(tokens))


def literal(text: str) -> list[Span]:
    """Text that is not Markdown, such as a quote. Only its formulas are told apart."""
    parts = _FORMULA.split(one_line(text))
    return [Span(part, "formula" if index % 3 else "text") for index, part in enumerate(parts) if part]


def cited(citation: Span) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", citation.text)]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable("reference")  # it would swallow a line such as "[1]: text"
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False,
               allow_blank_lines=False, double_inline=True)  # fmt: skip
    parser.inline.ruler.after("link", "citation", _citation)
    return parser


def _citation(state: StateInline, silent: bool) -> bool:
    found = _CITATION.match(state.src, state.pos, state.posMax)
    if silent or not found:  # in silent mode a link is looking for its closing bracket
        return False
    if not all(1 <= number <= state.env["references_listed"] for number in cited(Span(found[0]))):
        return False
    state.push("citation", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _marked(run: Run) -> str:
    text = re.sub(f"[{_OPEN}{_CLOSE}]", "\ufffd", printable(report(run)))
    spans = sorted((claim.span, number) for number, claim in enumerate(run.claims, 1) if claim.span)
    parts, done = [], 0
    for (start, end), number in spans:
        # A mark in front of a bullet or outside a row's bars would break the list or table.
        if syntax := _LINE_START.match(text, text.rfind("\n", 0, start) + 1):
            start = max(start, syntax.end())
        end = start + len(text[start:end].rstrip(" \n|"))
        if done <= start < end:
            parts += [text[done:start], f"{_OPEN}{number}{_CLOSE}", text[start:end], f"{_OPEN}0{_CLOSE}"]
            done = end
    return "".join(parts) + text[done:]


class _Reader:
    def __init__(self, run: Run) -> None:
        self._tones = {number: TONES[claim.verdict] for number, claim in enumerate(run.claims, 1)}
        self._claim: int | None = None

    def blocks(self, parent: SyntaxTreeNode) -> list[Block]:
        return [self._block(node) for node in parent.children]

    def _block(self, node: SyntaxTreeNode) -> Block:
        match node.type:
            case "heading":
                return Heading(int(node.tag[1]), self._spans(node))
            case "paragraph":
                return Paragraph(self._spans(node))
            case "blockquote":
                return Quote(self.blocks(node))
            case "bullet_list":
                return Items([self.blocks(item) for item in node.children])
            case "ordered_list":
                return Items([self.blocks(item) for item in node.children], int(node.attrs.get("start", 1)))
            case "table":
                rows = [row.children for part in node.children for row in part.children]
                right = ["right" in str(cell.attrs.get("style")) for cell in rows[0]]
                return Table([[self._spans(cell) for cell in row] for row in rows], right)
            case "math_block":
                return Equation(self._unmarked(node.content).strip())
            case "hr":
                return Rule()
        return Code(self._unmarked(node.content).rstrip("\n"), node.info.strip().partition(" ")[0].lower())

    def _spans(self, parent: SyntaxTreeNode, style: Span = Span("")) -> list[Span]:  # noqa: B008
        return [span for node in parent.children for span in self._inline(node, style) if span.text]

    def _inline(self, node: SyntaxTreeNode, style: Span) -> list[Span]:
        match node.type:
            case "inline":
                return self._spans(node, style)
            case "strong":
                return self._spans(node, replace(style, bold=True))
            case "em":
                return self._spans(node, replace(style, italic=True))
            case "s":
                return self._spans(node, replace(style, struck=True))
            case "link":
                return self._spans(node, replace(style, url=web_address(str(node.attrs["href"]))))
            case "image":  # only its description
                return self._spans(node, style)
            case "softbreak" | "hardbreak":
                return [self._span(style, " " if node.type == "softbreak" else "\n")]
            case "citation":
                return [self._span(replace(style, kind="citation", url=None), node.content)]
            case "code_inline":
                return [self._span(replace(style, kind="code"), node.content)]
            case "math_inline" | "math_inline_double":
                return [self._span(replace(style, kind="formula"), node.content.strip())]
        return [self._span(style, part) for part in re.split(f"(?={_OPEN})", node.content)]

    def _span(self, style: Span, marked: str) -> Span:
        text = self._unmarked(marked)
        return replace(style, text=text, claim=self._claim, tone=self._tones.get(self._claim or 0))

    def _unmarked(self, text: str) -> str:
        for number in _MARK.findall(text):
            self._claim = int(number) if int(number) in self._tones else None
        return printable(_MARK.sub("", text))  # an entity may have spelled a control character
