from research_fn.evidence.phrases import key_phrases, mentions


def phrases_of(*titles, known="widgets"):
    texts = {str(n): title for n, title in enumerate([*titles, *(f"Widget {n}" for n in range(8))])}
    return key_phrases(texts, texts, known, 3)


def test_a_subtopic_is_a_whole_phrase_that_several_papers_share():
    titles = ["Accelerating large language models", "Widgets for large language models", "On rare gears"]
    assert phrases_of(*titles) == ["large language models"]


def test_the_topic_and_its_acronym_are_no_subtopics():
    titles = ["Graph neural networks", "On graph neural networks", "GNNs", "On GNNs"]
    assert phrases_of(*titles, known="graph neural networks") == []


def test_a_phrase_is_mentioned_in_any_inflection_but_not_scattered():
    assert mentions("We prune Language Models.", "language model")
    assert not mentions("We model a language.", "language model")
