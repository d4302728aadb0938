"""Read a PDF: glyphs become lines, lines are put in reading order, and then become sections."""

from research_fn.records.paper import FullText, Paper
from research_fn.sources.fulltext.blocks import to_passages
from research_fn.sources.fulltext.limits import Unreadable, check_size
from research_fn.sources.fulltext.pdf.layout import reading_order
from research_fn.sources.fulltext.pdf.outline import Outline
from research_fn.sources.fulltext.pdf.record import describe

_PAGES_NAMED = 10


def parse_pdf(data: bytes, paper: Paper | None, fallback_id: str = "") -> FullText:
    """Without `paper`, the record comes from the file: its id is an arXiv id, a DOI or `fallback_id`."""
    from research_fn.sources.fulltext.pdf.glyphs import extract  # loads PDFium

    check_size(len(data))
    if b"%PDF-" not in data[:1024]:
        raise Unreadable(
            "The file is not a PDF. If it was downloaded, it may be an error page: get it again."
        )
    document = extract(data)
    outline = Outline(reading_order(document.pages))
    paper = paper or describe(document, outline, fallback_id)
    if not (passages := to_passages(paper.id, outline.blocks)):
        raise Unreadable("The PDF holds no readable text. If it is a scan, run OCR on it first.")
    unread = [number for number, lines in enumerate(document.pages, 1) if not lines]
    problems = [_left_out(unread)] if unread else []
    return FullText(
        paper=paper, read_as="pdf", passages=passages, bibliography=outline.bibliography, problems=problems
    )


def _left_out(pages: list[int]) -> str:
    named = ", ".join(map(str, pages[:_PAGES_NAMED]))
    more = f" and {len(pages) - _PAGES_NAMED} more" if len(pages) > _PAGES_NAMED else ""
    noun = "page" if len(pages) == 1 else "pages"
    return f"No text could be read on {noun} {named}{more} of the PDF. The other pages were used."
