import re
from pathlib import Path

import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st

from research_fn.export import render
from research_fn.records.paper import Paper
from research_fn.sources.library.reading import load, read
from tests.export.samples import GADGETS, WIDGETS, with_markup_everywhere, written


def exported(papers, format):
    return render(written("", references=papers), format).decode()


def read_back(papers, format):
    notes = []
    found = list(read(Path(f"references.{format}"), exported(papers, format).encode(), notes))
    assert not notes
    return found


def keys(papers):
    return re.findall(r"(?m)^@\w+\{(.*),$", exported(papers, "bib"))


def facts(paper):
    return paper.title, paper.authors, paper.year, paper.arxiv_id, paper.doi


def test_bibtex_has_the_authors_year_and_identifier():
    assert exported([WIDGETS], "bib") == (
        "@misc{a2024sparse,\n"
        "  title = {Sparse Widgets for {BERT}},\n"
        "  author = {A, Author and B, Author},\n"
        "  year = {2024},\n"
        "  eprint = {2401.00001},\n"
        "  archivePrefix = {arXiv},\n"
        "  url = {https://arxiv.org/abs/2401.00001},\n"
        "}\n"
    )


@pytest.mark.parametrize(
    ("venue", "kind"),
    [("Proceedings of EMNLP", "inproceedings"), ("Proceedings of the Royal Society A", "article")],
)
def test_a_conference_is_told_from_a_journal(venue, kind):
    assert exported([WIDGETS.but(venue=venue)], "bib").startswith(f"@{kind}{{")


def test_another_reader_understands_the_ris():
    [entry] = rispy.loads(exported([GADGETS], "ris").replace("\r\n", "\n"))
    expected = {"authors": ["C, Author"], "year": "2021", "doi": "10.1234/gadgets", "notes": ["Withdrawn"]}
    assert expected.items() <= entry.items()


def test_the_users_keys_are_kept_and_every_key_is_unique():
    own = [None, "A2024sparse", None, "a2024sparse-2", "Müller:x_1", "Müller:x_1"]
    assert keys([WIDGETS.but(citation_key=key) for key in own]) == [
        "a2024sparse-3", "A2024sparse", "a2024sparse-4", "a2024sparse-2", "Müller:x_1", "Müller:x_1-2",
    ]  # fmt: skip


def test_a_paper_with_no_latin_letter_and_no_year_still_has_a_key():
    assert keys([Paper(id="a", title="检索"), Paper(id="b", title="")]) == ["paper", "paper-2"]


def test_no_field_can_run_a_latex_command_or_end_the_entry():
    [paper] = with_markup_everywhere().references
    text = exported([paper.but(citation_key="a}\\input{b", url="https://example.org/}\\input{^^5c")], "bib")
    assert "\\input" not in text and "^^" not in text
    assert text.count("{") == text.count("}")


def test_a_line_break_in_a_title_cannot_start_another_ris_record():
    [paper] = read_back([GADGETS.but(title="One\nER  - \nTY  - JOUR\nTI  - Two")], "ris")
    assert paper.title.endswith("Two")


WORDS = st.sampled_from(
    'Widgets BERT mRNA of 50% R&D #1 $5 $x^2$ a_b {set} } { ~ ^ \\emph a<b c>d naïve Łódź 检索 @misc = , " '  # noqa: SIM905
    "-- --- ``so'' !` and".split()
)
NAMES = st.sampled_from(
    ["Author A", "Ä. B. Øuthor", "Author van der C", "Author D Jr.", "Author O'E-F", "作者", "Widget Team",
     "Widgets and Gadgets Group", "Widgets, Inc."]
)  # fmt: skip
PAPERS = st.builds(
    Paper,
    id=st.just("local"),
    title=st.lists(WORDS, max_size=8).map(lambda words: " ".join(["On", *words, "things"])),
    authors=st.lists(NAMES, max_size=4, unique=True),
    year=st.none() | st.integers(1900, 2026),
    doi=st.none() | st.just("10.1234/a_b(1)-2"),
    venue=st.sampled_from([None, "Journal of R&D", "Workshop on Widgets"]),
    citation_key=st.from_regex(r"[A-Za-z][A-Za-z0-9:_-]{0,8}", fullmatch=True),
)


@pytest.mark.parametrize("format", ["bib", "ris"])
@settings(max_examples=60)
@given(papers=st.lists(PAPERS, min_size=1, max_size=3, unique_by=lambda paper: paper.citation_key.lower()))
def test_a_library_reads_back_what_was_exported(format, papers):
    papers = [*papers, WIDGETS.but(citation_key="widgets.2024")]
    found = read_back(papers, format)
    assert list(map(facts, found)) == list(map(facts, papers))
    assert [(p.citation_key, p.venue) for p in found] == [(p.citation_key, p.venue) for p in papers]


@pytest.mark.parametrize("format", ["bib", "ris"])
@pytest.mark.parametrize(
    "name", ["paper_2412.19437.bib", "jabref_groups.bib", "zotero_export.csv", "embase.ris"]
)
def test_real_bibliographies_survive_the_round_trip(shared_data, name, format):
    path = shared_data / "bibliographies" / name
    papers = list(read(path, load(path), []))
    assert list(map(facts, read_back(papers, format))) == list(map(facts, papers))


def test_a_shortened_list_of_authors_does_not_become_a_sole_author():
    papers = list(read(Path("a.bib"), b"@misc{a, title={Tides}, author={Ann Author and others}}", []))
    assert "author = {Author, Ann and others}" in exported(papers, "bib")
