from research_fn.evidence.rank import bm25, fuse, stem


def test_inflections_accents_and_case_share_a_stem():
    assert stem("Retrieving") == stem("retrieval") == stem("retrieves")
    assert stem("Schrödinger") == stem("schrodinger")
    assert stem("検索") == "検索"


def test_a_rare_word_counts_for_more_than_a_common_one():
    common, rare, _, neither = bm25("sparse models", ["large model", "sparse matrix", "small model", "a cat"])
    assert rare > common > neither == 0


def test_the_shorter_of_two_matching_texts_scores_higher():
    short, long = bm25("graphs", ["a graph", "a graph among trees, lists, heaps and queues"])
    assert short > long


def test_nothing_to_match_scores_zero():
    assert bm25("the", ["the cat"]) == [0]
    assert bm25("cat", ["", "the"]) == [0, 0]
    assert bm25("cat", []) == []


def test_fusion_prefers_what_several_rankings_agree_on():
    assert list(fuse([["a", "b"], ["c", "b"]])) == ["b", "a", "c"]
