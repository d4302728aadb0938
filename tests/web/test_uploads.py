"""Uploaded libraries, from the request to their removal."""

import os

from research_fn.runs import Runs
from research_fn.sources import fulltext
from research_fn.sources.library import reading
from tests.fakes.documents import pdf_paper
from tests.fakes.processes import CHECKOUT

LIBRARY = (CHECKOUT / "examples/reading-list.bib").read_bytes()
PDF = pdf_paper("Sorting Pebbles by Weight", ["The rule stores the mean weight of each kind. " * 30])


def kept(tmp_path):
    home = tmp_path / "home"
    return sorted(path.name for path in home.glob("uploads/*/*")), len([*home.glob("libraries/*.sqlite")])


def test_an_upload_is_searched_and_goes_with_the_last_run_that_uses_it(api, arxiv, tmp_path):
    upload = api.upload("../../my refs.bib", LIBRARY).json()
    assert api.upload("my refs.bib", LIBRARY).json() == upload
    for name in "ab":
        run = api.start("dense passage retrieval", id=name, depth=0, library=upload["id"], offline=True)
        assert run["status"] == "complete" and all(paper["in_library"] for paper in run["references"])
    assert run["references"] and arxiv.requests == []
    api.delete("/runs/a")
    assert kept(tmp_path) == (["my refs.bib"], 1)
    api.delete("/runs/b")
    assert kept(tmp_path) == ([], 0)


def test_an_uploaded_pdf_can_be_reproduced_and_a_bibliography_cannot(api, tmp_path):
    run = api.start(api.upload("pebbles.pdf", PDF).json()["id"], kind="reproduce", id="a")
    assert run["checkpoint"]["paper"]["title"] == "Sorting Pebbles by Weight"
    assert "Sorting Pebbles by Weight" in api.get("/").text and str(tmp_path) not in api.get("/view/a").text
    api.delete("/runs/a")
    assert kept(tmp_path) == ([], 0)
    refused = api.post(
        "/runs", json={"kind": "reproduce", "topic": api.upload("a.bib", LIBRARY).json()["id"]}
    )
    assert (refused.status_code, "Only a PDF" in refused.text) == (422, True)


def test_a_useless_or_oversized_upload_is_refused_by_name_and_not_kept(api, tmp_path, monkeypatch):
    monkeypatch.setattr(fulltext, "LARGEST_FILE", 2**20)
    monkeypatch.setattr(reading, "LARGEST_BIBLIOGRAPHY", 2 * 2**20)
    for name, content, status, cause in (
        ("empty.bib", b"", 422, "empty.bib holds no usable paper"),
        ("scan.pdf", b"%PDF-1.4 nothing", 422, "scan.pdf: "),
        ("..", b"\0\1\2", 422, "library is not a text file"),
        ("large.pdf", b" " * (2**20 + 1), 413, "large.pdf is over the limit of 1 MB"),
        ("large.bib", b" " * 4 * 2**20, 413, "The request is over the limit of 2 MB"),
    ):
        response = api.upload(name, content)
        assert (response.status_code, response.json()["detail"][: len(cause)]) == (status, cause)
    assert kept(tmp_path) == ([], 0)


async def test_pruning_removes_only_the_old_uploads_that_no_run_uses(api, tmp_path):
    used, unused, _ = (api.upload(f"{name}.bib", LIBRARY).json()["id"] for name in ("used", "unused", "new"))
    api.start("dense passage retrieval", depth=0, libraries=[used])
    for id in (used, unused):
        os.utime(tmp_path / "home/uploads" / id, (0, 0))
    async with Runs() as runs:
        await runs.prune()
    assert kept(tmp_path) == (["new.bib", "used.bib"], 2)
