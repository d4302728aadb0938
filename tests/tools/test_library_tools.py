import gzip
import json

import pytest

from tests.fakes.papers import PAPERS
from tools import benchmark_library, evaluate_search


@pytest.fixture
def data(tmp_path):
    corpus = [
        {"id": p.id, "title": p.title, "abstract": p.abstract, "month": p.published[:7]} for p in PAPERS
    ]
    corpus[21]["notes"] = "Mentions zebras."  # the baseline reads no notes
    questions = [
        {"question": "Papers on oversmoothing?", "gold": [PAPERS[12].id]},
        {"question": "Anything on zebras?", "gold": [PAPERS[21].id]},
    ]
    for name, rows in (("arxiv/all", corpus), ("eval/litsearch-dev", questions)):
        path = tmp_path / "data" / f"{name}.jsonl.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return str(tmp_path / "data")


def test_the_search_evaluation_compares_with_the_baseline(data, capsys):
    evaluate_search.main([data])
    table = capsys.readouterr().out
    assert "| 2 | 2 | BM25 baseline | 0.500 |" in table
    assert "| 2 | 2 | lexical | 1.000 | +0.500 |" in table


def test_the_benchmark_measures_each_size_and_both_searches(data, capsys):
    benchmark_library.main([data, "--repeats", "1", "--questions", "1"])
    table = capsys.readouterr().out
    assert all(f"indexing {size} records" in table for size in (3, 15, 30))
    assert table.count("| Ratio |") == 2
