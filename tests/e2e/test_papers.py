"""Searching, reading, verifying and exporting, as a person at a terminal does."""

import json
from pathlib import Path

from tests.fakes.documents import html_paper
from tests.fakes.model import calling, schema_of, tool_call
from tests.fakes.papers import PAPERS

PAPER = PAPERS[0]
RESULT = "Pruning cuts the latency to 12.5 ms."


def test_a_later_search_of_a_library_gives_the_same_without_loading_the_command_line(cli):
    Path("a.bib").write_text("@misc{tides, title={Ocean tides}}\n@misc{broken, title={Tides} year=2020}")
    words = ["search", "tide", "--offline", "--library", "a.bib", "--json"]
    first, later = cli(*words), cli(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert [paper["citation_key"] for paper in first.json["papers"]] == ["tides"]
    assert (later.code, later.out) == (0, first.out)
    assert "a.bib, line 2" in later.err
    assert "sqlite3" in later.err and "pydantic" not in later.err


def test_a_paper_is_read_cited_exported_and_rechecked(cli, arxiv, model):
    arxiv.html[PAPER.id] = html_paper(PAPER.title, {"Results": RESULT})
    [passage] = cli("read", f"https://arxiv.org/abs/{PAPER.id}v1", "--json").json["passages"]

    def read_then_answer(body):
        if not any(message["role"] == "tool" for message in body["messages"]) and not schema_of(body):
            return calling(tool_call("read_paper", paper_id=PAPER.id, question="latency"))
        return None if schema_of(body) else f"{RESULT} [@{passage['key']}]"

    model.script = read_then_answer
    assert cli("run", "latency", "--depth", "0", "-o", "report.json").code == 0
    report = json.loads(Path("report.json").read_text())
    [claim] = report["claims"]
    assert (claim["verdict"], claim["evidence"][0]["section"]) == ("quoted", "Results")
    assert "read: full text from HTML" in report["summary"]
    assert [request.path for request in arxiv.requests].count(f"/html/{PAPER.id}") == 1

    assert cli("verify", "report.json").code == 0
    Path("report.json").write_text(json.dumps(report).replace("12.5", "2.5"))
    assert cli("verify", "report.json").code == 3


def test_an_audit_shows_the_evidence_and_what_it_did_not_check(cli, arxiv):
    Path("other.md").write_text(f"It is 999 times faster (arXiv:{PAPER.id}). It is new (arXiv:{PAPER.id}).")
    audit = cli("verify", "other.md")
    assert audit.code == 3
    assert "does not give 999" in audit.out
    assert f"> {PAPER.id}, Abstract: “It runs" in audit.out
    assert "No model judged the claims" in audit.out
