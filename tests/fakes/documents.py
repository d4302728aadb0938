"""Small invented papers: pages in the markup of arXiv's HTML, and real PDF files."""

import textwrap
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

MARGIN, LEADING, PAGE_HEIGHT = 60, 12, 792


def html_paper(title: str, sections: dict[str, str], references: Iterable[str] = ()) -> bytes:
    """Blank lines part a section's paragraphs. The section "Abstract" is marked up as the abstract."""
    body = ""
    for heading, text in sections.items():
        tag, kind = ("div", "abstract") if heading == "Abstract" else ("section", "section")
        body += f'<{tag} class="ltx_{kind}"><h2 class="ltx_title ltx_title_{kind}">{escape(heading)}</h2>'
        for paragraph in text.split("\n\n"):
            body += f'<div class="ltx_para"><p class="ltx_p">{escape(paragraph)}</p></div>'
        body += f"</{tag}>"
    if items := "".join(f'<li class="ltx_bibitem">{escape(entry)}</li>' for entry in references):
        body += '<section class="ltx_bibliography"><h2 class="ltx_title">References</h2>'
        body += f'<ul class="ltx_biblist">{items}</ul></section>'
    return html_page(title, body)


def html_page(title: str, markup: str) -> bytes:
    """Any markup, after a title and authors and amid the site's navigation."""
    return f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>{escape(title)}</title></head><body>
<nav class="ltx_page_navbar">Back to the abstract page</nav>
<article class="ltx_document"><h1 class="ltx_title ltx_title_document">{escape(title)}</h1>
<div class="ltx_authors"><span class="ltx_personname">Author A</span></div>
{markup}</article><footer>Report an issue with this page</footer></body></html>""".encode()


class Text(NamedTuple):
    """A line of Helvetica, placed in points from the page's bottom left."""

    text: str
    x: float
    y: float
    size: float = 10
    bold: bool = False
    sideways: bool = False


def pdf_paper(title: str, pages: list[str], columns: int = 1) -> bytes:
    """Blank lines part a page's paragraphs, and a line that starts with "# " is a heading."""
    drawn = []
    for number, page in enumerate(pages, 1):
        lines = _typeset(page, width=90 // columns)
        rows = max(1, -(-len(lines) // columns))
        top = max(PAGE_HEIGHT - 130, rows * LEADING + MARGIN)  # a page grows to hold its text
        texts = [
            Text(line, MARGIN, top + 70 - 20 * row, 16, bold=True)
            for row, line in enumerate(textwrap.wrap(title, 55) if number == 1 else [])
        ]
        for index, line in enumerate(lines):
            column, row = divmod(index, rows)
            x, y, heading = MARGIN + column * 512 / columns, top - row * LEADING, line.startswith("# ")
            texts.append(Text(line.removeprefix("# "), x, y, 12 if heading else 10, bold=heading))
        drawn.append([*texts, Text(str(number), 303, 30)])
    return pdf_file(drawn)


def _typeset(page: str, width: int) -> list[str]:
    lines = []
    for line in page.splitlines():
        wrapped = textwrap.wrap(line, width, break_on_hyphens=False, break_long_words=False)
        lines += [line] if line.startswith("# ") else wrapped or [""]
    return lines


def pdf_file(pages: list[list[Text] | None], *, locked: bool = False, **metadata: str) -> bytes:
    """Texts are drawn in the order given. None is a damaged page, and `locked` asks for a password."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    kids = " ".join(f"{7 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        font.format("Helvetica"),
        font.format("Helvetica-Bold"),
        "<< " + " ".join(f"/{key} {_string(value)}" for key, value in metadata.items()) + " >>",
        f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>",
    ]
    for texts in pages:
        height = max([PAGE_HEIGHT, *(text.y + MARGIN for text in texts or [])])
        stream = "\n".join(_draw(text) for text in texts or [] if text.text)
        page = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 {height}] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F0 3 0 R /F1 4 0 R >> >> >>"
        )
        objects.append("null" if texts is None else page)
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"/Size {len(objects) + 1} /Root 1 0 R /Info 5 0 R" + (" /Encrypt 6 0 R" if locked else "")
    return f"{file}{table}trailer\n<< {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n".encode()


def _draw(text: Text) -> str:
    matrix = f"{'0 1 -1 0' if text.sideways else '1 0 0 1'} {text.x} {text.y}"
    return f"BT /F{int(text.bold)} {text.size} Tf {matrix} Tm {_string(text.text)} Tj ET"


def _string(text: str) -> str:
    return f"<{text.encode('cp1252', 'replace').hex()}>"
