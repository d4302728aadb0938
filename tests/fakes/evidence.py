"""Three synthetic papers and their passages, for tests of drafts, reports and verdicts."""

from research_fn.records.paper import ABSTRACT, NOTES, Paper, Passage

SPARSE = Paper(
    id="2401.00001",
    title="Sparse Widgets for Long Documents",
    authors=["Author A", "Author B"],
    year=2024,
    url="https://arxiv.org/abs/2401.00001",
    abstract="We study widgets. Sparse widgets reach 79.1% accuracy on 1,000 documents. Code is public.",
)
DENSE = Paper(
    id="2302.00002",
    title="Dense Gadgets Revisited",
    authors=["Author C"],
    year=2023,
    url="https://arxiv.org/abs/2302.00002",
    abstract="Dense gadgets halve the memory of training. We find no evidence that gadgets improve recall.",
)
NOTED = Paper(id="mine2020", title="Gizmos", notes="Gizmos are the baseline to beat.", in_library=True)
PAPERS = [SPARSE, DENSE, NOTED]

WIDGETS = Passage.of(SPARSE.id, SPARSE.abstract, ABSTRACT)
GADGETS = Passage.of(DENSE.id, DENSE.abstract, ABSTRACT)
LATENCY = Passage.of(SPARSE.id, "Latency falls with pruning. It is 12 ms at best.", "Results", 7)
GIZMOS = Passage.of(NOTED.id, NOTED.notes, NOTES)
PASSAGES = [WIDGETS, GADGETS, LATENCY, GIZMOS]

W, G, L, N = (passage.key for passage in PASSAGES)
