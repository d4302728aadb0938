import pytest

from research_fn.records.paper import Paper
from research_fn.sources.screening import screened


def flagged(title="A title", abstract="", comment=""):
    return screened(Paper(id="x", title=title, abstract=abstract), comment).withdrawn


@pytest.mark.parametrize(
    "record",
    [
        {"comment": "This paper has been withdrawn by the author due to an error in Lemma 2"},
        {"comment": "12 pages. Withdrawn"},
        {"comment": "v2: This paper has been withdrawn"},
        {"comment": "Due to an error in Theorem 2 this paper has been withdrawn"},
        {"comment": "We would like to withdraw this submission; the data were wrong"},
        {"comment": "arXiv admin note: This version has been removed by arXiv administrators"},
        {"abstract": "This article was withdrawn."},
        {"abstract": "Withdrawn by the authors."},
        {"title": "RETRACTED ARTICLE: Counting sheep"},
        {"title": "Counting sheep [withdrawn]"},
    ],
)
def test_a_notice_of_withdrawal_is_flagged(record):
    assert flagged(**record)


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Withdrawal symptoms in mice", "abstract": "The drug was withdrawn after a week."},
        {"title": "Withdrawn behaviour in children", "abstract": "Withdrawn children speak less."},
        {"abstract": "We study why a paper is retracted, in 14,000 withdrawn papers."},
        {"abstract": "The study was withdrawn from the registry, so we repeat it."},
        {"comment": "Supersedes arXiv:2401.90001, which has been withdrawn"},
        {"comment": "Theorem 3 has been withdrawn; the rest stands"},
        {"comment": "This paper was withdrawn from the workshop and extended"},
    ],
)
def test_a_paper_that_only_speaks_of_withdrawal_is_not_flagged(record):
    assert not flagged(**record)


def test_a_collaboration_of_thousands_is_cut_to_fifty_authors():
    assert len(screened(Paper(id="x", title="T", authors=["Author A"] * 3000)).authors) == 50
