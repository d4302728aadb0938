import re
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from research_fn.records.brief import Scope
from research_fn.sources.query import MOST_TERMS, arxiv_queries, terms
from tests.fakes.arxiv import parse
from tests.fakes.papers import PAPERS

SYNTAX = st.sampled_from(
    ["AND", "OR", "ANDNOT", "ti:", "cat:cs.CL", '"', "(", ")", "-", "*", "[", "\\", " ", "graph"]
)
TEXTS = st.lists(st.text(max_size=12) | SYNTAX, max_size=30).map("".join)
SCOPES = st.builds(
    Scope,
    categories=st.lists(st.sampled_from(["cs", "cs.cl", "hep-th"]), max_size=2),
    since=st.none() | st.dates(),
    until=st.none() | st.dates(),
)


@given(TEXTS, SCOPES)
def test_any_text_makes_well_formed_queries_of_its_own_words(text, scope):
    queries = arxiv_queries(text, scope)
    assert bool(queries) == bool(terms(text))
    assert len(queries) == len(set(queries)) <= 3
    for query in queries:
        _, asked = parse(query)
        assert set(asked) == set(terms(text))
        assert len(set(asked)) <= MOST_TERMS
        assert not re.search(r"all:[^ ]*[-:\"*\[\\]", query)


@given(st.lists(st.sampled_from(" ".join(paper.title for paper in PAPERS).split()), min_size=1, max_size=9))
def test_each_looser_query_finds_all_that_the_one_before_did(words):
    found = [
        set(map(id, filter(parse(query)[0], PAPERS))) for query in arxiv_queries(" ".join(words), Scope())
    ]
    assert all(found[i] <= found[i + 1] for i in range(len(found) - 1))


def test_a_question_requires_its_telling_words():
    first, *_ = arxiv_queries("What recent papers use BERT's self-attention?", Scope())
    assert first == "(all:bert AND all:self AND all:attention)"


def test_filters_bind_the_whole_of_a_relaxed_query():
    scope = Scope(categories=["cs.cl"], since=date(2023, 1, 1), until=date(2023, 6, 30))
    assert arxiv_queries("graph networks", scope)[-1] == (
        "(all:graph OR all:networks) AND cat:cs.CL AND submittedDate:[202301010000 TO 202306302359]"
    )


def test_other_scripts_numbers_and_stop_words_are_searched_for():
    firsts = [arxiv_queries(text, Scope())[0] for text in ("量子", "Нейросети", "2024", "To be")]
    assert firsts == ["all:量子", "all:нейросети", "all:2024", "(all:to AND all:be)"]
