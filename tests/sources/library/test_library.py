import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from research_fn.errors import BadInput, ResearchError
from research_fn.records.brief import Scope
from research_fn.records.paper import Paper
from research_fn.sources.library import files, indexing
from research_fn.sources.library.library import Library

RECORDS = [
    {
        "id": "2001.00001",
        "title": "Ocean tides",
        "abstract": "The moon pulls.",
        "categories": ["physics.ao-ph"],
    },
    {"id": "2106.00002", "title": "Moon rocks", "abstract": "Basalt, and tides.", "categories": ["cs.CL"]},
    {
        "id": "soup",
        "title": "Soup",
        "notes": "My grandmother's recipe.",
        "year": 2020,
        "citation_key": "soup",
    },
]
SCOPE = Scope(libraries=["a.jsonl"])
SEARCH_IN_A_PROCESS = """
import os, pathlib, signal, sys
from research_fn.records.brief import Scope
from research_fn.sources.library import indexing
from research_fn.sources.library.library import Library
if "die" in sys.argv:
    add = indexing._add
    def add_or_die(db, file, paper):
        db.execute("PRAGMA cache_size = 1")  # so that the half-done work reaches the file
        if paper.id == "last":
            os.kill(os.getpid(), signal.SIGKILL)
        add(db, file, paper)
    indexing._add = add_or_die
print(len(Library(pathlib.Path("home")).search("tides", Scope(libraries=["a.jsonl"]), 1000)))
"""


def write(name, records):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def many(count):
    return [{"id": f"n{number}", "title": f"Tides {number}"} for number in range(count)]


def ids(library, query, **scope):
    return [paper.id for paper in library.search(query, SCOPE.but(**scope), 10)]


@pytest.fixture
def library(tmp_path):
    write("a.jsonl", RECORDS)
    return Library(tmp_path / "home")


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were parsed."""
    names, read = [], indexing.read
    monkeypatch.setattr(indexing, "read", lambda path, *rest: names.append(path.name) or read(path, *rest))
    return names


def test_a_search_indexes_on_demand_and_puts_title_matches_first(library):
    assert ids(library, "tide") == ["2001.00001", "2106.00002"]
    assert ids(library, "moon") == ["2106.00002", "2001.00001"]
    assert ids(library, "recipes") == ["soup"]
    assert ids(library, "volcano") == []


def test_the_way_a_question_is_asked_does_not_match(library):
    write("a.jsonl", [*RECORDS, {"id": "meta", "title": "Papers that recommend papers"}])
    assert ids(library, "Can you recommend papers on basalt?") == ["2106.00002"]
    assert ids(library, "papers") == ["meta"]


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("検索拡張生成の研究", "拡張生成"),
        ("Причинный вывод", "ВЫВОД"),
        ("Schrödinger bridges", "schrodinger"),
        ("भाषा मॉडल", "भाषा"),
        ("한국어 모델", "모델"),
        ("نماذج اللغة", "اللغة"),
    ],
)
def test_any_script_is_searched(library, title, query):
    write("a.jsonl", [*RECORDS, {"id": "it", "title": title}])
    assert ids(library, query) == ["it"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.text() | st.lists(st.sampled_from([*'"*()^:-+ ', " NOT ", " NEAR", "title"])).map("".join))
def test_no_query_is_taken_for_search_syntax(library, noise):
    assert "2106.00002" in ids(library, f"basalt {noise}")


def test_filters_keep_to_categories_and_dates(library):
    everything = "tides soup"
    assert ids(library, everything, categories=["CS"]) == ["2106.00002"]
    assert ids(library, everything, categories=["cs.C", "physics.ao-ph"]) == ["2001.00001"]
    assert ids(library, everything, since=date(2021, 6, 30)) == ["2106.00002"]
    assert ids(library, everything, since=date(2020, 2, 1), until=date(2020, 3, 1)) == ["soup"]


def test_a_library_without_categories_or_dates_is_not_emptied_by_filters(library):
    write("a.jsonl", many(1))
    assert ids(library, "tides", categories=["cs"], since=date(2020, 1, 1)) == ["n0"]


def test_only_the_libraries_in_scope_are_searched(library):
    write("b.jsonl", many(1))
    library.index(["a.jsonl", "b.jsonl"])
    assert ids(library, "tides", libraries=["b.jsonl"]) == ["n0"]


def test_a_small_library_is_not_buried_under_a_large_one(library):
    write("a.jsonl", [{"id": f"n{n}", "title": "Soup", "abstract": "tides" * (n < 20)} for n in range(200)])
    write("b.jsonl", [{"id": "mine", "title": "Tides"}])
    assert ids(library, "tides", libraries=["a.jsonl", "b.jsonl"])[0] == "mine"


def test_a_paper_in_two_libraries_is_found_once_with_the_users_key(library):
    Path("b.bib").write_text("@misc{mine, title={Moon rocks}, eprint={2106.00002}, annote={Good.}}")
    (paper,) = library.search("rocks", Scope(libraries=["a.jsonl", "b.bib"]), 5)
    assert (paper.citation_key, paper.notes, paper.abstract) == ("mine", "Good.", "Basalt, and tides.")


def test_different_papers_with_one_key_stay_apart(library):
    Path("b.bib").write_text("@misc{soup, title={Cold soup}}")
    scope = Scope(libraries=["a.jsonl", "b.bib"])
    found = library.search("soup", scope, 5)
    assert {paper.title for paper in found} == {"Soup", "Cold soup"}
    assert [library.get(paper.id, scope) for paper in found] == found


def test_a_paper_is_got_by_any_spelling_of_its_id(library):
    assert library.get("https://arxiv.org/abs/2001.00001v3", SCOPE).title == "Ocean tides"
    assert library.get("2001.99999", SCOPE) is None


def test_papers_from_elsewhere_are_marked_as_held_or_new(library):
    papers = [Paper(id="10.1000/s", title="SOUP", year=2020), Paper(id="2301.00009", title="Ocean tides")]
    held, new = library.holding(papers, SCOPE)
    assert (held.id, held.in_library, held.citation_key) == ("10.1000/s", True, "soup")
    assert (held.notes, new.in_library) == ("My grandmother's recipe.", False)
    assert library.holding(papers, Scope()) == papers


def test_only_files_whose_content_changed_are_read_again(library, parsed):
    write("shelf/one.jsonl", RECORDS[:1])
    write("shelf/two.jsonl", RECORDS[1:2])
    library.index(["shelf"])
    os.utime("shelf/one.jsonl", (1, 1))
    write("shelf/two.jsonl", many(1))
    assert ids(library, "tides", libraries=["shelf"]) == ["n0", "2001.00001"]
    Path("shelf/one.jsonl").unlink()
    assert ids(library, "tides", libraries=["shelf"]) == ["n0"]
    assert parsed == ["one.jsonl", "two.jsonl", "two.jsonl"]


def test_an_unusable_file_in_a_folder_is_a_note_every_time(library):
    write("shelf/good.jsonl", RECORDS)
    Path("shelf/results.csv").write_text("x,y\n1,2\n")
    Path("shelf/._good.jsonl").write_bytes(b"\0")
    (note,) = library.index(["shelf"]).notes
    assert "results.csv" in note
    assert library.index(["shelf"]).notes == [note]


def test_a_missing_empty_or_oversized_library_is_refused(library, monkeypatch):
    Path("empty").mkdir()
    Path("empty.bib").touch()
    for path, cause in [
        ("gone", "does not exist"),
        ("empty", "holds no"),
        ("empty.bib", "no entries"),
        ("", "empty"),
    ]:
        with pytest.raises(BadInput, match=cause):
            library.index([path])
    monkeypatch.setattr(files, "MOST_FILES", 1)
    with pytest.raises(BadInput, match="over the limit"):
        library.index(["."])


def from_another_version(file):
    with closing(sqlite3.connect(file)) as db:
        db.executescript("DELETE FROM texts; PRAGMA user_version = 999")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b"damaged" * 1000),
        lambda file: os.truncate(file, 10_000),
        lambda file: file.write_bytes(file.read_bytes()[:12_288].ljust(file.stat().st_size, b"\xff")),
        from_another_version,
    ],
)
def test_a_lost_damaged_or_outdated_index_is_rebuilt(library, damage):
    library.index(["a.jsonl"])
    damage(next(Path("home").rglob("*.sqlite")))
    assert ids(library, "basalt") == ["2106.00002"]


def test_a_home_that_cannot_be_written_is_explained(library):
    Path("home").touch()
    with pytest.raises(ResearchError, match="RESEARCH_HOME"):
        library.index(["a.jsonl"])


def test_threads_that_start_together_index_once(library, parsed):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: ids(library, "basalt"), range(8))) == [["2106.00002"]] * 8
    assert parsed == ["a.jsonl"]


def test_after_a_kill_during_indexing_several_processes_get_the_whole_library():
    write("a.jsonl", [*many(300), {"id": "last", "title": "Last tides"}])
    command = [sys.executable, "-c", SEARCH_IN_A_PROCESS]
    assert subprocess.run([*command, "die"]).returncode == -signal.SIGKILL
    searches = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [search.communicate()[0] for search in searches] == ["301\n"] * 3


def test_a_pdf_is_searched_by_its_text_and_read_under_its_bibliography_id(library):
    typst = pytest.importorskip("typst")
    Path("shelf").mkdir()
    prose = "Synthetic harbours were measured at dawn, and their estuaries again at dusk. " * 12
    source = f"#text(20pt)[*A Synthetic Study of Spring Tides*]\n\n{prose}\n#pagebreak()\nA barnacle. {prose}"
    Path("shelf/scan.pdf").write_bytes(typst.compile(source.encode()))
    Path("shelf/own.bib").write_text("@misc{own, title={A synthetic study of spring tides}, doi={10.1000/t}}")
    scope = Scope(libraries=["shelf"])
    (paper,) = library.search("barnacles", scope, 5)
    assert (paper.id, paper.citation_key) == ("10.1000/t", "own")
    passage = next(p for p in library.full_text("own", scope).passages if "barnacle" in p.text)
    assert (passage.paper_id, passage.page) == ("10.1000/t", 2)
    assert library.full_text("soup", SCOPE) is None
