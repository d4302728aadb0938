import gzip
import json
from pathlib import Path

import pytest

from research_fn.errors import BadInput
from research_fn.sources.library import reading

TITLE, ABSTRACT = "Gödel’s Tides", "Tides rise by 5% & fall."
BIB = r"""@String{sea = "Journal of"}
@Article{tides2020,
  Title = {G{\"o}del’s {Tides}},
  author = {Author, Ren{\'e}e and B. Author and others},
  journal = sea # " Seas",
  year = 2020, month = mar,
  doi = {10.1000/TIDES\_1},
  abstract = {Tides rise by 5% \& fall.},
  annote = {Worth rereading.},
}
"""
RIS = f"""TY  - JOUR
ID  - tides2020
TI  - {TITLE}
AU  - Author, Renée
AU  - Author B.
T2  - Journal of Seas
PY  - 2020/03//
DO  - http://dx.doi.org/10.1000/tides_1
AB  - Tides rise by
5% & fall.
N1  - <p>Worth rereading.</p>
N1  - Last updated - 2020-05-03
ER  -
"""
CSV = f"""Key,Publication Year,Author,Title,Publication Title,DOI,Abstract Note,Date,Extra,Notes
AB12,2020,"Author, Renée; Author, B.",{TITLE},Journal of Seas,10.1000/tides_1,{ABSTRACT},2020-03,\
Citation Key: tides2020,<p>Worth rereading.</p>
"""
RECORD = {
    "doi": "10.1000/tides_1", "title": TITLE, "authors": ["Renée Author", "B. Author"], "month": "2020-03",
    "venue": "Journal of Seas", "abstract": ABSTRACT, "notes": "Worth rereading.",
    "citation_key": "tides2020",
}  # fmt: skip
SAMPLES = {"a.bib": BIB, "a.ris": RIS, "a.csv": CSV, "a.jsonl": json.dumps(RECORD, ensure_ascii=False) + "\n"}
SAVED = {
    "plain": lambda text: text.encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}


def read(name, content):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    notes = []
    return list(reading.read(path, reading.load(path), notes)), notes


def bib(fields):
    (paper,), _ = read("a.bib", f"@misc{{key, {fields}}}")
    return paper


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_paper_however_it_was_saved(name, saved):
    (paper,), _ = read(name, SAVED[saved](SAMPLES[name]))
    assert (paper.id, paper.title, paper.citation_key) == ("10.1000/tides_1", TITLE, "tides2020")
    assert (paper.authors, paper.venue) == (["Renée Author", "B. Author"], "Journal of Seas")
    assert (paper.abstract, paper.notes) == (ABSTRACT, "Worth rereading.")
    assert (paper.year, paper.published) == (2020, "2020-03")


@pytest.mark.parametrize("name", SAMPLES)
def test_the_format_is_known_from_an_upper_case_extension_or_from_the_content(name):
    expected = read(name, SAMPLES[name])
    assert read(name.upper(), SAMPLES[name]) == read("export.txt", SAMPLES[name]) == expected


def test_a_guessed_encoding_is_mentioned():
    assert read("a.ris", RIS.encode("cp1252"))[1] == [
        "a.ris, line 3, is not UTF-8 and was read as Windows-1252."
    ]


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_spreadsheet_may_have_another_delimiter_a_caption_and_empty_rows(delimiter):
    rows = ["My papers,,", ",,", " TITLE ,year,AUTHORS", "Tides,2020.0,Ann Author", ",,"]
    (paper,), notes = read("a.csv", "\n".join(rows).replace(",", delimiter))
    assert (paper.title, paper.year, paper.authors, notes) == ("Tides", 2020, ["Ann Author"], [])


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_json_may_be_an_array(indent):
    records = [{"title": "One", "authors": [{"name": "Ann Author"}]}, {"title": "Two"}]
    papers, notes = read("a.json", json.dumps(records, indent=indent))
    assert ([paper.title for paper in papers], papers[0].authors, notes) == (
        ["One", "Two"],
        ["Ann Author"],
        [],
    )


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.bib", "@misc{a, title={One}}\n@misc{b, title={Bad,\n@misc{c, title={Two}}", 2, "brace"),
        (
            "a.bib",
            "@misc{a, title={One}}\n@misc{b, title={Bad} year={2020}}\n@misc{c, title={Two}}",
            2,
            "comma",
        ),
        ("a.bib", "@misc{a, title={One}}\n\n@misc{b, year=2020}\n@misc{c, title={Two}}", 3, "no title"),
        ("a.ris", "TY  - GEN\nTI  - One\nTY  - GEN\nTI  - Two\nER  -\nTY  - GEN\nTI  - Cu", 6, "cut short"),
        ("a.csv", 'Title,Year\n"One",2020\n"Bad,2020\n"Two",2020\n', 3, "quote"),
        ("a.csv", "Title,Year\nOne,2020\nBad, too,2020\nTwo,2020\n", 3, "3 cells under 2"),
        ("a.jsonl", '{"title": "One"}\n{"title": "Bad\n{"title": "Two"}\n', 2, "not valid JSON"),
        ("a.jsonl", '{"title": "One"}\n7\n{"title": "Two"}\n', 2, "not a JSON object"),
        ("a.jsonl", '{"title": "One"}\n{"title": null}\n{"title": "Two"}\n', 2, "no title"),
    ],
)
def test_a_broken_entry_is_skipped_with_its_file_line_and_cause(name, text, line, cause):
    papers, (note,) = read(name, text)
    assert [paper.title for paper in papers] == ["One", "Two"]
    assert f"{name}, line {line}:" in note
    assert cause in note


def test_many_broken_entries_are_counted():
    _, notes = read("a.jsonl", '{"title": "One"}\n' + "{}\n" * 25)
    assert (len(notes), notes[-1]) == (11, "Skipped 15 more entries in a.jsonl.")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bib", "", "no entries"),
        ("a.csv", "x,y\n1,2\n", "Title column"),
        ("a.jsonl", "{" * 100_000, "line 1"),
        ("a.jsonl.gz", gzip.compress(b"{}" * 500)[:-10], "incomplete gzip"),
        ("a.xlsx", b"PK\x03\x04\x00\x00", "not a text file"),
        ("a.txt", "Some prose.", "no format"),
        ("a.pdf", "Some prose.", "PDF"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_without_papers_is_refused_by_name(name, content, cause):
    with pytest.raises(BadInput, match=rf"{name}.*{cause}"):
        read(name, content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_over_the_size_limit_is_refused_packed_or_not(monkeypatch, pack):
    monkeypatch.setattr(reading, "LARGEST_BIBLIOGRAPHY", 2**20)
    with pytest.raises(BadInput, match="limit of 1 MB"):
        read("a.jsonl", pack(b" " * (2**20 + 1)))


@pytest.mark.parametrize(
    "field",
    [
        "eprint={2004.04900v2}",
        "journal={arXiv preprint arXiv:2004.04900}",
        "journal={CoRR}, volume={abs/2004.04900}",
        r"note={\url{https://arxiv.org/abs/2004.04900}}",
        "doi={10.48550/ARXIV.2004.04900}",
    ],
)
def test_an_arxiv_id_is_found_wherever_bibliographies_put_it(field):
    paper = bib(f"title={{T}}, {field}")
    assert (paper.id, paper.published, paper.notes) == ("2004.04900", "2020-04", "")


def test_an_id_that_a_note_mentions_is_not_taken_for_the_entrys():
    assert bib("title={T}, note={Compare with arXiv:2004.04900.}").id == "key"


def test_an_id_written_as_a_json_number_keeps_its_zeros():
    assert read("a.jsonl", '{"id": 2004.04900, "title": "T"}')[0][0].id == "2004.04900"


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"Erd\H{o}s, {\L}ukasz, Mart{\'\i}n, Fran\c cois", "Erdős, Łukasz, Martín, François"),
        (r"$O(n^{2})$ \emph{time} for {\em all}", "$O(n^{2})$ time for all"),
        (r"Under $5 with \texttt{grep} in \LaTeX", "Under $5 with grep in LaTeX"),
        (
            r"\href{https://example.org}{A link} and \url{https://example.org/~a}",
            "A link and https://example.org/~a",
        ),
        (r"\method{Name}: \textsc{Caps}", "Name: Caps"),
    ],
)
def test_latex_becomes_plain_text(latex, text):
    assert bib(f"title={{{latex}}}").title == text


def test_organisations_particles_and_suffixes_keep_their_names():
    paper = bib("title={T}, author={{Tide and Sea, Inc.} AND van Author, Jr., Ann}")
    assert paper.authors == ["Tide and Sea, Inc.", "Ann van Author Jr."]


def test_repeated_keys_repeated_fields_comments_and_crossrefs_lose_nothing():
    text = """@book{whole, title={Book}, year={2012}}
        @incollection{part, title={One}, title={Again},
        % year = {1999},
        crossref={Whole}}
        % @misc{gone, title={Commented out}}
        @misc{part, title={Two}}"""
    papers, notes = read("a.bib", text)
    assert ([paper.title for paper in papers], notes) == (["Book", "One", "Two"], [])
    assert (papers[1].year, papers[1].venue) == (2012, "Book")


@pytest.mark.parametrize(
    ("date", "published"),
    [
        ("2024-2-1", "2024-02-01"),
        ("01/02/2024", "2024"),
        ("1 Feb 2024", "2024-02-01"),
        ("2/13/2024", "2024-02-13"),
        ("01.02.2024", "2024-02-01"),
        ("45323", "2024-02-01"),
    ],
)
def test_a_date_is_kept_as_far_as_it_is_certain(date, published):
    assert bib(f"title={{T}}, date={{{date}}}").published == published


def test_a_withdrawn_paper_is_flagged():
    record = {"title": "T", "comment": "This paper has been withdrawn by the author"}
    assert read("a.jsonl", json.dumps(record))[0][0].withdrawn


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("better_biblatex_arxiv.bib", 3),
        ("better_bibtex_arxiv.bib", 3),
        ("embase.ris", 6),
        ("jabref_groups.bib", 20),
        ("paper_2412.19437.bib", 189),
        ("proquest.ris", 6),
        ("zotero_export.csv", 106),
        ("zotero_pubmed.ris", 6),
    ],
)
def test_real_exports_load_whole(shared_data, name, count):
    papers, notes = read(name, (shared_data / "bibliographies" / name).read_bytes())
    assert (len(papers), notes) == (count, [])


def test_the_example_reading_list_has_ids_and_notes_and_no_abstracts():
    papers, notes = read("a.bib", (Path(__file__).parents[3] / "examples" / "reading-list.bib").read_bytes())
    assert (len({paper.id for paper in papers}), notes) == (39, [])
    assert all(paper.arxiv_id and paper.authors and paper.notes and not paper.abstract for paper in papers)
