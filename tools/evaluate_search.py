"""Measure search, with no language model, on questions whose relevant papers are known.

    python tools/evaluate_search.py ../shared/data

The folder holds arxiv/*.jsonl.gz (the corpus) and eval/*.jsonl.gz (`question` and `gold`, a list of ids).
"""

import argparse
import gzip
import json
import random
import re
import sqlite3
from collections.abc import Callable
from datetime import date
from pathlib import Path
from statistics import mean

from research_fn.evidence.words import STOP_WORDS
from research_fn.records.brief import Scope
from research_fn.settings import Settings
from research_fn.sources.library.library import Library
from research_fn.sources.ranker import Ranker

Method = Callable[[str], list[str]]
CUTOFF = 20


def records(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def baseline(corpus: list[Path], until: date) -> Method:
    """FTS5's BM25 over stemmed titles and abstracts, with the question's words ORed, less stop words."""
    papers = {paper["id"]: paper for path in corpus for paper in records(path)}
    db = sqlite3.connect(":memory:")
    columns = "id UNINDEXED, month UNINDEXED, title, abstract"
    db.execute(f"CREATE VIRTUAL TABLE papers USING fts5({columns}, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO papers VALUES (:id, :month, :title, :abstract)", papers.values())

    def search(question: str) -> list[str]:
        words = [word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
        sql = "SELECT id FROM papers WHERE papers MATCH ? AND month <= ? ORDER BY rank LIMIT ?"
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(words))
        return [id for (id,) in db.execute(sql, [match, f"{until:%Y-%m}", CUTOFF])]

    return search


def product(corpus: list[Path], until: date, settings: Settings) -> Method:
    library, ranker = Library(settings.home), Ranker(settings)
    scope = Scope(libraries=[str(path) for path in corpus], until=until)

    def search(question: str) -> list[str]:
        found = ranker.papers(question, [library.search(question, scope, max(ranker.pool, CUTOFF))], CUTOFF)
        if ranker.notes:
            raise SystemExit(ranker.notes[0])
        return [paper.id for paper in found]

    return search


def recalls(method: Method, questions: list[dict]) -> list[float]:
    return [len(set(method(q["question"])) & set(q["gold"])) / len(set(q["gold"])) for q in questions]


def interval(gains: list[float]) -> str:
    """The 95% interval of the mean gain, by a paired bootstrap over questions."""
    draw = random.Random(0)
    means = sorted(mean(draw.choices(gains, k=len(gains))) for _ in range(2000))
    return f"{means[50]:+.3f} to {means[-51]:+.3f}"


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--until", type=date.fromisoformat, default=date(2024, 9, 30))
    arguments = parser.parse_args(words)
    corpus, until = sorted(arguments.data.glob("arxiv/*.jsonl.gz")), arguments.until
    sets = {path.name.split(".")[0]: records(path) for path in sorted(arguments.data.glob("eval/*.jsonl.gz"))}
    sets = {name: questions for name, questions in sets.items() if "gold" in questions[0]}
    if not corpus or not sets:
        parser.error(f"{arguments.data} has no corpus in arxiv/ or no questions in eval/")

    settings, lexical = Settings.load(), Settings.load(reranker="none")
    methods = {"BM25 baseline": baseline(corpus, until), "lexical": product(corpus, until, lexical)}
    if Ranker(settings).pool != Ranker(lexical).pool:
        methods["with embeddings"] = product(corpus, until, settings)

    print(f"| Set | Questions | Gold papers | Method | Recall@{CUTOFF} | Gain | 95% interval |")
    print("|---" * 7 + "|")
    for name, questions in sets.items():
        size = f"{name} | {len(questions)} | {sum(len(set(q['gold'])) for q in questions)}"
        base: list[float] = []
        for label, method in methods.items():
            scores = recalls(method, questions)
            gains = [score - other for score, other in zip(scores, base, strict=False)]
            gain = f"{mean(gains):+.3f} | {interval(gains)}" if gains else " | "
            print(f"| {size} | {label} | {mean(scores):.3f} | {gain} |", flush=True)
            base = base or scores


if __name__ == "__main__":
    main()
