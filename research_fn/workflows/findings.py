from collections.abc import Iterable
from dataclasses import dataclass, field

from research_fn.records.coverage import Coverage
from research_fn.records.paper import Paper, Passage


@dataclass
class Findings:
    """All the evidence that one run has seen, in the order it came. Nothing else can be cited."""

    papers: dict[str, Paper] = field(default_factory=dict)
    passages: dict[str, Passage] = field(default_factory=dict)
    ranks: dict[str, int] = field(default_factory=dict)  # each passage's best place in any result
    branches: dict[str, str] = field(default_factory=dict)  # the summary of each child, by topic
    coverage: Coverage = field(default_factory=Coverage)

    def add(self, papers: Iterable[Paper], passages: Iterable[Passage], coverage: Coverage) -> list[Passage]:
        """Returns the passages that are new."""
        self.coverage += coverage
        for paper in papers:
            if paper.id not in self.papers or paper.withdrawn:
                self.papers[paper.id] = paper
        new = []
        for rank, passage in enumerate(passages):
            self.ranks[passage.key] = min(rank, self.ranks.get(passage.key, rank))
            if passage.key not in self.passages:
                self.passages[passage.key] = passage
                new.append(passage)
        return new

    def best(self) -> list[Passage]:
        return sorted(self.passages.values(), key=lambda passage: self.ranks[passage.key])

    def report(self, problem: str) -> None:
        self.coverage += Coverage(problems=[problem])
