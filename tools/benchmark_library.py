"""Measure how a library scales: indexing at two sizes, and a repeated search against bare FTS5.

    python tools/benchmark_library.py ../shared/data

The folder holds arxiv/*.jsonl.gz (the records) and eval/litsearch-dev.jsonl.gz (the questions).
Every figure is of a whole process. The two searches alternate, so that load affects both alike.
"""

import argparse
import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from research_fn.evidence.words import STOP_WORDS

BARE = """
import sqlite3, sys
sql = "SELECT id, title FROM papers WHERE papers MATCH ? ORDER BY rank LIMIT 10"
print(sqlite3.connect(sys.argv[1]).execute(sql, [sys.argv[2]]).fetchall())
"""
# The peak memory of a child counts its parent's, so a small process starts the one that is measured.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost(command: list[object], home: Path) -> Cost:
    env = os.environ | {"RESEARCH_HOME": str(home), "RESEARCH_RERANKER": "none"}
    words = [sys.executable, "-c", MEASURE, *map(str, command)]
    done = subprocess.run(words, env=env, cwd=home.parent, stdout=subprocess.PIPE, text=True, check=True)
    return Cost(*map(float, done.stdout.split()))


def typical(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def search(question: str, library: Path) -> list[object]:
    return [sys.executable, "-m", "research_fn", "search", question, "--offline", "--library", library]


def bare_search(question: str, database: Path) -> list[object]:
    words = dict.fromkeys(word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS)
    return [sys.executable, "-c", BARE, database, " OR ".join(f'"{word}"' for word in words)]


def records(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def row(label: str, spent: Cost) -> str:
    return f"| {label} | {spent.seconds:.3f} | {spent.cpu_seconds:.3f} | {spent.megabytes:.0f} |"


def measure(papers: list[dict], questions: list[str], repeats: int, folder: Path) -> None:
    print("| Process | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    for size in (len(papers) // 10, len(papers) // 2, len(papers)):
        library = folder / f"{size}.jsonl"
        library.write_text("".join(f"{json.dumps(paper)}\n" for paper in papers[:size]))
        homes = [folder / f"home-{size}-{n}" for n in range(repeats)]
        spent = typical([cost(search(questions[0], library), home) for home in homes])
        print(row(f"First search, indexing {size:,} records", spent), flush=True)

    database, home = folder / "bare.sqlite", homes[0]
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("CREATE VIRTUAL TABLE papers USING fts5(id UNINDEXED, title, abstract)")
        db.executemany("INSERT INTO papers VALUES (:id, :title, :abstract)", papers)
    short = [" ".join(papers[n]["title"].split()[:4]) for n in range(len(questions))]
    for kind, queries in (("a question", questions), ("four words", short)):
        pairs = [
            (cost(search(query, library), home), cost(bare_search(query, database), home))
            for query in queries * repeats
        ]
        ours, bare = (typical(list(costs)) for costs in zip(*pairs, strict=True))
        print(row(f"Later search, {kind}", ours), row(f"Bare FTS5, {kind}", bare), sep="\n")
        print(f"| Ratio | {ours.seconds / bare.seconds:.1f} | {ours.cpu_seconds / bare.cpu_seconds:.1f} | |")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=27_000)
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    corpus, asked = (
        sorted(options.data.glob("arxiv/*.jsonl.gz")),
        options.data / "eval/litsearch-dev.jsonl.gz",
    )
    if not corpus or not asked.is_file():
        parser.error(f"{options.data} has no records in arxiv/ or no {asked.name} in eval/")
    papers = list({paper["id"]: paper for path in corpus for paper in records(path)}.values())
    questions = [row["question"] for row in records(asked)[: options.questions]]
    with tempfile.TemporaryDirectory() as folder:
        measure(papers[: options.records], questions, options.repeats, Path(folder))


if __name__ == "__main__":
    main()
