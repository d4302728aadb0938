"""A report as a Word document, with Word's own styles, lists and equations."""

import io
from datetime import UTC, datetime
from typing import Any

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.shared import Cm, Emu, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from research_fn.export.appendix import appendix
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
)
from research_fn.export.formulas import formula
from research_fn.export.parsing import parse, title_of
from research_fn.export.word_math import equation
from research_fn.export.word_styles import INKS, SHADE, TINTS, add_styles, element, shading
from research_fn.records.run import Run

_INDENT = Cm(0.75)


def docx(run: Run) -> bytes:
    blocks = parse(run)
    writer = _Writer(title_of(run, blocks))
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        # A wide table gets landscape pages, and takes its heading along.
        subject = following if isinstance(block, Heading) else block
        writer.turn(landscape=isinstance(subject, Table) and subject.wide)
        writer.block(block)
    for block in appendix(run):
        writer.turn(landscape=False)
        writer.block(block, "Reason")
    out = io.BytesIO()
    writer.document.save(out)
    return out.getvalue()


class _Writer:
    def __init__(self, title: str) -> None:
        self.document = Document()
        self._styles = add_styles(self.document)
        self._landscape = False
        properties = self.document.core_properties
        properties.title, properties.author, properties.comments = title[:255], "research-fn", ""
        properties.created = properties.modified = datetime.now(UTC)

    def turn(self, landscape: bool) -> None:
        if landscape != self._landscape:
            self._landscape = landscape
            section = self.document.add_section()
            section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
            section.page_width, section.page_height = section.page_height, section.page_width

    def block(self, block: Block, style: str = "Normal", depth: int = 0) -> None:
        match block:
            case Heading(level, spans):
                self._line(self._paragraph(f"Heading {level}", depth), spans)
            case Paragraph(spans, role, anchor):
                paragraph = self._paragraph({"claim": "Claim", "source": "Source"}.get(role, style), depth)
                if anchor:
                    paragraph._p.append(element("w:bookmarkStart", id=anchor, name=f"claim_{anchor}"))
                    paragraph._p.append(element("w:bookmarkEnd", id=anchor))
                self._line(paragraph, spans)
            case Code(text):
                self._paragraph("Code", depth).add_run(text)
            case Equation(tex):
                paragraph = self._paragraph(style, depth)
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                if root := formula(tex):
                    paragraph._p.append(element("m:oMathPara", equation(root)))
                else:
                    self._line(paragraph, [Span(tex, "code")])
            case Quote([Paragraph(words), Paragraph(role="source") as source]):
                paragraph = self._paragraph("Quote", depth)
                paragraph.paragraph_format.keep_with_next = True
                self._line(paragraph, words)
                self.block(source, depth=depth)
            case Quote(blocks):
                for inner in blocks:
                    self.block(inner, "Quote", depth)
            case Items():
                self._items(block, depth)
            case Table():
                self._table(block)
            case _:
                self._paragraph("Rule", depth)

    def _paragraph(self, style: str, depth: int = 0) -> WordParagraph:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = self._styles[style]  # by id: python-docx scans every style for a name
        if depth:
            paragraph.paragraph_format.left_indent = Emu(_INDENT * depth)
        return paragraph

    def _items(self, block: Items, depth: int) -> None:
        numbering = self._numbering(block.start, depth + 1)
        for item in block.items:
            paragraph = self._paragraph("Item")
            place = element("w:numPr", element("w:ilvl", val=0), element("w:numId", val=numbering))
            paragraph._p.get_or_add_pPr().append(place)
            if item and isinstance(item[0], Paragraph):
                self._line(paragraph, item[0].spans)
                item = item[1:]
            for inner in item:
                self.block(inner, "Item", depth + 1)

    def _numbering(self, start: int | None, depth: int) -> int:
        """Each list has its own definition, or Word would count on from the list before."""
        definitions: Any = self.document.part.numbering_part.element
        number = len(definitions) + 100
        level = element(
            "w:lvl",
            element("w:start", val=1 if start is None else start),
            element("w:numFmt", val="bullet" if start is None else "decimal"),
            element("w:lvlText", val="•" if start is None else "%1."),
            element("w:pPr", element("w:ind", left=_INDENT.twips * depth, hanging=_INDENT.twips)),
            ilvl=0,
        )
        definitions.insert(0, element("w:abstractNum", level, abstractNumId=number))
        return int(definitions.add_num(number).numId)

    def _table(self, block: Table) -> None:
        weights = block.weights()
        widths = [Cm((25.1 if self._landscape else 16.4) * weight / sum(weights)) for weight in weights]
        table = self.document.add_table(len(block.rows), len(widths), "Report Table")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for index, (row, cells) in enumerate(zip(table.rows, block.rows, strict=True)):
            row._tr.get_or_add_trPr().append(element("w:cantSplit" if index else "w:tblHeader"))
            for cell, spans, width, right in zip(row.cells, cells, widths, block.right, strict=True):
                cell.width = width
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._styles["Cell" if index else "Header Cell"]
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if right else None
                if not index:
                    cell._tc.get_or_add_tcPr().append(shading(SHADE))
                self._line(paragraph, spans)
        self._paragraph("Cell")  # space below; Word also joins tables that touch

    def _line(self, paragraph: WordParagraph, spans: list[Span]) -> None:
        for span in spans:
            if span.kind == "formula" and (root := formula(span.text)):
                paragraph._p.append(equation(root))
                continue
            run = paragraph.add_run(span.text)
            run.bold, run.italic = span.bold or span.kind == "verdict" or None, span.italic or None
            run.font.strike = span.struck or None
            link = None
            if span.url:
                link = element("w:hyperlink")
                target = paragraph.part.relate_to(span.url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                link.rId = target
            elif span.kind == "citation" and span.claim:
                link = element("w:hyperlink", anchor=f"claim_{span.claim}")
            if link is not None:
                run._r.style = self._styles["Hyperlink"]
                link.append(run._r)
                paragraph._p.append(link)
            if span.kind in ("code", "formula"):
                run._r.style = self._styles["Inline Code"]
            if span.tone and (span.kind == "verdict" or span.tone == "bad"):
                run.font.color.rgb = RGBColor.from_string(INKS[span.tone])
                run._r.get_or_add_rPr().append(shading(TINTS[span.tone]))
