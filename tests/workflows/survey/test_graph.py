"""The rules of the citation graph, its files, and themes made by code."""

from xml.etree import ElementTree

import pytest

from research_fn.errors import BadInput
from research_fn.evidence.graph import Links, citation_graph
from research_fn.evidence.lineage import extensions, works_cited
from research_fn.evidence.themes import Theme, by_phrases, completed
from research_fn.export import render
from research_fn.records.paper import FullText, Passage
from research_fn.records.run import Run
from research_fn.records.survey import Survey, Work
from tests.fakes.papers import PAPERS

SIEVE = Work(id="2001.00001", title="Sieve: Sorting sand by size", year=2020, author="Müller")


def work(name):
    return Work(id=name, title=f"On {name}")


def graph_of(*papers, topic="sand"):
    return citation_graph(list(papers), topic, lambda work: False)


@pytest.mark.parametrize(
    ("entry", "is_it"),
    [
        ("K. Müller (2020) Sieve: sorting sand by size. In Dunes.", True),
        ("Müller, K.: “SIEVE: Sorting Sand by Size,” Dunes, 2021", True),
        ("Anonymous. An earlier title. arXiv preprint arXiv:2001.00001v3.", True),
        ("K. Müller. Sieve: sorting sand by size and by colour. 2022.", False),
        ("J. Doe. Sieve: sorting sand by size. 1990.", False),
    ],
)
def test_an_entry_is_an_approved_paper_by_its_id_or_its_author_and_whole_title(entry, is_it):
    assert works_cited([entry], [], [SIEVE]) == [SIEVE] * is_it


@pytest.mark.parametrize(
    ("sentence", "extends"),
    [
        ("We extend Sieve to gravel.", True),
        ("Building on Müller et al. (2021), we sort gravel.", True),
        ("Our method is based on the sorter of [3, 7].", True),
        ("Our method is based on the sorter of [17].", False),
        ("Doe extends Sieve to gravel.", False),
        ("We do not build on Sieve.", False),
        ("Like Sieve, we extend the mesh.", False),
        ("We build on Müller et al. (2015).", False),
    ],
)
def test_a_paper_extends_a_work_only_if_it_says_so_of_itself(sentence, extends):
    entries = ["[7] K. Müller. Sieve: Sorting sand by size. 2020."]
    text = FullText(
        paper=PAPERS[0], read_as="pdf", passages=[Passage.of("p", sentence)], bibliography=entries
    )
    assert extensions(text, [SIEVE]) == ({SIEVE.id: sentence} if extends else {})


def test_neighbours_go_by_their_links_and_then_by_the_topic():
    rare = [work(f"rare{n}") for n in range(9)]
    graph = graph_of(
        Links(work("a"), [*rare, work("sand"), work("both")]), Links(work("b"), cited_by=[work("both")])
    )
    assert [node.id for node in graph.nodes] == ["a", "b", "both", "sand", "rare0", "rare1", "rare2"]


def test_a_shared_foundation_takes_two_works_and_a_place_among_a_papers_strongest():
    def shared(*papers):
        edges = graph_of(*papers).edges
        return {(e.source, e.target): e.weight for e in edges if e.relation == "SHARED_FOUNDATION"}

    x, y = work("x"), work("y")
    assert shared(Links(work("a"), [x, y]), Links(work("b"), [x]), Links(work("c"), [y, x])) == {
        ("a", "c"): 2
    }
    assert len(shared(*(Links(work(name), [x, y]) for name in "abcdefghij"))) == 24  # of 45 pairs


def test_the_graph_exports_whole_and_markup_in_a_title_stays_text():
    odd = Work(id='a"<b>', title="</text><script>&\x00\ud800", year=2024)
    graph = graph_of(Links(odd, [SIEVE], [work("later")], {SIEVE.id: "We extend <it>."}))
    run = Run(id="s", kind="survey", topic="<sand>", status="complete", survey=Survey(graph=graph))
    svg, graphml = (ElementTree.fromstring(render(run, format)) for format in ("svg", "graphml"))
    assert not svg.findall(".//{*}script")
    assert "2024 · </text><script>&" in [text.text for text in svg.iterfind("{*}text")]
    assert len(svg.findall("{*}path[{*}title]")) == 3
    assert [node.get("id") for node in graphml.iterfind(".//{*}node")] == [odd.id, SIEVE.id, "later"]
    edges = [(edge.get("target"), edge[0].text) for edge in graphml.iterfind(".//{*}edge")]
    assert edges == [(SIEVE.id, "CITES"), (SIEVE.id, "EXTENDS"), ("later", "CITED_BY")]
    with pytest.raises(BadInput, match="no citation graph"):
        render(run.but(survey=None), "svg")


def test_code_groups_papers_by_their_subject_and_leaves_none_out():
    papers = PAPERS[20:]
    groups = [[paper.id for paper in papers[:5]], [paper.id for paper in papers[5:]]]
    assert sorted(theme.papers for theme in by_phrases(papers, "science")) == groups
    seeds = [Theme("One", groups[0][:1]), Theme("Two", groups[1][:1] + groups[0][:1]), Theme("None", [])]
    assert completed(seeds, papers) == [Theme("One", groups[0]), Theme("Two", groups[1])]
