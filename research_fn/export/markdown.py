"""The report as it was written, followed by its evidence."""

from research_fn.evidence.markdown import escape
from research_fn.export.appendix import appendix
from research_fn.export.document import Block, Heading, Paragraph, Quote, plain, printable
from research_fn.export.parsing import report
from research_fn.records.run import Run


def markdown(run: Run) -> str:
    return "\n\n".join([printable(report(run)).rstrip(), *map(_block, appendix(run))]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, spans):
            return f"{'#' * level} {plain(spans)}"
        case Quote(blocks):
            return "\n>\n".join(f"> {_block(inner)}" for inner in blocks)
        case Paragraph([label, verdict, *words], role="claim"):
            text = "".join(f"${span.text}$" if span.kind == "formula" else span.text for span in words)
            return f"**{label.text}({verdict.text}).** {escape(text.strip())}"
        case Paragraph(spans):
            return escape(
                "".join(f"${span.text}$" if span.kind == "formula" else span.text for span in spans)
            )
    raise TypeError(f"The evidence appendix has no {type(block).__name__}.")
