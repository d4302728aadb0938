"""The order of papers and passages: lexical relevance, fused with embeddings where they can be had."""

import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

from research_fn.errors import ResearchError
from research_fn.evidence.merge import merge, same_paper
from research_fn.evidence.rank import bm25, fuse
from research_fn.records.paper import Paper, Passage
from research_fn.settings import Settings

if TYPE_CHECKING:
    from research_fn.sources.embeddings import Embeddings

SEMANTIC_POOL = 100  # also the most texts that one call embeds
_EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")


class Ranker:
    """Cheap to build. Its methods block, and are safe in threads."""

    def __init__(self, settings: Settings) -> None:
        self.notes: list[str] = []
        self._settings = settings
        self._semantic = settings.reranker.lower() != "none" and all(map(find_spec, _EXTRA))
        self._embeddings: Embeddings | None = None
        self._lock = threading.Lock()

    @property
    def pool(self) -> int:
        """How many candidates to ask a library for, even if fewer papers are wanted."""
        return SEMANTIC_POOL if self._semantic else 0

    def papers(self, query: str, rankings: list[list[Paper]], limit: int) -> list[Paper]:
        """One list from several sources' lists, each of them best first."""
        papers = merge(paper for ranking in rankings for paper in ranking)
        texts = [f"{paper.title}. {paper.abstract or paper.notes}" for paper in papers]
        order = list(range(len(papers)))
        if sum(map(bool, rankings)) > 1:
            # A source's first paper may be only the best of a poor lot, so the words have a vote too.
            places = {paper.id: i for i, paper in enumerate(papers)}
            votes = [[_place(paper, papers, places) for paper in ranking] for ranking in rankings]
            order = list(fuse([_best_first(bm25(query, texts)), list(fuse(votes))]))
        return [papers[i] for i in self._with_meaning(query, texts, order)[:limit]]

    def passages(self, question: str, passages: list[Passage], limit: int) -> list[Passage]:
        """The passages that bear most on the question, best first. Ties keep the paper's order."""
        texts = [f"{passage.section or ''} {passage.text}".strip() for passage in passages]
        scores = bm25(question, texts)
        order = self._with_meaning(question, texts, _best_first(scores), scores)
        return [passages[i] for i in order[:limit]]

    def _with_meaning(
        self, query: str, texts: list[str], order: list[int], scores: list[float] | None = None
    ) -> list[int]:
        head = order[:SEMANTIC_POOL]
        if len(head) < 2 or not (similarities := self._similarities(query, [texts[i] for i in head])):
            return order
        by_meaning = [head[i] for i in _best_first(similarities)]
        by_words = [i for i in head if scores is None or scores[i]]
        return [*fuse([by_meaning, by_words]), *order[SEMANTIC_POOL:]]

    def _similarities(self, query: str, texts: list[str]) -> list[float] | None:
        if not self._semantic:
            return None
        try:
            with self._lock:
                if not self._embeddings:
                    from research_fn.sources.embeddings import Embeddings

                    settings = self._settings
                    self._embeddings = Embeddings(settings.reranker, settings.home, settings.cache_megabytes)
            vectors = self._embeddings.of([query, *texts])
        except (ImportError, ResearchError) as error:
            self._semantic = False
            self.notes = [
                f"Ranked by words alone: the reranker {self._settings.reranker} is unavailable, as {error}. "
                "Set RESEARCH_RERANKER to a folder that holds the model, or to none."
            ]
            return None
        return [float(similarity) for similarity in vectors[1:] @ vectors[0]]


def _best_first(scores: list[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda i: -scores[i])


def _place(paper: Paper, merged: list[Paper], places: dict[str, int]) -> int:
    if paper.id in places:
        return places[paper.id]
    return next((i for i, other in enumerate(merged) if same_paper(paper, other)), len(merged) - 1)
