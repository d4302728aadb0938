from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from research_fn.evidence.draft import UNSUPPORTED, Draft
from research_fn.evidence.markdown import escape
from research_fn.evidence.recheck import recheck
from research_fn.evidence.report import CUT_OFF, FROM_NOTES, ONLY_NOTES, SOME_NOTES, WITHDRAWN, compose
from research_fn.records.budget import Usage
from research_fn.records.coverage import Coverage, Reading, Search
from research_fn.records.paper import Paper, Passage
from research_fn.records.run import Run
from tests.fakes.evidence import DENSE, NOTED, PAPERS, PASSAGES, SPARSE, G, L, N, W

RUN = Run(id="run-17", topic="Widgets", status="complete", created="2025-01-01T00:00:00Z")
VIEWERS = [MarkdownIt().enable("table"), MarkdownIt().enable("table").use(dollarmath_plugin)]


def report(markdown, run=RUN, papers=PAPERS, truncated=False, **parts):
    return compose(run, Draft.parse(markdown, PASSAGES, papers, truncated), PASSAGES, papers, **parts)


def test_papers_are_numbered_by_first_use_and_only_cited_ones_are_listed():
    run = report(f"# widgets\n\nGadgets help [@{G}]. Both work [@{W}][@{L}][@{G}]. So it goes.")
    assert run.summary.startswith("# Widgets\n\nGadgets help [1]. Both work [1, 2]. So it goes.\n\n## ")
    assert run.references == [DENSE, SPARSE]
    assert [run.summary[slice(*claim.span)] for claim in run.claims] == [
        "Gadgets help [1].",
        "Both work [1, 2].",
    ]
    assert "2 unchecked. 1 uncited sentence." in run.summary
    assert "1. Author C (2023). Dense Gadgets Revisited. <https://arxiv.org/abs/2302.00002>" in run.summary
    assert "run-17" not in run.summary


def test_a_claim_shows_the_sentences_that_bear_on_it_and_their_place():
    first, second = report(f"Accuracy is 79.1% [@{W}]. Pruning cuts latency to 12 ms [@{L}].").claims
    assert first.evidence[0].quote == "Sparse widgets reach 79.1% accuracy on 1,000 documents."
    [found] = second.evidence
    assert (found.quote, found.section, found.page) == (PASSAGES[2].text, "Results", 7)


def test_an_invented_key_or_number_is_marked_and_explained():
    run = report(f"Widgets fly [@deadbeef]. They reach 97.3% [@{W}].")
    assert f"Widgets fly [?]. {UNSUPPORTED} They reach 97.3% [1]. {UNSUPPORTED}" in run.summary
    assert [(claim.verdict, len(claim.evidence)) for claim in run.claims] == [
        ("unsupported", 0),
        ("unsupported", 1),
    ]
    assert "does not give 97.3%" in run.summary
    assert run.references == [SPARSE]


def test_notes_are_never_shown_as_the_papers_words():
    run = report(f"- “{NOTED.notes}” [@{N}]\n- Widgets are accurate [@{W}].")
    assert f"- “{NOTED.notes}” [1] {FROM_NOTES}" in run.summary
    assert (run.summary.count(SOME_NOTES), run.summary.count(FROM_NOTES)) == (1, 1)
    assert "your library notes only" in run.summary


def test_a_report_that_rests_on_notes_alone_says_so_once():
    run = report(f"- “{NOTED.notes}” [@{N}]\n- Gizmos lead [@{N}].")
    assert run.summary.count(ONLY_NOTES) == 1
    assert FROM_NOTES not in run.summary
    assert recheck(run) == (run.claims, [])


def test_references_say_what_is_withdrawn_new_and_read_in_full():
    papers = [SPARSE.but(in_library=False), DENSE.but(withdrawn=True)]
    read = RUN.but(coverage=Coverage(readings=[Reading(paper_id=SPARSE.id, read_as="pdf")]))
    summary = report(f"Widgets work [@{W}]. Gadgets help [@{G}].", read, papers).summary
    first, second = summary.split("## References\n\n")[1].splitlines()[:2]
    assert first.endswith("(read: full text from PDF; not in your library)")
    assert "**Withdrawn.**" in second
    assert second.endswith("(read: abstract only)")
    assert f"Gadgets help [2]. {WITHDRAWN}" in summary


def test_preface_and_appendix_cite_without_making_claims():
    run = report(
        "", preface=f"On [@paper:{DENSE.id}].", appendix=f"And [@{W}] [@paper:{DENSE.id}].", also=[NOTED]
    )
    assert "On [2].\n\nAnd [2, 3]." in run.summary
    assert (run.references, run.claims) == ([NOTED, DENSE, SPARSE], [])


def test_an_empty_draft_still_says_what_was_tried_and_what_failed():
    coverage = Coverage(
        searches=[Search(source="library", query="widgets", hits=0)], problems=["arXiv was down."]
    )
    usage = Usage(model_calls=2, input_tokens=1500, output_tokens=20, cost_usd=0.01)
    summary = report("", RUN.but(coverage=coverage, usage=usage), preface="No papers found.").summary
    for expected in (
        "No papers found.",
        "“widgets”: 0 hits in your library",
        "- arXiv was down.",
        str(usage),
    ):
        assert expected in summary
    assert "References" not in summary


def test_a_truncated_draft_is_flagged():
    run = report(f"Widgets work [@{W}]. And th", truncated=True)
    assert (run.status, run.coverage.problems, run.references) == ("partial", [CUT_OFF], [SPARSE])
    assert f"Widgets work [1].\n\n*{CUT_OFF}*" in run.summary


def test_a_huge_run_stays_small():
    papers = [Paper(id=f"p{n}", title=f"Paper {n}", abstract="Long text. " * 150) for n in range(200)]
    passages = [Passage.of(paper.id, f"Item {paper.id} works. " + "Ünrelated " * 200) for paper in papers]
    searches = [Search(source="arxiv", query=f"query {n}", hits=n) for n in range(400)]
    text = "\n\n".join(f"Item {p.paper_id} is good [@{p.key}]." for p in passages * 3)
    run = RUN.but(coverage=Coverage(searches=searches))
    run = compose(run, Draft.parse(text, passages, papers), passages, papers)
    assert len(run.model_dump_json().encode()) < 750_000
    assert [claim.evidence[0].quote for claim in run.claims] == [f"Item {p.id} works." for p in papers * 3]
    assert len(run.summary.split("## How it was searched")[1]) < 1500


def test_formulas_survive():
    summary = report(f"Cost is $O(n_i * m_i)$ and \\(\\alpha\\) is $5 [@{W}].\n\n\\[\na\n- b\n\\]").summary
    assert "Cost is $O(n_i * m_i)$ and $\\alpha$ is \\$5 [1]." in summary
    assert "$$a - b$$" in summary


PIECES = [
    *"[]()!`$<>\\|*:#", " ", "\n", "\n\n", "- ", "```", "~~~", "a", "<script>", "<img src=x>", "](x)",
    "![i](x)", "[1]: x", f"[@{W}]", "[@deadbeef]", "<a:b>", "https://example.org", "\n|-|-|\n", "&lt;",
    "<!--", "-->",
]  # fmt: skip
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=120)
@given(HOSTILE)
@example(f"Widgets [@{W}](x) ![@{W}](y) $<b>$ `<i>`")
def test_model_text_and_titles_stay_text(text):
    summary = report(f"{text}\n\nEnd [@{G}].", RUN.but(topic=text), [SPARSE, DENSE.but(title=text)]).summary
    for viewer in VIEWERS:
        tokens = [child for token in viewer.parse(summary) for child in [token, *(token.children or [])]]
        assert not {token.type for token in tokens} & {"html_block", "html_inline", "image"}
        assert {token.attrs["href"] for token in tokens if token.type == "link_open"} <= {
            SPARSE.url,
            DENSE.url,
        }
        assert "How it was searched" in [token.content for token in tokens if token.type == "text"]


@given(HOSTILE | st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=20))
def test_escaped_text_renders_as_itself(text):
    for viewer in VIEWERS:
        tokens = viewer.parse(escape(text))
        assert {token.tag for token in tokens} <= {"p", ""}
        assert "".join(c.content for token in tokens for c in token.children or []) == " ".join(text.split())
