import base64
import hashlib

import pytest
from lxml import html

from research_fn.export import render
from research_fn.export.parsing import literal
from research_fn.records.claim import Claim
from tests.export.samples import FINDING, MARKUP, NOTE, WIDGETS, memo, report, with_markup_everywhere, written


def page(run):
    return html.document_fromstring(render(run, "html"))


def opened_by_citations(document):
    buttons = document.xpath("//button[@class='citation']")
    return [document.get_element_by_id(button.get("popovertarget")) for button in buttons]


def test_each_citation_opens_its_own_claims_quote_place_and_verdict():
    cards = opened_by_citations(page(report()))
    assert [card.get("id") for card in cards] == ["claim-1", "claim-2", "claim-3", "claim-4"]
    assert all("popover" in card.attrib for card in cards)
    for words in FINDING.text, "4 Results, page 7", "quoted", WIDGETS.title:
        assert words in cards[0].text_content()
    assert "withdrawn" in cards[1].text_content()


def test_an_unsupported_claim_is_marked_and_keeps_its_list_and_emphasis():
    [marked] = page(report()).xpath("//li//span[@class='claim bad']")
    assert marked.text_content() == "Gadgets need 90% more memory [1, 2]."
    assert marked.findtext("strong") == "Gadgets"


def test_library_notes_are_not_shown_as_the_papers_words():
    card = page(report()).get_element_by_id("claim-3").text_content()
    assert f"not the paper's words: {NOTE.text}" in card
    assert "“" not in card


def test_an_invented_citation_opens_the_reason():
    claim = Claim(text="Yes.", verdict="unsupported", reason="Never seen.", span=(0, 8))
    [card] = opened_by_citations(page(written("Yes [?].", claims=[claim])))
    assert "Never seen." in card.text_content()


def test_claims_with_no_place_in_the_text_are_listed_in_the_open():
    document = page(memo())
    listed = [card.text_content() for card in document.xpath("//section/div[not(@popover)]")]
    assert ["failed" in listed[0], "Measured 3%." in listed[0], "not tested" in listed[1]] == [True] * 3
    [paper] = opened_by_citations(document)
    assert WIDGETS.title in paper.text_content()
    assert document.findtext(".//pre/code") == "scores[1] = '$x$'"


def test_brackets_that_cite_nothing_stay_text():
    document = page(written("\\[1\\] `[1]` [0, 1] [2] [?]\n\n[1]: kept", references=[WIDGETS]))
    assert [p.text_content() for p in document.xpath("//article/p")] == [
        "[1] [1] [0, 1] [2] [?]",
        "[1]: kept",
    ]
    assert len(opened_by_citations(document)) == 1


def test_a_span_that_takes_in_bullets_and_bars_leaves_them_working():
    summary = "- One [1].\n\n| A | B |\n|---|---|\n| two | three [1] |\n"
    spans = [(0, 10), (summary.index("| two"), len(summary))]
    claims = [Claim(text="", verdict="unsupported", span=span) for span in spans]
    document = page(written(summary, claims=claims, references=[WIDGETS]))
    marked = document.xpath("(//li | //td)//span[@class='claim bad']")
    assert [span.text_content() for span in marked] == ["One [1].", "two", "three [1]"]


def test_formulas_become_mathml_and_prices_do_not():
    document = page(written("Both $5 and $10 buy $\\frac{a}{b}$.\n\n$$x^2$$"))
    assert [math[0].tag for math in document.iter("math")] == ["mfrac", "msup"]
    assert "Both $5 and $10 buy" in document.text_content()


@pytest.mark.parametrize(
    "tex", ["\\frac{a", "x^", "\\unknown x", "\\def\\a{\\a\\a}\\a", "\\sqrt{" * 99 + "}" * 99]
)
def test_a_formula_that_cannot_be_typeset_is_shown_as_written(tex):
    assert page(written(f"${tex}$")).findtext(".//p/code") == tex


def test_markup_in_any_field_stays_text():
    document = page(with_markup_everywhere())
    assert not document.xpath("//script | //img | //link | //@href | //@src | //@onclick | //@style")
    assert document.findtext(".//title") == f"</title>{MARKUP}"
    assert document.get_element_by_id("claim-1").text_content().count(MARKUP) == 6


def test_the_policy_allows_the_stylesheet_and_nothing_else():
    document = page(report())
    [policy] = document.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    digest = base64.b64encode(hashlib.sha256(document.findtext(".//style").encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


def test_a_formula_between_digits_is_typeset_and_prices_are_not():
    spans = literal(r"From 128$\to$32 experts, for $5 or $10.")
    assert [span.text for span in spans if span.kind == "formula"] == [r"\to"]
