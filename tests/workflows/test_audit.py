import json

import pytest

from research_fn.errors import BadInput
from research_fn.evidence.draft import Draft
from research_fn.evidence.manuscript import read_manuscript
from research_fn.evidence.report import compose
from research_fn.export import render
from research_fn.records.brief import Options
from research_fn.records.run import Run
from research_fn.settings import Settings
from research_fn.workflows.audit import audit
from research_fn.workflows.services import Services
from tests.fakes.arxiv import FakeArxiv
from tests.fakes.evidence import DENSE, PAPERS, PASSAGES, SPARSE, G, L, N, W
from tests.fakes.judge import install_judge
from tests.fakes.model import FakeModel

QUOTE = "Sparse widgets reach 79.1% accuracy on 1,000 documents"


@pytest.fixture
def arxiv(monkeypatch):
    with FakeArxiv([SPARSE, DENSE]) as arxiv:
        monkeypatch.setenv("RESEARCH_ARXIV_URL", arxiv.url)
        yield arxiv


@pytest.fixture
def audited(tmp_path):
    async def run(content, name="report.md", **options):
        path, services = tmp_path / name, Services(Settings.load())
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            return await audit(path, services, options=Options(**options))
        finally:
            await services.aclose()

    return run


def exported(text):
    draft = Draft.parse(text, PASSAGES, PAPERS)
    return compose(Run(id="r", topic="Widgets", status="complete"), draft, PASSAGES, PAPERS)


REPORT = exported(
    f"{QUOTE} [@{W}]. *Gadgets* save $m_i$ memory [@{G}, @{W}, @{L}] (a lot)."
    f"\n\n- “Gizmos are the baseline to beat.” [@{N}]\n\n| A | B |\n|-|-|\n| Latency | 12 ms [@{L}] |"
)


def verdicts(found):
    return [claim.verdict for claim in found.claims]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_an_untouched_export_passes_offline(audited, arxiv, encoding):
    found = await audited(REPORT.model_dump_json().encode(encoding), "report.json")
    assert (found.problems, found.passed, found.claims, arxiv.requests) == ([], True, REPORT.claims, [])


def in_summary(old, new):
    return lambda run: run.update(summary=run["summary"].replace(old, new, 1))


def misquoted(run):
    in_summary("79.1", "97.3")(run)
    run["claims"][0]["text"] = f"{QUOTE}.".replace("79.1", "97.3")


def everywhere(old, new):
    return lambda run: run.update(json.loads(json.dumps(run).replace(old, new)))


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (lambda run: run["claims"][0]["evidence"][0].update(quote="They fly."), "quote is not in its"),
        (everywhere("79.1", "97.3"), "does not match its key"),
        (in_summary("79.1", "97.3"), "summary does not say this"),
        (in_summary("79.1", "7.91"), "summary does not say this"),
        (misquoted, "does not give 97.3%"),
        (lambda run: run["claims"][1].update(verdict="quoted"), "given as a quotation"),
        (lambda run: run["references"].pop(0), "not among the references"),
        (in_summary("documents [1]", "documents [2]"), "citation numbers"),
        (in_summary("\n\n", "\n\nWidgets fly [9]. "), "no such reference"),
        (in_summary("\n\n", "\n\nWidgets fly [1]. "), "summary was edited"),
        (in_summary("Dense Gadgets Revisited", "Another Title"), "Reference 2"),
        (lambda run: run["claims"][2]["evidence"][0].update(passage="", quote=""), "quote is not"),
        (in_summary("*(library note)*", "*(paper's text)*"), "warnings after it"),
    ],
)  # fmt: skip
async def test_a_tampered_export_fails(audited, tamper, complaint):
    run = REPORT.model_dump(mode="json")
    tamper(run)
    found = await audited(json.dumps(run), "report.json")
    assert not found.passed
    assert complaint in " ".join(found.problems)


async def test_an_export_with_an_unsupported_claim_fails_even_if_its_verdict_is_changed(audited):
    run = exported("Widgets fly [@deadbeef].")
    for report in (run, run.but(claims=[run.claims[0].but(verdict="supported")])):
        found = await audited(report.model_dump_json(), "report.json")
        assert (verdicts(found), found.passed) == (["unsupported"], False)


@pytest.mark.parametrize(
    "text",
    [
        "{} (arXiv:2401.00001v2).",
        "{} [2401.00001].",
        "{}. https://arxiv.org/pdf/2401.00001.pdf",
        "{} ([arXiv](https://arxiv.org/abs/2401.00001)).",
        "{} [[1]](https://arxiv.org/abs/2401.00001).",
        "{}.[^w]\n\n[^w]: Author A. Sparse widgets for long documents. arXiv:2401.00001",
        "{} [1].\n\n[1]: https://arxiv.org/abs/2401.00001",
        "{} [1-2].\n\n[1] A. Author, “Sparse Widgets,” 2024, arXiv:2401.00001.\n[2] arXiv:2302.00002",
        "{} [2].\r\n\r\n## References\r\n\r\n1. arXiv:2302.00002\r\n"
        "2. Sparse Widgets for Long Documents\r\n   - <https://arxiv.org/abs/2401.00001>",
        "{} [1].\n\n## Papers\n\n1. [Sparse Widgets for Long Documents](https://arxiv.org/abs/2401.00001)",
    ],
)  # fmt: skip
async def test_each_way_of_citing_leads_to_the_paper(audited, arxiv, text):
    found = await audited("An opening. " + text.format(QUOTE))
    assert (found.problems, verdicts(found)) == ([], ["quoted"])
    assert (found.claims[0].evidence[0].paper_id, found.claims[0].evidence[0].quote) == (
        SPARSE.id,
        f"{QUOTE}.",
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Widgets fly (arXiv:2401.09999).", "2401.09999 does not exist"),
        ("Widgets fly (hep-th/9901001).", "hep-th/9901001 does not exist"),
        ("Widgets fly (arXiv:2413.00001).", "not a valid arXiv id"),
        ("Widgets reach 97.3% (arXiv:2401.00001).", "does not give 97.3%"),
        (
            "See [Quantum Gravity for Beginners Today](https://arxiv.org/abs/2401.00001).",
            "title does not match",
        ),
        ("“Quantum Gravity for Beginners” (arXiv:2401.00001) is good.", "title does not match"),
        (
            "Good [1].\n\n[1] Author A. Sparse gizmos in short videos. arXiv:2401.00001",
            "title does not match",
        ),
        ("Good [2].\n\n[1] arXiv:2401.00001", "[2] has no entry"),
        ("Good [arXiv:2302.00002](https://arxiv.org/abs/2401.00001).", "different papers"),
        (
            "Good (Nobody et al., 2024).\n\n# References\n\n- Nobody, N. (2024). arXiv:2401.09999",
            "does not exist",
        ),
    ],
)
async def test_a_faulty_citation_is_named_and_its_claim_unsupported(audited, arxiv, text, complaint):
    found = await audited(text)
    assert complaint in " ".join(found.problems)
    assert (verdicts(found), found.passed) == (["unsupported"], False)


async def test_a_withdrawn_paper_fails_the_audit(audited, arxiv):
    arxiv.comments[SPARSE.id] = "This paper has been withdrawn by the authors"
    found = await audited(f"{QUOTE} (arXiv:2401.00001).")
    assert "has been withdrawn" in found.problems[0]
    assert found.claims[0].reason == "2401.00001 has been withdrawn."


async def test_a_source_that_is_down_never_means_that_a_paper_does_not_exist(audited):
    found = await audited("Widgets reach 97.3% (arXiv:2401.00001).")
    assert (verdicts(found), found.passed) == (["unchecked"], False)
    assert "not exist" not in found.model_dump_json()


async def test_offline_a_paper_that_the_library_lacks_is_unchecked(audited, tmp_path):
    library = tmp_path / "papers.jsonl"
    library.write_text(json.dumps({"id": SPARSE.id, "title": SPARSE.title, "abstract": SPARSE.abstract}))
    text = f"{QUOTE} (arXiv:2401.00001). Gadgets help (arXiv:2302.00002)."
    found = await audited(text, offline=True, libraries=[str(library)])
    assert verdicts(found) == ["quoted", "unchecked"]
    assert found.problems == ["2302.00002 could not be checked without asking arXiv."]


async def test_a_number_is_looked_for_in_the_full_text(audited, arxiv):
    filler = "".join(
        f"<p class='ltx_p'>{f'Part {n} is about other things entirely. ' * 15}</p>" for n in range(9)
    )
    result = "<p class='ltx_p'>After pruning, latency falls to 12.5 ms.</p>"
    section = f"<section class='ltx_section'><h2 class='ltx_title'>Results</h2>{filler}{result}</section>"
    arxiv.html[SPARSE.id] = f"<html><body><article class='ltx_document'>{section}</article></body></html>"
    [claim] = (await audited("Pruned widgets have a latency of 12.5 ms (arXiv:2401.00001).")).claims
    assert (claim.verdict, claim.evidence[0].quote) == (
        "unchecked",
        "After pruning, latency falls to 12.5 ms.",
    )


async def test_the_model_judges_support_when_one_is_configured(audited, arxiv, monkeypatch):
    text = "Training memory: gadgets halve it (arXiv:2302.00002). Gadgets cure insomnia (arXiv:2302.00002)."
    alone = await audited(text)
    assert (verdicts(alone), alone.passed) == (["unchecked"] * 2, True)
    with install_judge(FakeModel()) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        found = await audited(text, model="small")
    assert (verdicts(found), found.usage.model_calls) == (["supported", "unsupported"], 1)
    assert "Gadgets cure insomnia" in found.problems[0]


async def test_this_projects_own_markdown_can_be_audited(audited, arxiv):
    found = await audited(render(exported(f"- “{QUOTE}.” [@{W}]\n- Gadgets help [@{G}]."), "md"))
    assert (found.problems, verdicts(found)) == ([], ["quoted", "unchecked"])


async def test_our_own_reference_to_a_paper_without_authors_is_understood(audited, arxiv):
    papers = [SPARSE.but(authors=[])]
    draft = Draft.parse(f"{QUOTE} [@{W}].", PASSAGES, papers)
    found = await audited(compose(REPORT, draft, PASSAGES, papers).summary)
    assert (found.problems, verdicts(found)) == ([], ["quoted"])


async def test_a_report_that_cites_nothing_on_arxiv_does_not_pass(audited, arxiv):
    found = await audited("Widgets reach 97.3% ([blog](https://example.org/post)).")
    assert (verdicts(found), found.passed, arxiv.requests) == (["unchecked"], False, [])


@pytest.mark.parametrize(
    ("content", "name", "complaint"),
    [
        (None, "missing.md", "cannot be read"),
        (" \n", "report.md", "is empty"),
        (b"%PDF-1.7 text", "report.pdf", "neither Markdown nor JSON"),
        ("Café".encode("cp1252"), "report.md", "not UTF-8"),
        ('{"id": "r", ', "report.json", "not a run"),
        ("[]", "report.json", "not a run"),
        ('{"id": "r", "topic": "t", "status": "running"}', "report.txt", "no report"),
    ],
)
async def test_a_file_that_is_no_report_is_refused(audited, content, name, complaint):
    with pytest.raises(BadInput, match=complaint):
        await audited(content, name)


async def test_a_list_of_papers_that_no_sentence_cites_is_said_to_be_so(audited, arxiv):
    found = await audited(f"Widgets work.\n\n## Sources\n\n1. https://arxiv.org/abs/{SPARSE.id}")
    assert found.claims == []
    assert any(note.startswith("Only the papers were checked") for note in found.notes)


def test_a_quoted_papers_own_citation_is_not_read_as_one_of_our_reports():
    references = "## References\n\n1. A. arXiv:2001.00001\n2. B. arXiv:2001.00002\n\n## How it was searched\n"
    (statement,), _ = read_manuscript(f"Widgets \\[2\\] beat gadgets [1].\n\n{references}")
    assert statement.text == "Widgets [2] beat gadgets."
    assert [source.arxiv_id for source in statement.sources] == ["2001.00001"]
