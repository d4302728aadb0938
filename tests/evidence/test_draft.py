import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_fn.evidence.draft import UNSUPPORTED, Draft
from research_fn.evidence.markdown import escape
from research_fn.records.paper import Passage
from tests.fakes.evidence import PAPERS, PASSAGES, G, L, W


def parse(markdown, truncated=False):
    return Draft.parse(markdown, PASSAGES, PAPERS, truncated)


def claims(markdown):
    return [(s.statement, s.keys, s.verdict) for s in parse(markdown).sentences if s.verdict]


SPELLINGS = [
    "[@{}]", "[{}]", "(@{})", "({})", "@{}", "【@{}】", "[^{}]", "[@{}, p. 3]", "[see @{}]", "[key: {}]",
    "[[@{}]]", "\\cite{{{}}}", "`[@{}]`", "\\[@{}\\]", "([@{}])", "<sup>[@{}]</sup>", "[@ {}]", "**[@{}]**",
    "[@{}](#ref)", "(see [@{}])",
]  # fmt: skip


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_key_is_accepted_however_it_is_written(spelling):
    assert parse(f"Widgets work {spelling.format(W)}.").keyed() == f"Widgets work [@{W}]."


@pytest.mark.parametrize(
    "group", ["[@{}, @{}]", "[@{}; @{}]", "[{}, {}]", "[@{}] [@{}]", "[@{}], [@{}]", "(@{} and @{})"]
)
def test_grouped_keys_all_count(group):
    assert parse(f"Both work {group.format(W, G.upper())}.").keyed() == f"Both work [@{W}][@{G}]."


@pytest.mark.parametrize(
    "text",
    [
        f"Widgets work. [@{W}] Gadgets help. [@{G}]",
        f"Widgets work.[@{W}] Gadgets help.[@{G}]",
        f"[@{W}] Widgets work. [@{G}] Gadgets help.",
        f"[@{W}]: Widgets work. [@{G}] Gadgets help.",
        f"Widgets work [@{W}]. [@{G}] Gadgets help.",
        f"- Widgets work. [@{W}]\n- [@{G}] Gadgets help.",
        f"Widgets work.\n\n[@{W}]\n\nGadgets help.\n\nSource: [@{G}]",
    ],
)
def test_a_key_before_or_after_its_sentence_finds_it(text):
    assert claims(text) == [("Widgets work.", [W], "unchecked"), ("Gadgets help.", [G], "unchecked")]


def test_a_citation_can_be_the_subject_of_its_sentence():
    text = f"Widgets work [@{W}]. [@{G}] shows that gadgets help, and [@{L}] agrees."
    assert parse(text).keyed() == text
    assert [keys for _, keys, _ in claims(text)] == [[W], [G, L]]


def test_a_key_on_a_full_stop_stays_there_when_another_opens_the_next_sentence():
    text = f"Widgets work.[@{W}] [@{G}] shows that gadgets help."
    assert [keys for _, keys, _ in claims(text)] == [[W], [G]]


@pytest.mark.parametrize("first", ["It beats G.", "It is the best.^1"])
def test_two_quotations_on_a_line_are_two_claims(first):
    assert [keys for _, keys, _ in claims(f"- “{first}” [@{W}] “Gadgets help.” [@{G}]")] == [[W], [G]]


def test_lists_tables_quotations_and_code_keep_their_shape():
    text = (
        f"## Findings\n\n1. Widgets work [@{W}].\n   - Even *pruned* ones [@{L}].\n2. So do `gadgets` [@{G}]."
        f"\n\n| Method | Score |\n| --- | --- |\n| Widgets | 79.1% [@{W}] |\n| Gadgets | none |"
        "\n\n> Quoted text.\n\n```\nx = a[1]\n```\n\n$$a - b$$"
    )
    assert parse(text).keyed() == text
    assert claims(text)[-1] == ("Widgets | 79.1%", [W], "unchecked")
    assert parse(text).uncited == 2


@pytest.mark.parametrize(
    "source",
    [
        "[@deadbeef]", "[deadbeef]", "@deadbeef", "[@nobody2020]", "[3]", "[1, 2]", "[^4]", "【3†source】",
        "(https://example.org/paper)", "https://example.org/paper", "[here](https://example.org/paper)",
        "(arXiv:2309.99999)", "[2309.99999]", "doi:10.1000/xyz", "(Nobody et al., 2020)", "<https://example.org>",
        f"[@{W}, @deadbeef]", f"[@{W}](https://example.org)", "(@12345678)", "[12345678]",
    ],
)  # fmt: skip
def test_a_source_that_was_never_shown_marks_its_sentence(source):
    draft = parse(f"Gadgets help [@{G}]. Widgets fly {source}. Then more.")
    assert [s.verdict for s in draft.sentences] == ["unchecked", "unsupported", None]
    assert f"[?]. {UNSUPPORTED} Then" in draft.keyed()
    assert not any(trace in draft.keyed() for trace in ("example.org", "deadbeef", "99999", "obody"))


@pytest.mark.parametrize(
    "source", ["[2302.00002]", "(arXiv:2302.00002v2)", "[](https://arxiv.org/pdf/2302.00002)"]
)
def test_a_shown_paper_cited_by_its_id_is_cited_by_its_passage(source):
    assert claims(f"Gadgets help {source}.") == [("Gadgets help.", [G], "unchecked")]


@pytest.mark.parametrize(
    "text", ["Scores lie in [0, 1].", "It lifts recall (pass@1).", "Take $x[1] < y_2$ (or not)."]
)
def test_ordinary_brackets_cite_nothing(text):
    assert [(s.statement, s.verdict) for s in parse(text).sentences] == [(text, None)]


@pytest.mark.parametrize(
    "references",
    [
        "## References\n\n1. Nobody. Made up. https://example.org",
        "**Sources:**\n- Nobody, made up",
        "References\n[1] Nobody\n[2] Nobody else",
        "[1] Nobody, 2020.\n[2] Nobody, 2021.",
        "[^1]: Nobody",
    ],
)
def test_a_reference_list_written_by_the_model_is_removed(references):
    assert parse(f"Widgets work [@{W}].\n\n{references}").keyed() == f"Widgets work [@{W}]."


def test_what_follows_a_reference_list_is_kept():
    draft = parse("## References\n\n- Nobody\n\n## Open questions\n\n- Why?\n\n## Sources of error\n\nMany.")
    assert draft.keyed() == "## Open questions\n\n- Why?\n\n## Sources of error\n\nMany."
    assert draft.uncited == 1


@pytest.mark.parametrize(
    ("sentence", "key", "verdict"),
    [
        ("Sparse widgets reach 79.1% accuracy on 1,000 documents", W, "quoted"),
        ("Sparse widgets reach 79.1% accuracy", W, "quoted"),
        ("“We study widgets. Sparse widgets reach 79.1% accuracy on 1,000 documents.”", W, "quoted"),
        ("Sparse widgets reach 97.3% accuracy on 1,000 documents", W, "unsupported"),
        ("In 2024 widgets scored 0.791 on 1000 documents", W, "unchecked"),
        ("In 2021 widgets were studied", W, "unsupported"),
        ("Evidence that gadgets improve recall", G, "unchecked"),
        ("We find no evidence that gadgets improve recall", G, "quoted"),
        ("Widgets", W, "unchecked"),
    ],
)
def test_code_gives_a_first_verdict(sentence, key, verdict):
    assert [found for _, _, found in claims(f"{sentence} [@{key}].")] == [verdict]


@pytest.mark.parametrize(
    "end", ["Gadgets hel", "Gadgets help [@ab", "Gadgets reach 97.", "Gadgets help. [@ab", "\n\n## Gad"]
)
def test_a_truncated_draft_loses_its_broken_end(end):
    draft = parse(f"Widgets work [@{W}]. {end}", truncated=True)
    assert (draft.keyed(), draft.truncated) == (f"Widgets work [@{W}].", True)


def test_a_truncated_draft_keeps_a_whole_last_sentence():
    assert parse(f"Widgets work [@{W}].", truncated=True).keys == [W]


def test_drafts_join_and_survive_json():
    joined = parse(f"- Gadgets help [@{G}].") + parse(f"```markdown\n# Next\nWidgets work [@{W}].\n```")
    assert joined.keyed() == f"- Gadgets help [@{G}].\n\n## Next\n\nWidgets work [@{W}]."
    assert Draft.model_validate_json(joined.model_dump_json()).keys == [G, W]


SENTENCES = st.sampled_from(
    ["Widgets work", "See Fig. B for *more*", "Cost is $O(n)$", "Author et al. agree"]
)
KEYS = st.lists(st.sampled_from([W, G, L, "deadbee1"]), min_size=1, max_size=3, unique=True)


@given(
    st.lists(st.tuples(SENTENCES, KEYS, st.sampled_from(SPELLINGS[:10])), min_size=1, max_size=5),
    st.sampled_from(["{text} {marks}.", "{text}. {marks}", "{marks} {text}."]),
    st.sampled_from([" ", "\n", "\n\n", "\n- "]),
)
def test_every_sentence_gets_its_own_keys_and_no_others(written, style, between):
    text = between.join(
        style.format(text=text, marks=" ".join(map(spelling.format, keys)))
        for text, keys, spelling in written
    )
    draft = parse(text)
    assert [(s.keys, s.verdict == "unsupported") for s in draft.sentences] == [
        ([key for key in keys if key != "deadbee1"], "deadbee1" in keys) for _, keys, _ in written
    ]
    assert parse(draft.keyed()).keyed() == draft.keyed()


AWKWARD = [
    *'[]()*_`$<>\\|#&!~“”"@',
    " ",
    "[3]",
    "[@deadbeef]",
    "https://example.org/a_b",
    "2309.99999",
    ". Next",
    "$x_1$",
]


@given(st.lists(st.sampled_from([*AWKWARD, "word", "97.3%"]), max_size=12).map("".join))
def test_an_escaped_quotation_is_always_quoted(middle):
    passage = Passage.of("p", f"It says {middle} here.")
    [sentence] = Draft.parse(f"- “{escape(passage.text)}” [@{passage.key}]", [passage], []).sentences
    assert (sentence.verdict, sentence.keys) == ("quoted", [passage.key])
    assert sentence.statement == passage.text


@pytest.mark.parametrize(
    ("opening", "verdict"),
    [
        ("In this work, we show that", "quoted"),
        ("It is impossible that", "unchecked"),
        ("Prior work argued that", "unchecked"),
        ("Fewer", "unchecked"),
        ("In mice,", "unchecked"),
    ],
)
def test_a_sentence_cut_from_an_opening_that_limits_it_is_left_to_the_judge(opening, verdict):
    passage = Passage.of("p", f"We study widgets. {opening} widgets improve recall on all tasks.")
    draft = Draft.parse(f"Widgets improve recall on all tasks [@{passage.key}].", [passage], [])
    assert draft.sentences[0].verdict == verdict
