"""What a survey finds, and what it shows at each of its four checkpoints."""

from typing import Any, Literal, Self

from research_fn.records.base import Record
from research_fn.records.paper import Paper, Passage, ReadAs

MOST_PAPERS = 50

Relation = Literal["CITES", "CITED_BY", "SHARED_FOUNDATION", "EXTENDS"]


class Work(Record):
    """Just enough of a paper to name it."""

    id: str
    title: str
    year: int | None = None
    author: str = ""  # the first one's family name

    @classmethod
    def of(cls, paper: Paper) -> Self:
        names = paper.authors[0].split() if paper.authors else []
        return cls(id=paper.id, title=paper.title[:200], year=paper.year, author="".join(names[-1:]))


class Angle(Record):
    title: str
    query: str


class Candidate(Record):
    """A shortlisted paper, and its row of the first method table, which rests on the abstract alone."""

    id: str
    title: str
    authors: list[str] = []
    year: int | None = None
    url: str | None = None
    withdrawn: bool = False
    in_library: bool | None = None
    abstract: str = ""
    reason: str = ""
    kept: bool = False  # by the person, so that no steering removes it
    model_type: str = ""
    datasets: list[str] = []
    metrics: list[str] = []
    benchmarks: list[str] = []


class Exclusion(Work):
    reason: str = ""


class Screening(Record):
    """`found` is `duplicates`, plus the excluded, plus the included."""

    found: int = 0
    added: int = 0  # those of the found that the person named by id
    duplicates: int = 0
    excluded: list[Exclusion] = []
    included: list[str] = []


class Finding(Record):
    text: str
    keys: list[str]  # of the analysis's passages that say so


class Analysis(Record):
    """One approved paper. What it does not say is empty."""

    paper: Paper
    read_as: ReadAs
    core_claim: Finding | None = None
    method: Finding | None = None
    datasets: list[Finding] = []
    metrics: list[Finding] = []
    benchmarks: list[Finding] = []
    limitations: list[Finding] = []
    works_cited: list[Work] = []
    passages: list[Passage] = []  # those that the fields point at come first
    by_code: bool = False  # no model's analysis could be used, so the core claim is a quoted sentence


class Row(Record):
    paper_id: str
    cells: list[str]


class Comparison(Record):
    columns: list[str] = []
    rows: list[Row] = []


class Node(Work):
    approved: bool = False  # else a neighbour


class Edge(Record):
    """Reads as "source RELATION target". The source is always an approved paper."""

    source: str
    target: str
    relation: Relation
    weight: int = 1  # of SHARED_FOUNDATION: how many works both cite
    quote: str = ""  # of EXTENDS: the source's sentence that says so


class Graph(Record):
    nodes: list[Node] = []
    edges: list[Edge] = []


class Guidance(Record):
    """The writer's brief."""

    angle: str = ""
    audience: str = ""
    emphasis: str = ""
    comparisons: str = ""
    instructions: str = ""  # anything else, in free text


class Section(Record):
    number: int  # the introduction is 1, and the conclusion is the last
    title: str
    papers: list[str] = []  # of a theme
    text: str = ""  # as it stands in the summary, without its heading
    revisions: int = 0  # those that the person asked for


class Survey(Record):
    """What a survey found, besides its text. Parts that it did not get to are empty."""

    understood: str = ""
    angles: list[Angle] = []
    steering: list[str] = []
    screening: Screening = Screening()
    analyses: list[Analysis] = []
    table: Comparison = Comparison()
    graph: Graph = Graph()
    brief: Guidance | None = None
    sections: list[Section] = []


class Stop(Record):
    """A checkpoint's shape: `Run.checkpoint` has these fields, and an `id`."""

    name: str
    actions: list[str]
    notes: list[str] = []  # what failed or fell back on code since the last answer

    @classmethod
    def parts_of(cls, survey: Survey) -> dict[str, Any]:
        """The fields that show a part of the survey, as JSON."""
        parts = survey.model_dump(mode="json", include=set(cls.model_fields))
        return {name: part for name, part in parts.items() if part is not None}


class TopicStop(Stop):
    """`edit` takes `text`, `angles` or both, and comes back here."""

    name: str = "topic"
    actions: list[str] = ["approve", "edit"]
    topic: str = ""  # as understood
    angles: list[Angle] = []
    steering: list[str] = []  # the corrections so far


class ShortlistStop(Stop):
    """`edit` takes `keep` and `drop`, and `steer` takes `text`. Both come back here."""

    name: str = "shortlist"
    actions: list[str] = ["approve", "edit", "steer"]
    papers: list[Candidate] = []
    others: list[Exclusion] = []  # the candidates that are neither in nor dropped; `keep` brings one in
    steering: list[str] = []


class BriefStop(Stop):
    """`edit` takes `angle`, `audience`, `emphasis`, `comparisons` and `text`, and goes on to write."""

    name: str = "brief"
    actions: list[str] = ["approve", "edit", "finish"]
    brief: Guidance = Guidance()  # the automatic one
    analyses: list[Analysis] = []
    table: Comparison = Comparison()
    graph: Graph = Graph()


class ReviewStop(Stop):
    """`revise` takes `sections` and `text`, and comes back here. The run has the whole summary and claims."""

    name: str = "review"
    actions: list[str] = ["approve", "revise"]
    sections: list[Section] = []


STOPS: dict[str, type[Stop]] = {
    "topic": TopicStop,
    "shortlist": ShortlistStop,
    "brief": BriefStop,
    "review": ReviewStop,
}
