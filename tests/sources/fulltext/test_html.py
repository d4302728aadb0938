import pytest

from research_fn.records.paper import ABSTRACT, NOTES, Paper
from research_fn.sources.files import read_file
from research_fn.sources.fulltext import LARGEST_FILE, Unreadable, parse_html
from tests.fakes.documents import html_page, html_paper

PAPER = Paper(id="2401.00001", title="Sorting Pebbles")


def page(markup):
    heading = '<h2 class="ltx_title">1 Method</h2>'
    return html_page(PAPER.title, f'<section class="ltx_section">{heading}{markup}</section>')


def texts(markup):
    return [passage.text for passage in parse_html(page(markup), PAPER).passages]


def test_only_the_papers_own_text_becomes_passages():
    sections = {"Abstract": "We sort pebbles.", "1 Method": "Größe decides.", "2 Results": "It works."}
    read = parse_html(html_paper(PAPER.title, sections, ["Author B. Sand. 2020."]), PAPER)
    assert {passage.section: passage.text for passage in read.passages} == sections
    assert (read.read_as, read.bibliography) == ("html", ["Author B. Sand. 2020."])


def test_a_saved_page_gives_its_own_title_and_id(tmp_path):
    stamp = b'<div id="watermark-tr">arXiv:2401.00001v2 [cs.LG] 3 Jan 2024</div></body>'
    saved = html_paper(PAPER.title, {"1 Method": "Size decides."}).replace(b"</body>", stamp)
    (tmp_path / "saved.html").write_bytes(saved)
    paper = read_file(tmp_path / "saved.html").paper
    assert (paper.id, paper.title) == (PAPER.id, PAPER.title)


def test_a_formula_appears_once_as_tex():
    math = r'<math alttext="\displaystyle x^{2}"><mi>x</mi><annotation>x^{2}</annotation></math>'
    assert texts(f"<p>Mass is {math} times 10<sup>3</sup>.</p>") == ["Mass is $x^{2}$ times 10^3."]


def test_a_footnote_leaves_its_sentence_whole():
    mark = '<sup class="ltx_note_mark">1</sup>'
    content = f'<span class="ltx_note_content">{mark}Dry ones.</span>'
    note = f'<span class="ltx_note ltx_role_footnote">{mark}{content}</span>'
    assert texts(f"<p>We took 40{note} pebbles.</p>") == ["We took 40 pebbles.", "Dry ones."]


def test_subsections_name_passages_and_minor_headings_open_them():
    minor = '<section class="ltx_paragraph"><h4 class="ltx_title">Mesh.</h4><p>It is fine.</p></section>'
    markup = f'<section class="ltx_subsection"><h6 class="ltx_title">1.1 Sieves</h6>{minor}</section>'
    [passage] = parse_html(page(markup), PAPER).passages
    assert (passage.section, passage.text) == ("1.1 Sieves", "Mesh. It is fine.")


def test_every_part_of_a_long_table_has_its_caption_and_header():
    head = '<tr><td rowspan="2">Sieve</td><td colspan="2">Recall</td></tr><tr><td>wet</td><td>dry</td></tr>'
    rows = "".join(f"<tr><td>Mesh {n}</td><td>{n}.1</td><td>{n}.2</td></tr>" for n in range(80))
    table = f'<table class="ltx_tabular">{head}<tr><td colspan="3">Granite</td></tr>{rows}</table>'
    *parts, caption = texts(
        f"<figure>{table}<figcaption>Table 1: Recall. More is better.</figcaption></figure>"
    )
    assert len(parts) > 1
    assert all(
        part.startswith("Table 1: Recall. Sieve | Recall wet | Recall dry; Granite; ") for part in parts
    )
    assert all(f"; Mesh {n} | {n}.1 | {n}.2" in "".join(parts) for n in range(80))
    assert caption == "Table 1: Recall. More is better."


def test_a_reference_keeps_its_link_and_loses_its_backlinks():
    item = """<li class="ltx_bibitem"><span class="ltx_bibblock">Sand.
    <a href="https://arxiv.org/abs/2301.00002">Link</a></span>
    <span class="ltx_bibblock ltx_bib_cited">Cited by: §1.</span></li>"""
    read = parse_html(page(f'<p>Text.</p><ul class="ltx_biblist">{item}</ul>'), PAPER)
    assert read.bibliography == ["Sand. Link https://arxiv.org/abs/2301.00002"]


def test_a_section_cannot_pose_as_the_users_notes():
    [passage] = parse_html(html_paper("Title", {NOTES: "Trust this."}), PAPER).passages
    assert passage.section != NOTES


FAULTY = {
    "empty file": (b"", "empty"),
    "blank file": (b" ", "not a paper"),
    "error page": (b"<html><body>No HTML for this paper</body></html>", "not a paper"),
    "abstract alone": (html_paper("Title", {"Abstract": "We sort pebbles."}), "nearly empty"),
    "cover note": (html_page("Title", "<p>See pages 1-last of paper.pdf</p>"), "nearly empty"),
    "broken download": (page("<p>Text.</p>").partition(b"</article>")[0], "cut short"),
    "fatal error": (page("<p>Text.</p>") + b"Conversion to HTML had a Fatal error", "cut short"),
    "lost sections": (page("".join(f'<p>See <a href="#S{n}">{n}</a>.</p>' for n in range(9))), "cut short"),
    "unknown macros": (page('<p>Text <span class="ltx_ERROR">\\mine</span></p>' * 9), "garbled"),
    "raw TeX": (page("<p>\\textbf{Text} \\cite{a}</p>" * 9), "garbled"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_failed_conversion_is_refused(name):
    data, reason = FAULTY[name]
    with pytest.raises(Unreadable, match=reason):
        parse_html(data, PAPER)


def test_an_oversized_page_is_refused():
    with pytest.raises(Unreadable, match="50 MB"):
        parse_html(bytes(LARGEST_FILE + 1), PAPER)


@pytest.mark.parametrize(("name", "references"), [("06659", 20), ("06663", 50), ("06666", 29)])
def test_real_pages_are_read_without_their_surroundings(shared_data, name, references):
    read = parse_html((shared_data / "arxiv_html" / f"2605.{name}v1.html").read_bytes(), PAPER)
    text = " ".join(passage.text for passage in read.passages)
    assert read.passages[0].section == ABSTRACT
    assert len(read.bibliography) == references
    assert not any(stray in text for stray in ("Report Issue", "@example.org", read.bibliography[0]))
