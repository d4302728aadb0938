"""The REST API over embedded runs, on a real socket."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fakes.experimenter import PAPER
from tests.fakes.model import refusal
from tests.fakes.processes import CHECKOUT
from tests.fakes.surveyor import install_surveyor

TOPIC = "graph neural networks"


def test_a_run_starts_at_once_streams_its_changes_and_is_the_same_for_the_same_id(api, model):
    gate = threading.Event()
    model.script = lambda body: gate.wait(30) and None
    body = {"topic": TOPIC, "id": "a", "max_cost": 0.5, "since": 2020, "category": "cs.LG", "model": None}
    started = api.post("/runs", json=body)
    assert (started.status_code, started.headers["location"]) == (202, "/runs/a")
    assert api.get("/runs/a/wait?timeout=0.05").json()["status"] == "running"
    assert api.get("/runs/a/export").status_code == api.delete("/runs/a").status_code == 409

    with api.events("a") as first, api.events("a") as second:
        assert next(first)["status"] == next(second)["status"] == "running"
        gate.set()
        *_, run = first
        assert [*second][-1] == run == api.get("/runs/a?progress=true").json()
    assert (run["status"], run["budget"]["usd"], len(run["progress"]["branches"])) == ("complete", 0.5, 2)
    with api.events("a") as rejoined:
        assert [*rejoined] == [run]

    calls = len(model.calls)
    assert api.post("/runs", json=body).json()["summary"] == run["summary"]
    assert api.post("/runs", json=body | {"topic": "another"}).status_code == 409
    assert len(model.calls) == calls
    exported = api.get("/runs/a/export?format=bibtex")
    assert exported.headers["content-disposition"] == 'attachment; filename="a.bib"'
    assert exported.text.count("\n@") + 1 == len(run["references"])
    assert api.delete("/runs/a").status_code == 204
    assert api.get("/runs").json()["runs"] == []


def test_a_survey_is_answered_at_each_checkpoint_and_listed_first_while_it_waits(api, model):
    install_surveyor(model, picks=3)
    run = api.start(kind="survey", id="survey")
    for name in ("newer", "newest"):
        api.start(id=name, depth=0)
    page = api.get("/runs?limit=2").json()
    assert ([run["id"] for run in page["runs"]], page["total"]) == (["survey", "newest"], 3)
    assert [run["id"] for run in api.get("/runs?limit=2&offset=2").json()["runs"]] == ["newer"]

    topic, run = run["checkpoint"], api.answer(run, "approve")
    stale = api.post("/runs/survey/answer", json={"action": "approve", "checkpoint": topic["id"]})
    assert (stale.status_code, "stale" in stale.text) == (409, True)
    assert api.post("/runs/survey/answer", json={"action": "dance"}).status_code == 422
    dropped = run["checkpoint"]["papers"][0]["id"]
    run = api.answer(api.answer(api.answer(run, "edit", drop=dropped), "approve"), "approve")
    assert dropped not in [paper["id"] for paper in run["references"]]
    run = api.answer(api.answer(run, "revise", section=1), "revise", sections=[1, 2], text="Shorter.")
    assert [section["revisions"] for section in run["checkpoint"]["sections"]][:3] == [2, 1, 0]
    assert api.answer(run, "approve")["status"] == "complete"


def test_a_stream_follows_a_run_through_a_pause_and_tells_of_its_deletion(api, model):
    model.script = lambda body: refusal(404, "No such model.", code="model_not_found")
    assert {api.start(id=name, depth=0)["status"] for name in "abc"} == {"paused"}
    model.script = lambda body: None
    with api.events("a") as events:
        assert next(events)["status"] == "paused"
        assert api.post("/runs/a/resume", json={"model": "gpt-5.4-mini"}).is_success
        assert [*events][-1]["status"] == "complete"
    assert model.calls[-1]["model"] == "gpt-5.4-mini"
    with api.events("b") as events:
        next(events)
        api.delete("/runs/b")
        assert "no run b" in [*events][-1]["detail"]
    assert api.post("/runs/c/cancel").json()["status"] == "cancelled"
    assert api.post("/runs/c/resume").json()["status"] == "cancelled"


def test_a_paper_is_ingested_once_whatever_its_spelling_and_costs_nothing(api, arxiv, model):
    arxiv.papers.append(PAPER)
    leads = ["", "arXiv:", "https://arxiv.org/abs/", "http://arxiv.org/pdf/", "doi.org/10.48550/arXiv."]
    urls = [f"{lead}{PAPER.id}{version}" for lead in leads for version in ("", "v2")]
    with ThreadPoolExecutor(len(urls)) as pool:
        replies = [*pool.map(lambda url: api.post("/ingest", json={"title": "Pebbles", "url": url}), urls)]
    assert {(reply.status_code, reply.json()["id"]) for reply in replies} == {(202, f"paper-{PAPER.id}")}
    run = api.wait(replies[0])
    assert run["checkpoint"]["name"] == "approval"
    api.answer(run, "reject")
    assert api.post("/ingest", json={"url": PAPER.id, "guid": "x"}).json()["status"] == "cancelled"
    dois = [api.post("/ingest", json={"url": url}) for url in ("doi:10.1234/A", "https://doi.org/10.1234/a")]
    assert dois[0].json()["id"] == dois[1].json()["id"]
    assert (api.get("/runs").json()["total"], model.calls) == (2, [])


def test_a_paper_that_arxiv_does_not_list_yet_still_waits_for_approval(api):
    assert api.wait(api.post("/ingest", json={"url": "arxiv.org/abs/2612.99999"}))["status"] == "waiting"


def test_the_n8n_workflow_sends_what_ingest_takes(api):
    workflow = json.loads((CHECKOUT / "examples/n8n-ingest.json").read_text())
    feed, webhook = workflow["nodes"]
    assert workflow["connections"][feed["name"]]["main"][0][0]["node"] == webhook["name"]
    item = {"={{ $json.title }}": "Pebbles", "={{ $json.link }}": f"https://arxiv.org/abs/{PAPER.id}"}
    call = webhook["parameters"]
    body = {field["name"]: item[field["value"]] for field in call["bodyParameters"]["parameters"]}
    assert api.request(call["method"], "/" + call["url"].split("/", 3)[3], json=body).status_code == 202


def test_bad_requests_get_a_status_and_a_cause_and_spend_nothing(api, model, arxiv):
    Path("own.bib").write_text("@misc{a, title={Graph neural networks}}")
    Path("own.pdf").write_text("%PDF-")
    starts = [
        ({}, "topic"),
        ({"topic": " "}, "empty"),
        ({"topic": "\ud800"}, "topic"),
        ({"topic": TOPIC, "kind": "essay"}, "kind"),
        ({"topic": TOPIC, "depth": 6}, "0 to 5"),
        ({"topic": TOPIC, "max_cost": float("nan")}, "max_cost"),
        ({"topic": TOPIC, "since": "soon"}, "not a date"),
        ({"topic": TOPIC, "id": ".."}, "dots"),
        ({"topic": TOPIC, "base_url": arxiv.url}, "base_url"),
        ({"topic": TOPIC, "check_paper": True}, "check_paper"),
        ({"topic": TOPIC, "library": "own.bib"}, "cannot name a file"),
        ({"topic": TOPIC, "libraries": [str(Path("own.bib").absolute())]}, "cannot name a file"),
        ({"topic": TOPIC, "libraries": [f"upload-{'0' * 32}"]}, "no upload"),
        *(
            ({"topic": name, "kind": "reproduce"}, "arXiv id")
            for name in ("own.pdf", str(Path("own.pdf").absolute()), f"{arxiv.url}/pdf/{PAPER.id}")
        ),
        ([], "JSON object"),
    ]
    as_json = {"content-type": "application/json"}
    cases = [(api.post("/runs", content=json.dumps(b), headers=as_json), 422, cause) for b, cause in starts]
    cases += [
        (api.post("/runs", content="{", headers=as_json), 422, "JSON object"),
        (api.post("/runs", data={"topic": TOPIC}), 422, "Content-Type"),
        (api.post("/runs", json={"topic": "x" * 1_000_000}), 413, "1 MB"),
        (api.post("/ingest", content=iter([b" " * 600_000] * 2), headers=as_json), 413, "1 MB"),
        (api.post("/ingest", json={"title": "A page", "url": f"{arxiv.url}/page"}), 422, "arXiv id"),
        (api.get("/runs?limit=0"), 422, "limit"),
        (api.get("/runs/a/wait?timeout=nan"), 422, "timeout"),
        (api.get("/runs/a/export?format=exe"), 422, ".pdf"),
        (api.get("/runs/a b"), 422, "letters"),
        (api.get("/nowhere"), 404, "/docs"),
        *((api.get(f"/runs/a{part}"), 404, "no run a") for part in ("", "/wait", "/events", "/export")),
        *((api.post(f"/runs/a/{part}"), 404, "no run a") for part in ("cancel", "resume")),
    ]
    for response, status, cause in cases:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert api.get("/runs").json()["total"] == 0
    assert model.requests == arxiv.requests == []


def test_a_file_that_is_named_like_an_arxiv_id_is_not_opened(api, arxiv):
    arxiv.papers.append(PAPER)
    Path(PAPER.id).write_text("not the paper")
    assert api.start(PAPER.id, kind="reproduce")["checkpoint"]["paper"]["title"] == PAPER.title


def test_a_damaged_run_is_named_and_can_be_deleted(api, tmp_path):
    api.start(id="sound", depth=0)
    (tmp_path / "home/runs/broken.db").write_bytes(b"not a database" * 100)
    response, listing = api.get("/runs/broken"), api.get("/runs").json()
    assert (response.status_code, "damaged" in response.text) == (424, True)
    assert ([run["id"] for run in listing["runs"]], len(listing["problems"])) == (["sound"], 1)
    assert api.delete("/runs/broken").status_code == 204
