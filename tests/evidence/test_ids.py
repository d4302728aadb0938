import pytest

from research_fn.evidence.ids import arxiv_id, arxiv_ids_in, doi


@pytest.mark.parametrize(
    "spelling",
    [
        "1706.03762",
        " 1706.03762v5\n",
        "arXiv:1706.03762v2 [cs.CL]",
        "ARXIV: 1706.03762",
        "https://arxiv.org/abs/1706.03762?context=cs",
        "http://export.arxiv.org/pdf/1706.03762v1.pdf",
        "arxiv.org/html/1706.03762v7/#S3",
        "https://huggingface.co/papers/1706.03762",
        "https://www.alphaxiv.org/abs/1706.03762v2",
        "https://arxiv.org/ftp/arxiv/papers/1706/1706.03762.pdf",
        "oai:arXiv.org:1706.03762",
        "10.48550/arXiv.1706.03762",
        "https://doi.org/10.48550%2FarXiv.1706.03762",
    ],
)
def test_every_usual_spelling_gives_the_same_id(spelling):
    assert arxiv_id(spelling) == "1706.03762"


def test_an_old_id_loses_its_subject_and_version():
    assert arxiv_id("https://arxiv.org/abs/math.CA/0611800v2") == "math/0611800"
    assert arxiv_id("Hep-Th/9901001") == "hep-th/9901001"


@pytest.mark.parametrize(
    "text",
    ["", "1713.03762", "1706.037621", "https://example.org/abs/1706.03762", "notes/9901001", "١٧٠٦.٠٣٧٦٢"],
)
def test_other_text_is_no_id(text):
    assert arxiv_id(text) is None


def test_ids_are_found_in_prose_but_not_in_dois_or_decimals():
    text = (
        "See arXiv preprint arXiv:1706.03762, CoRR abs/1406.2661 and "
        "[x](https://arxiv.org/pdf/2004.04906v3.pdf). "
        "Also hep-th/9901001 and 1706.03762v2 again, doi:10.1145/1201.1234, at a cost of 2001.2345."
    )
    assert arxiv_ids_in(text) == ["1706.03762", "1406.2661", "2004.04906", "hep-th/9901001"]


def test_a_doi_is_lower_case_without_its_link():
    assert doi("https://doi.org/10.1000/AB%3C1%3E") == doi("doi: 10.1000/ab<1>.") == "10.1000/ab<1>"
    assert doi("https://example.org/10.1000/ab") is None
