from hypothesis import given
from hypothesis import strategies as st

from research_fn.evidence.passages import LONGEST, LONGEST_SENTENCE, SHORTEST, passages_of, record_passages
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, Paper


def prose(count):
    return " ".join(f"Trial {number} lowered the error by a little more." for number in range(count))


def test_a_typical_abstract_is_one_passage_and_notes_are_another():
    found = record_passages(Paper(id="p", title="Trials", abstract=prose(28), notes="Read\nagain."))
    assert [(each.section, each.text) for each in found] == [(ABSTRACT, prose(28)), (NOTES, "Read again.")]


def test_a_long_abstract_is_split():
    assert len(record_passages(Paper(id="p", title="Trials", abstract=prose(45)))) == 2


def test_a_bare_record_offers_its_title():
    [passage] = record_passages(Paper(id="p", title="Trials", abstract=" "))
    assert (passage.section, passage.text) == (TITLE, "Trials")


@given(st.integers(10, 200))
def test_a_long_paragraph_becomes_even_passages_of_whole_sentences(count):
    for passage in passages_of("p", [prose(count)]):
        assert SHORTEST <= len(passage.text) <= LONGEST
        assert passage.text.startswith("Trial") and passage.text.endswith("more.")


@given(st.lists(st.integers(0, 40), max_size=8))
def test_passages_are_verbatim_and_lose_nothing(counts):
    paragraphs = [prose(count) for count in counts]
    texts = [passage.text for passage in passages_of("p", paragraphs)]
    assert " ".join(texts).split() == " ".join(paragraphs).split()


def test_short_paragraphs_share_a_passage():
    [passage] = passages_of("p", ["One.", "Two."], "Method", 3)
    assert (passage.text, passage.section, passage.page) == ("One. Two.", "Method", 3)


def test_text_with_no_stops_is_cut_between_words():
    texts = [passage.text for passage in passages_of("p", ["word " * 2000])]
    assert max(map(len, texts)) <= LONGEST_SENTENCE
    assert " ".join(texts).split() == ["word"] * 2000
