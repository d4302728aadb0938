"""A bibliography that research-fn exports can be given back to it as a library."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_fn.errors import BadInput
from research_fn.export.bibliography import bibtex, ris
from research_fn.records.paper import Paper
from research_fn.sources.library.reading import read

# No HTML entity: RIS cannot escape one, and databases export them so often that the reader decodes them.
PIECES = [
    *"abXY09 éøß検索Ж{}\\$%&#_^~<>@=,;:.\"'`-!?",
    "--",
    "''",
    " and ",
    "BERT",
    "<b>",
    "\\emph{",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=20).map(lambda p: " ".join("".join(p).split()))
names = st.from_regex(
    r"[A-ZÉØ][a-zéß]{3,6}( [A-Z]\.)?( van)? Author(-[A-Z][a-z]{2})?( Jr\.)?", fullmatch=True
)
papers = st.builds(
    Paper,
    id=st.from_regex(r"2[0-4]0[1-9]\.[0-9]{5}|10\.1000/[a-z][a-z0-9_()]{0,8}", fullmatch=True),
    title=texts.filter(bool),
    authors=st.lists(names, max_size=3),
    year=st.integers(1900, 2030),
    citation_key=st.from_regex(r"[A-Za-z][A-Za-z0-9_:.-]{0,10}", fullmatch=True),
    withdrawn=st.booleans(),
)


def essentials(paper):
    title = unicodedata.normalize("NFC", paper.title)
    return paper.id, title, paper.authors, paper.year, paper.citation_key, paper.withdrawn


@pytest.mark.parametrize(("name", "export"), [("a.bib", bibtex), ("a.ris", ris)])
@settings(max_examples=60)
@given(st.lists(papers, min_size=1, max_size=3, unique_by=lambda paper: paper.citation_key.lower()))
def test_exported_papers_are_read_back_unchanged(name, export, papers):
    notes = []
    again = list(read(Path(name), export(papers).encode(), notes))
    assert (list(map(essentials, again)), notes) == (list(map(essentials, papers)), [])


FRAGMENTS = [
    *'{}[]",;=#\\$\n',
    "@misc{k,",
    "title",
    '"title":',
    "TY  - ",
    "TI  - ",
    "ER  - ",
    "x",
    "\\frac",
    "\0",
]


@pytest.mark.parametrize("name", ["a.bib", "a.ris", "a.csv", "a.jsonl"])
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_gives_papers_or_a_refusal_that_names_the_file(name, text):
    try:
        found = list(read(Path(name), text.encode(), []))
    except BadInput as refusal:
        assert name in str(refusal)
    else:
        assert found
        assert all(paper.id and paper.title for paper in found)
