import os
import subprocess
import sys

import pytest

from research_fn.records.paper import Paper, Passage
from research_fn.settings import Settings
from research_fn.sources.ranker import Ranker
from tests.fakes.embedding_model import Hub, model_files

FILES = model_files([["car", "cars", "automobile"], ["soup", "recipes"], ["tides"]])
SOUP, TIDES, AUTOMOBILE = (Paper(id=title, title=title) for title in ("soup", "tides", "automobile"))
PASSAGES = [Passage.of("p", text) for text in ("Soup recipes.", "On tides.", "An automobile.")]
RANK_IN_A_PROCESS = """
from research_fn.records.paper import Passage
from research_fn.settings import Settings
from research_fn.sources.ranker import Ranker
ranker = Ranker(Settings(reranker="example/tiny"))
[best] = ranker.passages("cars", [Passage.of("p", "soup"), Passage.of("p", "automobile")], 1)
print(best.text, ranker.notes)
"""


@pytest.fixture
def model(tmp_path):
    pytest.importorskip("onnxruntime")
    for name, data in FILES.items():
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "model" / name).write_bytes(data)
    return tmp_path / "model"


def best(ranker):
    return ranker.passages("cars", PASSAGES, 1)[0].text


def rank_in_a_process(tmp_path, hub_url):
    """The hub's client reads its address once, on import."""
    env = os.environ | {"HF_ENDPOINT": hub_url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
    command = [sys.executable, "-c", RANK_IN_A_PROCESS]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.strip()


def test_one_source_keeps_its_order_without_embeddings():
    ranker = Ranker(Settings())
    assert ranker.papers("tides", [[SOUP, TIDES, AUTOMOBILE], []], 2) == [SOUP, TIDES]
    assert ranker.notes == []


def test_a_paper_that_two_sources_found_appears_once_and_first():
    preprint = Paper(id="2001.00001", title="A long and distinctive title on tides")
    published = Paper(id="10.1000/x", title=preprint.title, venue="A Journal")
    found = Ranker(Settings()).papers("tides", [[SOUP, published], [AUTOMOBILE, preprint]], 5)
    assert [paper.id for paper in found] == ["2001.00001", "soup", "automobile"]
    assert found[0].venue == "A Journal"


def test_passages_that_share_words_with_the_question_come_first():
    assert Ranker(Settings()).passages("the tide", PASSAGES, 2) == [PASSAGES[1], PASSAGES[0]]


def test_embeddings_find_a_passage_that_shares_no_word_with_the_question(model):
    assert best(Ranker(Settings())) == "Soup recipes."
    assert best(Ranker(Settings(reranker=str(model)))) == "An automobile."


def test_embeddings_lift_a_paper_that_means_the_same(model):
    found = Ranker(Settings(reranker=str(model))).papers("cars", [[SOUP, TIDES, AUTOMOBILE]], 3)
    assert found.index(AUTOMOBILE) < found.index(TIDES)


def test_texts_that_were_embedded_before_need_no_model(model):
    best(Ranker(Settings(reranker=str(model))))
    (model / "tokenizer.json").unlink()
    ranker = Ranker(Settings(reranker=str(model)))
    assert (best(ranker), ranker.notes) == ("An automobile.", [])


def test_a_damaged_cache_of_vectors_does_no_harm(model):
    settings = Settings(reranker=str(model))
    best(Ranker(settings))
    (cache,) = settings.home.rglob("embeddings.sqlite")
    cache.write_bytes(b"damaged" * 1000)
    assert best(Ranker(settings)) == "An automobile."


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("no model")])
def test_an_unusable_model_leaves_the_lexical_order_and_a_note(model, damage):
    damage(model / "onnx" / "model.onnx")
    ranker = Ranker(Settings(reranker=str(model)))
    assert best(ranker) == "Soup recipes."
    assert "Ranked by words alone" in ranker.notes[0]
    assert ranker.pool == Ranker(Settings()).pool


def test_without_the_extra_ranking_is_lexical_and_says_nothing(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    ranker = Ranker(Settings(reranker=str(model)))
    assert (best(ranker), ranker.notes) == ("Soup recipes.", [])


@pytest.mark.usefixtures("model")
def test_the_model_is_downloaded_by_name_once(tmp_path, monkeypatch):
    with Hub(FILES) as hub:
        assert rank_in_a_process(tmp_path, hub.url) == "automobile []"
    monkeypatch.setenv("RESEARCH_HOME", str(tmp_path / "another"))
    assert rank_in_a_process(tmp_path, hub.url) == "automobile []"


@pytest.mark.usefixtures("model")
def test_an_unreachable_hub_is_named_in_a_note(tmp_path):
    with Hub({}) as hub:
        pass
    printed = rank_in_a_process(tmp_path, hub.url)
    assert printed.startswith("soup ")
    assert "could not be downloaded" in printed
