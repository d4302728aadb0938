from research_fn.evidence.merge import merge
from research_fn.records.paper import Paper

TITLE = "Counting sheep with very small transformers"


def test_a_duplicate_keeps_the_first_place_and_gains_the_arxiv_id():
    own = Paper(id="sheep24", title=TITLE.upper() + ".", notes="Mine.", citation_key="sheep24")
    other = Paper(id="other", title="Another")
    preprint = Paper(id="2401.90001", title=TITLE, abstract="We count.", withdrawn=True)
    first, second = merge([own, other, preprint])
    assert (first.id, first.notes, first.abstract, first.withdrawn) == (
        "2401.90001",
        "Mine.",
        "We count.",
        True,
    )
    assert second == other


def test_a_later_record_can_join_two_earlier_ones():
    preprint, article = (
        Paper(id="2401.90001", title="First title"),
        Paper(id="10.1000/x", title="Second title"),
    )
    both = Paper(id="key", title="Third title", arxiv_id="2401.90001", doi="10.1000/X")
    assert [paper.id for paper in merge([preprint, article, both, article])] == ["2401.90001"]


def test_papers_that_only_share_a_title_stay_apart():
    for pair in (
        [Paper(id="2401.90001", title=TITLE), Paper(id="2401.90002", title=TITLE)],
        [Paper(id="a", title="Editorial"), Paper(id="b", title="Editorial")],
        [Paper(id="a", title=TITLE, authors=["Author A"]), Paper(id="b", title=TITLE, authors=["Author B"])],
    ):
        assert merge(pair) == pair
