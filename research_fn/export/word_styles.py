"""The page and the named styles of a Word document."""

from typing import Any

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

INKS = {"good": "17663A", "unsure": "775400", "bad": "A8201A"}
TINTS = {"good": "E2F3E8", "unsure": "FBF0D0", "bad": "FDE6E3"}
SHADE = "F4F5F7"
_RULE = "D0D4DB"

# Size, space above and space below, in points.
_PARAGRAPHS = {
    "Normal": (11, 0, 7), "Item": (11, 0, 5), "Rule": (4, 0, 10), "Code": (8.5, 4, 8),
    "Heading 1": (20, 0, 10), "Heading 2": (14, 16, 5), "Heading 3": (12, 12, 4),
    "Heading 4": (11, 10, 3), "Heading 5": (11, 10, 3), "Heading 6": (11, 10, 3),
    "Cell": (9, 3, 3), "Header Cell": (9, 3, 3), "Claim": (10, 12, 4),
    "Reason": (10, 0, 4), "Quote": (10, 0, 3), "Source": (9, 0, 6),
}  # fmt: skip


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """An element of the file's XML, for what python-docx has no method for."""
    prefix = tag.partition(":")[0]
    made = OxmlElement(tag, {qn(f"{prefix}:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def shading(colour: str) -> Any:
    return element("w:shd", val="clear", color="auto", fill=colour)


def add_styles(document: Document) -> dict[str, str]:
    """Set up an A4 page and the styles, and return each style's id by its name."""
    _set_page(document)
    styles: Any = document.styles
    for name, (size, above, below) in _PARAGRAPHS.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        if name != "Normal":
            style.base_style = styles["Normal"]
        # Word's schema fixes the order of properties, and these two come before spacing.
        if name in ("Quote", "Source", "Rule"):
            side = _border("bottom", 4) if name == "Rule" else _border("left", 16, space=8)
            style.element.get_or_add_pPr().append(element("w:pBdr", side))
            style.paragraph_format.left_indent = Cm(0.4)
        if name == "Code":
            style.element.get_or_add_pPr().append(shading(SHADE))
        style.font.size, style.font.italic = Pt(size), False
        style.font.color.rgb = RGBColor.from_string("585F6B" if name == "Source" else "1C1F24")
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(above), Pt(below), 1.08
    styles["Claim"].paragraph_format.keep_with_next = True
    styles["Header Cell"].font.bold = True
    styles["Normal"].font.name = "Calibri"
    styles["Code"].font.name = "Courier New"
    code = styles.add_style("Inline Code", WD_STYLE_TYPE.CHARACTER).font
    code.name, code.size = "Courier New", Pt(9)
    styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER).font.color.rgb = RGBColor.from_string("1A56A8")
    table = styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
    table.base_style = styles["Normal Table"]
    table.element.append(
        element("w:tblPr", element("w:tblBorders", _border("bottom", 4), _border("insideH", 4)))
    )
    return {style.name: style.style_id for style in styles}


def _border(side: str, eighths: int, space: int = 0) -> Any:
    return element(f"w:{side}", val="single", sz=eighths, space=space, color=_RULE)


def _set_page(document: Document) -> None:
    section = document.sections[0]
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(2.3)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(element("w:fldSimple", footer.add_run("1")._r, instr="PAGE"))
    # The template asks for Word 2010, which opens in compatibility mode.
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
