from concurrent.futures import ThreadPoolExecutor

import pytest

from research_fn.records.paper import Paper
from research_fn.sources.fulltext import LARGEST_FILE, MOST_PAGES, Unreadable, parse_pdf
from tests.fakes.documents import Text, pdf_file, pdf_paper

PAPER = Paper(id="2401.00001", title="Sorting Pebbles")
PROSE = " ".join(f"Trial {number} lowered the error by a little more." for number in range(40))
TITLE = Text("Sorting Pebbles by Size", 60, 740, 18)


def column(*lines, x=60, top=700, size=10):
    return [Text(line, x, top - 1.2 * size * row, size) for row, line in enumerate(lines)]


def texts(*pages):
    return [passage.text for passage in parse_pdf(pdf_file(list(pages)), PAPER).passages]


@pytest.mark.parametrize("columns", [1, 2])
def test_text_comes_back_verbatim_and_in_order(columns):
    read = parse_pdf(pdf_paper(PAPER.title, [PROSE], columns), PAPER)
    assert " ".join(passage.text for passage in read.passages) == PROSE
    assert (read.paper, read.read_as, read.problems) == (PAPER, "pdf", [])


@pytest.mark.parametrize("drawn", ["row by row", "right column first"])
def test_columns_are_read_in_order_however_they_were_drawn(drawn):
    left = column(*(f"The left column goes on with its line number {n}." for n in range(6)))
    right = column(*(f"The right column goes on with its line number {n}." for n in range(6)), x=320)
    rows = [text for row in zip(left, right, strict=True) for text in row]
    assert texts(rows if drawn == "row by row" else right + left) == [" ".join(t.text for t in left + right)]


def test_passages_know_their_section_and_page_and_appendices_outlive_the_references():
    pages = [
        "# Abstract\nWe sort pebbles.\n\n# 1 Method\nSieves help.",
        "They wear out.\n\n# References\n[1] Author B. Sand.\nJournal, 2020.\n[2] Author C. Silt. 2021.",
        "# A Proofs\nAll is trivial.",
    ]
    read = parse_pdf(pdf_paper(PAPER.title, pages), PAPER)
    assert [(passage.section, passage.page, passage.text) for passage in read.passages] == [
        ("Abstract", 1, "We sort pebbles."),
        ("1 Method", 1, "Sieves help."),
        ("1 Method", 2, "They wear out."),
        ("A Proofs", 3, "All is trivial."),
    ]
    assert read.bibliography == ["[1] Author B. Sand. Journal, 2020.", "[2] Author C. Silt. 2021."]


def test_an_appendix_with_a_modest_heading_is_not_taken_for_references():
    page = [
        *column("We sort pebbles.", "", "References", "[1] Author B. Sand. 2020."),
        Text("Further trials", 60, 630, bold=True),
        *column("We sorted more in 2021.", top=610),
    ]
    assert "We sorted more in 2021." in texts(page)[-1]


def test_broken_words_are_rejoined_and_true_hyphens_kept():
    lines = ["In open-domain re-", "trieval and open-", "domain search, GPT-", "4 beats single-", "and self-"]
    assert texts(column(*lines, "trained models.")) == [
        "In open-domain retrieval and open-domain search, GPT-4 beats single- and self-trained models."
    ]


def test_an_exponent_does_not_fuse_with_its_number():
    line = [Text("We sorted 10", 60, 700), Text("5", 119, 704, 7), Text("pebbles.", 126, 700)]
    assert texts(line) == ["We sorted 10^5 pebbles."]


def test_running_heads_and_page_numbers_are_dropped():
    bodies = ["Granite is hard.", "Chalk is soft.", "Slate splits."]
    pages = [
        [Text(f"Journal of Pebbles 12, page {n}", 60, 760, 9), *column(body), Text(str(n), 300, 30)]
        for n, body in enumerate(bodies, 101)
    ]
    assert texts(*pages) == bodies


def test_a_sentence_is_mended_around_a_footnote_and_a_figure():
    page = [
        *column("Pebbles that were left in the river for a", "year or more came out", top=120),
        *column("1 We did not count them.", top=70, size=8),
        *column("10 20 30", "Days", x=320, top=760, size=6),
        *column("Figure 1: Wear by day.", x=320, top=730),
        *column("rounder than the rest.", x=320),
    ]
    assert texts(page) == [
        "Pebbles that were left in the river for a year or more came out rounder than the rest.",
        "1 We did not count them.",
        "Figure 1: Wear by day.",
    ]


@pytest.mark.parametrize("bad", [None, []], ids=["damaged", "scanned"])
def test_an_unreadable_page_is_named_and_the_others_keep_their_numbers(bad):
    read = parse_pdf(pdf_file([column("Granite is hard."), bad, column("Chalk is soft.")]), PAPER)
    assert [passage.page for passage in read.passages] == [1, 3]
    assert "page 2 " in read.problems[0]


REFUSED = {
    "empty": lambda: b"",
    "not a PDF": lambda: b"<html>Too many requests</html>",
    "damaged": lambda: pdf_paper("Title", [PROSE])[:60],
    "encrypted": lambda: pdf_file([column("Secret.")], locked=True),
    "OCR": lambda: pdf_file([[], []]),
    "limit is 500": lambda: pdf_file([[]] * (MOST_PAGES + 1)),
    "50 MB": lambda: b"%PDF-" + bytes(LARGEST_FILE),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unusable_file_is_refused_with_the_reason(reason):
    with pytest.raises(Unreadable, match=reason):
        parse_pdf(REFUSED[reason](), PAPER)


def test_a_title_is_found_even_above_very_little_text():
    assert parse_pdf(pdf_paper(TITLE.text, ["Yes."]), None, "file").paper.title == TITLE.text


def test_threads_can_read_at_once():
    data = pdf_paper(PAPER.title, [PROSE], columns=2)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(parse_pdf, [data] * 16, [PAPER] * 16)) == [parse_pdf(data, PAPER)] * 16


def test_the_record_comes_from_the_stamp_the_largest_type_and_the_abstract():
    stamp = Text("arXiv:2401.00001v2 [cs.IR] 3 Feb 2025", 30, 300, 20, sideways=True)
    page = [TITLE, *column("Author A", "", "Abstract—We sort pebbles."), stamp]
    read = parse_pdf(pdf_file([page]), None, "file")
    assert (read.paper.id, read.paper.title, read.paper.year) == ("2401.00001", TITLE.text, 2024)
    assert [read.paper.abstract] == [passage.text for passage in read.passages] == ["We sort pebbles."]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("DOI: 10.1234/pebbles.5", "10.1234/pebbles.5"),
        ("The data are at doi:10.1234/sand.6 for all to see.", "file"),
        ("We build on arXiv:2301.00002v1 here.", "file"),
    ],
)
def test_a_paper_takes_its_own_identifier_and_not_one_that_it_cites(line, expected):
    assert (
        parse_pdf(pdf_file([[TITLE, *column("We sort pebbles.", line)]]), None, "file").paper.id == expected
    )


@pytest.mark.parametrize(
    ("stated", "authors"), [("Author A; Author B", ["Author A", "Author B"]), ("Lab PC", [])]
)
def test_metadata_counts_only_when_the_page_bears_it_out(stated, authors):
    page = [TITLE, *column("Author A and Author B", "", "We sort pebbles.")]
    paper = parse_pdf(
        pdf_file([page], Author=stated, Title="Microsoft Word - draft.docx"), None, "file"
    ).paper
    assert (paper.title, paper.authors) == (TITLE.text, authors)


@pytest.mark.parametrize(
    ("name", "title", "last_page", "references"),
    [
        ("1406.2661v1", "Generative", 8, 31),
        ("2004.04906v3", "Dense", 13, 48),
        ("2501.10120v1", "PaSa", 15, 37),
    ],
)
def test_real_papers_are_recognised_and_read_to_the_end(shared_data, name, title, last_page, references):
    read = parse_pdf((shared_data / "arxiv_pdf" / f"{name}.pdf").read_bytes(), None)
    assert (read.paper.id, read.problems) == (name[:-2], [])
    assert read.paper.title.startswith(title) and read.paper.abstract == read.passages[0].text
    assert (read.passages[-1].page, len(read.bibliography)) == (last_page, references)
    assert not any(name in passage.text or "ﬁ" in passage.text for passage in read.passages)
