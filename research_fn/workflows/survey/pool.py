"""The candidates of a survey, and which of them are in."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.evidence.merge import merge, same_paper
from research_fn.evidence.rank import bm25, fuse
from research_fn.records.paper import Paper
from research_fn.records.survey import MOST_PAPERS, Candidate, Exclusion, Screening, Work

DROPPED = "dropped by you"
WITHDRAWN = "withdrawn"
OVER_LIMIT = f"over the limit of {MOST_PAPERS} papers"
NOT_CHOSEN = "not chosen by the model"
RANKED_LOW = "ranked too low"


@dataclass
class Pool:
    papers: dict[str, Paper] = field(default_factory=dict)
    rankings: list[list[str]] = field(default_factory=list)  # one for each search
    found: int = 0
    added: int = 0
    picks: list[str] = field(default_factory=list)  # of the latest curation, best first
    passed_over: list[str] = field(default_factory=list)  # shown to the model in it, and not picked
    rows: dict[str, Candidate] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # names, which may be of papers not found yet

    def add(self, paper: Paper) -> str:
        """Returns its id. A paper keeps the id under which the person first saw it."""
        self.found += 1
        known = self.papers.get(paper.id) or next(
            (other for other in self.papers.values() if same_paper(other, paper)), None
        )
        paper = merge([known, paper])[0].but(id=known.id) if known else paper
        self.papers[paper.id] = paper
        return paper.id

    def keep(self, paper: Paper) -> None:
        self.dropped -= spellings(paper)
        self.kept += [paper.id] * (paper.id not in self.kept)

    def drop(self, name: str) -> None:
        paper = named(name, self.papers.values())
        self.dropped |= spellings(paper) if paper else {_canonical(name)}
        self.kept = [id_ for id_ in self.kept if not self.is_dropped(self.papers[id_])]

    def is_dropped(self, paper: Paper) -> bool:
        return bool(self.dropped & spellings(paper))

    def ranked(self, words: str) -> list[tuple[Paper, bool]]:
        """The candidates that may be picked, best first, each with whether it has any of these words."""
        open_ = [p for p in self.papers.values() if not p.withdrawn and not self.is_dropped(p)]
        texts = [f"{paper.title}. {paper.abstract or paper.notes}" for paper in open_]
        scores = dict(zip((paper.id for paper in open_), bm25(words, texts), strict=True))
        order = fuse([sorted(scores, key=lambda id_: -scores[id_]), *self.rankings])
        return [(self.papers[id_], scores[id_] > 0) for id_ in order if id_ in scores]

    @property
    def chosen(self) -> list[Paper]:
        """The person's own choices outrank the model's at the limit."""
        picks = [id_ for id_ in self.picks if not self.is_dropped(self.papers[id_])]
        room = list(dict.fromkeys(self.kept + picks))[:MOST_PAPERS]
        return [self.papers[id_] for id_ in dict.fromkeys(picks + self.kept) if id_ in room]

    @property
    def shortlist(self) -> list[Candidate]:
        return [
            (self.rows.get(paper.id) or candidate(paper, "Added by you.")).but(kept=paper.id in self.kept)
            for paper in self.chosen
        ]

    @property
    def screening(self) -> Screening:
        included = [paper.id for paper in self.chosen]
        excluded = [
            Exclusion(**dict(Work.of(paper)), reason=self._why_not(paper))
            for paper in (self.papers[id_] for id_ in fuse([*self.rankings, list(self.papers)]))
            if paper.id not in included
        ]
        duplicates = self.found - len(self.papers)
        return Screening(
            found=self.found, added=self.added, duplicates=duplicates, excluded=excluded, included=included
        )

    def _why_not(self, paper: Paper) -> str:
        reasons = {
            DROPPED: self.is_dropped(paper),
            OVER_LIMIT: paper.id in self.picks + self.kept,
            WITHDRAWN: paper.withdrawn,
            NOT_CHOSEN: paper.id in self.passed_over,
        }
        return next((reason for reason, applies in reasons.items() if applies), RANKED_LOW)


def candidate(paper: Paper, reason: str) -> Candidate:
    record = paper.model_dump(include=set(Candidate.model_fields))
    return Candidate(**record, reason=reason).but(abstract=paper.abstract[:2000], authors=paper.authors[:10])


def named(name: str, papers: Iterable[Paper]) -> Paper | None:
    """The paper that has this arXiv id, DOI or citation key, in any spelling."""
    name = _canonical(name)
    return next((paper for paper in papers if name in spellings(paper)), None)


def spellings(paper: Paper) -> set[str]:
    return {name.casefold() for name in (paper.id, paper.arxiv_id, paper.doi, paper.citation_key) if name}


def _canonical(name: str) -> str:
    return (arxiv_id(name) or doi(name) or name).casefold()
