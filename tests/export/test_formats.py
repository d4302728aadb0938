import csv
import io
import sys

import pytest
from lxml import html
from markdown_it import MarkdownIt

from research_fn.errors import BadInput, ResearchError
from research_fn.export import GRAPH_FORMATS, MEDIA_TYPES, format_of, render
from research_fn.records.claim import Claim
from research_fn.records.run import Run
from tests.export.samples import FINDING, GADGETS, NOTE, memo, report, with_markup_everywhere, written


def rows(run):
    return list(csv.DictReader(io.StringIO(render(run, "csv").decode("utf-8-sig"))))


@pytest.mark.parametrize(("name", "format"), [("a.b/Report.PDF", "pdf"), ("bib", "bib"), ("x.htm", "html")])
def test_the_extension_chooses_the_format(name, format):
    assert format_of(name) == format


@pytest.mark.parametrize("name", ["report.txt", "report", "", "a.pdf/report"])
def test_an_unknown_extension_is_answered_with_the_known_ones(name):
    with pytest.raises(BadInput, match=r"\.md, \.json"):
        format_of(name)


@pytest.mark.parametrize(("format", "library", "module"), [("pdf", "typst", "pdf"), ("docx", "docx", "word")])
def test_a_missing_extra_gets_an_install_hint(monkeypatch, format, library, module):
    monkeypatch.delitem(sys.modules, f"research_fn.export.{module}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ResearchError, match=r"\[documents\]"):
        render(report(), format)


@pytest.mark.parametrize("format", [name for name in MEDIA_TYPES if name not in GRAPH_FORMATS])
def test_characters_that_no_file_can_hold_do_not_stop_an_export(format):
    odd = "a\x00b\x1b\ud800\uffff &#1; \u2e007\u2e01"
    run = written(odd, claims=[Claim(text=odd, verdict="unchecked", span=(3, 900))])
    exported = render(run.but(topic=odd, references=[GADGETS.but(title=odd)]), format)
    assert exported
    assert format in ("pdf", "docx") or b"\x00" not in exported


def test_json_loads_back_as_the_same_run():
    assert Run.model_validate_json(render(report(), "json")) == report()


def test_markdown_is_the_report_and_then_its_quotes():
    summary, evidence = render(report(), "md").decode().split("\n## Evidence\n")
    assert summary == report().summary
    assert f"> “{FINDING.text}”" in evidence
    assert "**Claim 2** **(unsupported)**" in evidence


def test_markup_in_the_evidence_stays_text_in_markdown():
    text = render(with_markup_everywhere().but(summary="Text."), "md").decode()
    page = html.fromstring(MarkdownIt().render(text))
    assert not page.xpath("//script | //img | //a")
    assert "<script>alert(1)</script>" in page.text_content()


def test_a_run_without_a_report_says_why():
    run = Run(id="a", topic="Widgets", status="failed", reason="The key was refused.")
    assert "Its status is failed. The key was refused." in render(run, "md").decode()


def test_csv_has_a_row_for_each_claim_and_quote():
    table = rows(report())
    assert [row["claim_number"] for row in table] == ["1", "2", "2", "3", "4"]
    expected = {
        "quote": FINDING.text,
        "verdict": "quoted",
        "section": "4 Results",
        "page": "7",
        "year": "2024",
    }
    assert expected.items() <= table[0].items()
    assert (table[3]["quote"], "not the paper's words" in table[3]["section"]) == (NOTE.text, True)


def test_csv_keeps_claims_without_quotes_and_papers_without_claims():
    run = memo()
    table = rows(run.but(references=[*run.references, GADGETS]))
    assert [(row["verdict"], row["title"]) for row in table[1:]] == [("not_tested", ""), ("", GADGETS.title)]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " \r\n=1", "＝1", "\x00=1"])
def test_no_csv_cell_is_a_formula(text):
    run = written("", claims=[Claim(text=text, verdict="unchecked")], references=[GADGETS.but(title=text)])
    claim, paper = rows(run)
    assert claim["claim"][0] == paper["title"][0] == "'"
