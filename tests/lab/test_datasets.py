import json
import os
import time

import pytest

from research_fn.errors import NotFound, ResearchError
from research_fn.lab import Lab
from research_fn.settings import Settings
from tests.fakes.http import Response

SORTED_BY_LABEL = [{"n": n, "label": n // 500} for n in range(1000)]


def saved_rows(tmp_path, split):
    (file,) = (tmp_path / "home").rglob(f"{split}.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()]


async def test_a_sample_is_spread_over_a_split_that_is_sorted_by_label(hub, tmp_path):
    hub.datasets["a/toy_points"] = {"train": SORTED_BY_LABEL, "test": SORTED_BY_LABEL[:150], "extra": [{}]}
    sample = await Lab(Settings(sample_rows=200)).sample("Toy Points")
    assert (sample.rows, sample.total_rows) == ({"train": 200, "test": 150}, {"train": 1000, "test": 150})
    assert sum(row["label"] for row in saved_rows(tmp_path, "train")) == 100
    assert saved_rows(tmp_path, "test") == SORTED_BY_LABEL[:150]


async def test_a_sample_stays_under_its_share_of_the_bytes(hub, tmp_path):
    hub.datasets["a/big"] = {split: [{"text": "x" * 10_000}] * 300 for split in ("train", "test")}
    sample = await Lab(Settings(sample_megabytes=1)).sample("big", share=0.5)
    assert 2**18 < sample.size <= 2**19
    assert sample.size == sum(file.stat().st_size for file in (tmp_path / "home").rglob("*.jsonl"))


async def test_a_set_that_only_contains_the_name_is_not_taken_for_it(hub):
    hub.datasets["a/fashion_mnist"] = {"test": [{"x": 1}]}
    with pytest.raises(NotFound, match="no data set named MNIST"):
        await Lab(Settings()).sample("MNIST")
    hub.datasets["b/mnist"] = {"test": [{"x": 2}]}
    assert (await Lab(Settings()).sample("MNIST")).dataset == "b/mnist"


async def test_a_sample_is_kept_for_seven_days(hub, tmp_path):
    async def sample_after(days):
        for folder in (tmp_path / "home" / "lab" / "cache").glob("*"):
            os.utime(folder, (time.time() - days * 86400,) * 2)
        return (await Lab(Settings()).sample("set")).first_row

    hub.datasets["a/set"] = {"test": [{"x": 1}]}
    await sample_after(0)
    hub.datasets["a/set"] = {"test": [{"x": 2}]}
    assert [await sample_after(6.9), await sample_after(7.1)] == ['{"x": 1}', '{"x": 2}']


async def test_a_set_that_is_not_ready_or_throttled_is_asked_again(hub):
    hub.datasets["a/set"] = {"test": [{"x": 1}]}
    refusals = [Response({"error": "not ready"}, 500), Response("", 429, {"ratelimit": '"api";r=0;t=0'})]
    hub.intercept = lambda request: refusals.pop() if refusals and request.path == "/rows" else None
    assert (await Lab(Settings()).sample("set")).rows == {"test": 1}


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        (Response("", 503), "answered 503"),
        (Response("", 429, {"ratelimit": '"api";r=0;t=290'}), "answered 429"),
        (Response("<html>"), "no usable answer"),
        (Response({"error": "gated"}, 401), "HF_TOKEN"),
    ],
)
async def test_a_failure_is_named_and_half_a_sample_is_never_kept(hub, response, problem):
    hub.datasets["a/set"] = {"train": [{"x": 1}], "test": [{"x": 2}]}
    hub.intercept = lambda request: response if request.query.get("split") == "test" else None
    with pytest.raises(ResearchError, match=problem):
        await Lab(Settings()).sample("set")
    hub.intercept = lambda request: None
    assert (await Lab(Settings()).sample("set")).rows == {"train": 1, "test": 1}


async def test_names_from_the_hub_never_become_paths_outside_the_sample(hub, tmp_path):
    hub.datasets = {"../set": {"test": [{"x": 0}]}, "a/set": {"../../escaped": [{"x": 1}], "ok": [{"x": 2}]}}
    sample = await Lab(Settings()).sample("set")
    assert (sample.dataset, sample.rows) == ("a/set", {"ok": 1})
    assert not list(tmp_path.rglob("escaped*"))
