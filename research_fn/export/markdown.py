"""The report as it was written, followed by its evidence."""

from research_fn.evidence.markdown import escape, inert
from research_fn.export.appendix import appendix
from research_fn.export.document import Block, Heading, Paragraph, Quote, Span, printable
from research_fn.export.parsing import report
from research_fn.records.run import Run


def markdown(run: Run) -> str:
    return "\n\n".join([printable(report(run)).rstrip(), *map(_block, appendix(run))]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, spans):
            return f"{'#' * level} {''.join(map(_span, spans))}"
        case Quote(blocks):
            return "\n>\n".join(f"> {_block(inner)}" for inner in blocks)
        case Paragraph(spans):
            return "".join(map(_span, spans))
    raise TypeError(f"The evidence appendix has no {type(block).__name__}.")


def _span(span: Span) -> str:
    if span.kind == "formula":
        return inert(f"${span.text}$")
    if not (words := span.text.strip()):
        return span.text
    before, _, after = span.text.partition(words)
    shown = f"({words})" if span.kind == "verdict" else escape(words)
    mark = "**" if span.bold or span.kind == "verdict" else "*" if span.italic else ""
    return f"{before}{mark}{shown}{mark}{after}"
