import io
import zipfile

import docx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_fn.export import render
from research_fn.records.claim import Claim
from tests.export.samples import FINDING, NOTE, WIDGETS, memo, report, with_markup_everywhere, written

WIDE = (
    "## Comparison\n\n" + "|Heading" * 9 + "|\n" + "|---" * 9 + "|\n" + "|Several words in a cell" * 9 + "|"
)
FORMULAS = (
    r"$\hat{y}_i^2 \sqrt[3]{x} \binom{n}{k} \sum_{i=1}^n \underset{a}{\max} \log\left(\frac{a}{b}\right)$"
    "\n\n"
    r"$$\begin{pmatrix}a&b\\c\end{pmatrix} \begin{cases}1&\text{if } x\\[2pt]0\end{cases} \mathrm{d}\quad{}$$"
)
both = pytest.mark.parametrize("format", ["pdf", "docx"])


def word(run):
    return docx.Document(io.BytesIO(render(run, "docx")))


def text_of(run, format):
    if format == "pdf":
        parts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(render(run, "pdf"))]
    else:
        parts = ["".join(p.xpath(".//w:t/text() | .//m:t/text()")) for p in word(run).element.xpath("//w:p")]
    return " ".join(" ".join(parts).split())


@both
def test_the_appendix_has_every_quote_with_its_place_and_verdict(format):
    body, appendix = text_of(report(), format).split("Evidence")
    assert "need 90% more memory [1, 2]" in body
    for words in "Claim 1 quoted", FINDING.text, "4 Results, page 7", "Claim 2 unsupported", "withdrawn":
        assert words in appendix
    assert f"words: {NOTE.text}" in appendix


@both
def test_a_memo_keeps_its_script_and_verdicts(format):
    text = text_of(memo(), format)
    for words in "scores[1] = '$x$'", "Claim 1 failed", "Measured 3%.", "Claim 2 not tested":
        assert words in text


@both
def test_markup_stays_text_and_makes_no_link(format):
    run = with_markup_everywhere()
    assert text_of(run, format).count('#panic("typst")') >= 5
    exported = render(run, format)
    if format == "pdf":
        assert b"/URI" not in exported and b"/URI" in render(report(), "pdf")
    else:
        assert b"External" not in zipfile.ZipFile(io.BytesIO(exported)).read("word/_rels/document.xml.rels")


@both
def test_formulas_are_typeset_and_a_bad_one_is_shown_as_written(format):
    text = text_of(written(FORMULAS + "\n\n$\\frac{a$ Привет, ελληνικά"), format)
    assert "∑" in text
    assert text.count("\\") == 1
    assert "\\frac{a Привет, ελληνικά" in text


def test_a_wide_table_turns_the_pdf_page():
    pages = pypdfium2.PdfDocument(render(written(f"Before\n\n{WIDE}\n\nAfter"), "pdf"))
    assert [page.get_width() > page.get_height() for page in pages] == [False, True, False]
    assert pages[1].get_textpage().get_text_range().startswith("Comparison")


def test_a_wide_table_turns_the_word_page():
    document = word(written(f"Before\n\n{WIDE}\n\nAfter"))
    assert [section.page_width > section.page_height for section in document.sections] == [False, True, False]
    assert document.tables[0].cell(1, 8).text == "Several words in a cell"


def test_each_numbered_list_in_word_counts_for_itself():
    numberings = word(written("1. a\n2. b\n\nText\n\n1. c")).element.xpath("//w:numId/@w:val")
    assert numberings[0] == numberings[1] != numberings[2]


def test_a_citation_in_word_leads_to_its_evidence():
    body = word(report()).element
    assert body.xpath("//w:hyperlink/@w:anchor") == body.xpath("//w:bookmarkStart/@w:name") != []


FRAGMENTS = [
    "\n", "\n\n", "- ", "0. ", "> " * 9, "#", "# ", "**", "`", "```", "$", "$$", "[1]", "[?]", " a ", "\\",
    "---", "\n\n|a|\n|-|\n", "|", "[a](https://example.org)", "$\\left.\\right)$", "$\\text{}^{}$",
    "$\\hat{}$", "检索",
    "$\\begin{matrix}\\end{matrix}$", "$x\u0301 🙂$",
]  # fmt: skip


@both
@settings(max_examples=15)
@given(parts=st.lists(st.sampled_from(FRAGMENTS), min_size=10, max_size=60), start=st.integers(0, 40))
def test_any_markdown_and_any_span_give_a_document(format, parts, start):
    claim = Claim(text="The last words", verdict="unsupported", span=(start, start + 15))
    text = text_of(written("".join(parts), claims=[claim], references=[WIDGETS]), format)
    assert "The last words" in text
    assert "\u2e00" not in text


@both
def test_a_claim_that_is_its_own_quote_is_printed_once_in_the_appendix(format):
    assert text_of(report(), format).split("Evidence")[1].count(f"quoted “{FINDING.text}”") == 1


def test_a_formula_in_a_sections_name_is_typeset():
    claim = report().claims[0]
    claim = claim.but(evidence=[claim.evidence[0].but(section=r"Measuring $\chi$")])
    assert "Measuring χ" in text_of(written("Text.", claims=[claim]), "docx")


def test_a_reproduction_is_named_by_its_heading_and_not_by_an_id():
    run = memo().but(topic="2401.00001")
    assert word(run).core_properties.title == "Memo"
    assert pypdfium2.PdfDocument(render(run, "pdf")).get_metadata_value("Title") == "Memo"
    assert b"<title>Memo</title>" in render(run, "html")


def test_word_keeps_a_quote_on_the_page_of_its_source():
    quotes = [p for p in word(report()).paragraphs if p.style.name == "Quote"]
    assert {p.paragraph_format.keep_with_next for p in quotes} == {True}
