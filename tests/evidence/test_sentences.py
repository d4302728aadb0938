import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_fn.evidence.sentences import sentence_spans, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Author et al. (2020) and Author et al. [3] agree.", "We do not."],
        ["This follows Author et al.", "The gain is small."],
        ["Use an encoder, e.g. BERT, i.e. Model B vs. Model C.", "It helps."],
        ["See Fig. 2, Eq. (3) and Sec. IV.", "Both agree."],
        ["Recall rose from 59.1 to 78.4.", "20 runs failed."],
        ["J. A. Author met the U.S. Navy.", "Nobody objected."],
        ["Proofs are in Appendix A.", "We omit them."],
        ["Let $f(x) = a. B$ hold.", "$x$ is free."],
        ["The loss is $L = a + b.$", "Training minimises it."],
        ["It costs $5.", "Others cost $6."],
        ["Why?", "Nobody knows!", "They said “stop.”", "mRNA levels fell."],
        ["We grew E. coli overnight.", "p53 was absent."],
        ["Code is public.^1", "Data is not.2", "Ask for it."],
        ["1. Train the model.", "2. Test it."],
        ["Figure 2. Loss by step.", "Lower is better."],
        ["Take 1, 2, . . . , N in turn.", "Then stop."],
    ],
    ids=lambda expected: expected[0],
)
def test_scientific_prose_is_cut_only_where_a_sentence_ends(expected):
    assert sentences(" ".join(expected)) == expected


def test_chinese_stops_need_no_space():
    assert sentences("模型很好。真的吗？是的！") == ["模型很好。", "真的吗？", "是的！"]


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    assert sentences("A heading\n\nOne\nsentence.") == ["A heading", "One\nsentence."]


@given(st.text('aB1 .?$\n。"(') | st.text())
def test_spans_hold_everything_but_white_space_in_order(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
