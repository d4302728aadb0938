import json
from pathlib import Path

import pytest

from research_fn.cli import app
from research_fn.quick_search import answered
from tests.fakes.documents import pdf_paper
from tests.fakes.papers import PAPERS

LIBRARIES = ["--offline", "--library", "a.jsonl", "--library=own"]


@pytest.fixture(autouse=True)
def indexed(capsys):
    Path("a.jsonl").write_text("".join(f"{paper.model_dump_json()}\n" for paper in PAPERS) + "{broken\n")
    Path("own").mkdir()
    Path("own/b.bib").write_text(r"@misc{k, title={Withdrawn: G\"odel graphs}, annote={Neural.}}")
    Path("own/c.pdf").write_bytes(pdf_paper("Graph Colouring by Hand", ["We colour graphs. " * 30]))
    assert not answered(["search", "graph", *LIBRARIES])
    in_full(["search", "graph", *LIBRARIES])
    capsys.readouterr()


def in_full(words):
    app(words, standalone_mode=False)


@pytest.mark.parametrize(
    "words",
    [
        ["graph"],
        ["  Gödel's graph  networks?", "--json"],
        ["--limit", "25", "neural accuracy", "--json"],
        ["benchmarks", "--since", "2021-02-15", "--until=2023-01-01", "--category", "cs.CL", "--json"],
        ["zebra"],
        ["zebra", "--json"],
    ],
)
def test_it_prints_what_the_full_command_prints(words, capsys):
    assert answered(["search", *words, *LIBRARIES])
    quickly = capsys.readouterr()
    in_full(["search", *words, *LIBRARIES])
    assert quickly == capsys.readouterr()
    assert "line 31" in quickly.err


@pytest.mark.parametrize(
    "words",
    [
        [], [" "], [PAPERS[0].id], ["graph", "more"], ["graph", "--help"], ["graph", "--limit", "0"],
        ["graph", "--limit"], ["graph", "--since", "2021"], ["graph", "--since", "2021-02-30"],
        ["graph", "--since", "2022-01-01", "--until", "2021-01-01"], ["graph", "--category", "a b"],
        ["graph", "--library", "missing.bib"],
    ],
)  # fmt: skip
def test_anything_unusual_is_left_to_the_full_command(words, capsys):
    assert not answered(["search", *LIBRARIES, *words])
    assert capsys.readouterr() == ("", "")


def test_a_changed_file_and_a_paper_in_two_files_are_left_to_the_full_command():
    words = ["search", PAPERS[0].title, *LIBRARIES]
    Path("own/d.jsonl").write_text(json.dumps({"id": PAPERS[0].id, "title": "Another wording"}))
    assert not answered(["search", "zebra", *LIBRARIES])
    in_full(words)
    assert answered(["search", "zebra", *LIBRARIES])
    assert not answered(words)


def test_a_reranker_is_left_to_the_full_command(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.delenv("RESEARCH_RERANKER")
    assert not answered(["search", "graph", *LIBRARIES])


@pytest.mark.parametrize(
    ("name", "line"), [(".env", "RESEARCH_HOME=other"), ("resonate.yaml", "home: other")]
)
def test_a_home_named_in_a_file_is_left_to_the_full_command(name, line, monkeypatch, tmp_path):
    monkeypatch.delenv("RESEARCH_HOME")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "home")
    assert answered(["search", "graph", *LIBRARIES])
    Path(name).write_text(line)
    assert not answered(["search", "graph", *LIBRARIES])
