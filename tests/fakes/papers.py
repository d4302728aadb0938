"""Synthetic papers for the stand-ins to serve. Every title, author and figure is invented."""
# ruff: noqa: E501

import hashlib
import random

from research_fn.records.paper import Paper

# A category, a subject, and five aspects of it: each aspect becomes one paper.
FIELDS = [
    ("cs.LG", "causal inference in neural networks", "counterfactual estimation, hidden confounders, instrumental variables, treatment effects, structure discovery"),
    ("cs.CL", "retrieval augmented language models", "dense passage indexing, citation accuracy, query rewriting, long context, hallucination detection"),
    ("cs.LG", "graph neural networks", "message passing, molecule property prediction, oversmoothing, link prediction, spectral filters"),
    ("cs.CL", "sparse attention in transformers", "block routing, cache compression, sliding windows, expert mixtures, length generalization"),
    ("quant-ph", "quantum error correction", "surface codes, syndrome decoding, leakage removal, magic state distillation, bosonic qubits"),
    ("q-bio.BM", "protein structure prediction", "sequence alignment, side chain packing, antibody loops, diffusion sampling, binding affinity"),
]  # fmt: skip


def invented(paper_id, subject, aspect, category="cs.LG"):
    """A paper on one aspect of a subject, the same every time. Its date follows from its id."""
    dice = random.Random(paper_id)
    name = "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(3)).title()
    before = dice.randrange(500, 750) / 10
    return Paper(
        id=paper_id,
        arxiv_id=paper_id,
        title=f"{name}: {aspect} for {subject}",
        authors=[f"Author {letter}" for letter in dice.sample("ABCDEFGHJKLMNPQRSTUVWXYZ", 2)],
        year=2000 + int(paper_id[:2]),
        published=f"20{paper_id[:2]}-{paper_id[2:4]}-15",
        url=f"https://arxiv.org/abs/{paper_id}",
        categories=[category],
        abstract=(
            f"Work on {subject} is held back by the difficulty of {aspect}. "
            f"We introduce {name}, a method that treats {aspect} as a problem of its own. "
            f"On {dice.randrange(3, 13)} benchmarks for {subject}, {name} raises accuracy from {before}% "
            f"to {before + dice.randrange(30, 200) / 10:.1f}%. "
            f"It runs {dice.randrange(12, 60) / 10} times faster than the strongest baseline. "
            f"Whether these gains hold beyond {dice.randrange(2, 90)},000 examples remains open."
        ),
    )


def papers_about(subject, count=8):
    """Papers that hold every word of the subject, with ids that depend on nothing else."""
    dice = random.Random(hashlib.sha256(subject.encode()).digest())
    aspects = dice.sample([aspect for *_, listed in FIELDS for aspect in listed.split(", ")], count)
    return [
        invented(f"{dice.randrange(20, 26)}{dice.randrange(1, 13):02}.{dice.randrange(50000, 99999)}", subject, aspect)
        for aspect in aspects
    ]  # fmt: skip


# Ids run from 2001.90001 to 2405.90030, beyond the numbers that arXiv has issued.
PAPERS = [
    invented(f"{20 + n}{n + 1:02}.{90001 + 5 * row + n}", subject, aspect, category)
    for row, (category, subject, aspects) in enumerate(FIELDS)
    for n, aspect in enumerate(aspects.split(", "))
]
