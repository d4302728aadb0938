"""The web app in real Chromium. With SCREENSHOTS set to a folder, every screen is saved there."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.fakes.experimenter import PAPER, install_experimenter, pebbles
from tests.fakes.model import evidence_in, refusal, topic_of
from tests.fakes.sandboxes import require_bubblewrap
from tests.fakes.serving import web_app
from tests.fakes.surveyor import install_surveyor

TOPIC = "graph neural networks"
PHONE, DESKTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 850}

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    """Playwright's event loop must be gone before the next async test, so each test has its own browser."""
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        if not Path(found := found or playwright.chromium.executable_path).exists():
            pytest.skip("there is no Chromium; install it, or run `playwright install chromium`")
        # No name resolves, so neither the browser nor a page can reach beyond loopback.
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=found, args=[nowhere])
        page, errors = browser.new_page(viewport=DESKTOP), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield page
        browser.close()
        assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    return Path(started.value.path()).read_bytes()


def status_is(page, status):
    expect(page.locator("#run")).to_have_attribute("data-status", status)


def look(page, screen):
    """Every screen fits a phone."""
    for name, size, scheme in (("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], screen
        if folder := os.environ.get("SCREENSHOTS"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=f"{folder}/{screen}-{name}.png", full_page=True)


def test_a_research_goes_by_keyboard_from_a_topic_to_its_evidence_and_a_download(page, api, model):
    gate = threading.Event()
    model.script = lambda body: gate.wait(60) and None if len(body["messages"]) > 2 else None
    page.goto(api.url)
    expect(page.get_by_text("No runs yet.")).to_be_visible()
    look(page, "empty")
    page.get_by_label("Topic").focus()
    page.keyboard.type(f"{TOPIC}\n")
    expect(page.locator(".tree .subject")).to_have_text([TOPIC, f"{TOPIC} methods", f"{TOPIC} evaluation"])
    page.reload()
    expect(page.locator(".tree summary").first).to_contain_text("2 searches")
    look(page, "running")
    gate.set()
    status_is(page, "complete")

    run = json.loads(download(page, "JSON"))
    page.locator(".claim .citation").first.press("Enter")
    expect(page.locator(":popover-open")).to_contain_text(run["claims"][0]["evidence"][0]["quote"])
    expect(page.locator(":popover-open .verdict")).to_have_text(run["claims"][0]["verdict"])
    look(page, "report")
    page.keyboard.press("Escape")
    assert download(page, "Markdown").decode().startswith(run["summary"].partition("\n")[0])
    assert download(page, "PDF").startswith(b"%PDF")


def test_a_survey_is_steered_through_its_four_checkpoints(page, api, model):
    install_surveyor(model, picks=4)
    page.goto(api.url)
    page.get_by_label("Survey").check()
    page.get_by_label("Topic").fill(TOPIC)
    press(page, "Start")
    expect(page.get_by_text("Is this what you meant?")).to_be_visible()
    look(page, "topic")
    press(page, "Approve and search")
    page.get_by_label("Steering").fill("more on molecules")
    press(page, "Approve and analyse")
    expect(page.locator("#decision .refusal")).to_contain_text("Approving would lose your changes")
    press(page, "Steer")
    expect(page.get_by_text("So far: more on molecules")).to_be_visible()
    page.reload()
    look(page, "shortlist")
    first = page.locator("[name=papers]").first
    dropped = first.get_attribute("value")
    first.uncheck()
    press(page, "Approve and analyse")
    expect(page.locator(".drawing svg")).to_be_visible()
    expect(page.locator("#report table").first).to_be_visible()
    look(page, "brief")
    press(page, "Approve and write")
    page.locator("[name=sections][value='2']").check()
    look(page, "review")
    press(page, "Revise")
    expect(page.get_by_text("1 revision", exact=True)).to_be_visible()
    press(page, "Approve")
    status_is(page, "complete")
    papers = [paper["id"] for paper in json.loads(download(page, "JSON"))["references"]]
    assert len(papers) == 3 and dropped not in papers
    assert b"<graphml" in download(page, "GraphML")


def test_a_reproduction_waits_for_its_approval_and_runs_on_the_chosen_tier(page, arxiv, model, tmp_path):
    require_bubblewrap()
    install_experimenter(model)
    with pebbles(arxiv, tmp_path / "git"), web_app(model="small", writer_model="large") as api:
        page.goto(api.url)
        page.get_by_label("Reproduce").check()
        page.get_by_label("Paper", exact=True).fill(f"https://arxiv.org/abs/{PAPER.id}")
        press(page, "Start")
        status_is(page, "waiting")
        page.goto(api.url)
        expect(page.get_by_text("Needs your decision: approval")).to_be_visible()
        look(page, "list")
        page.get_by_role("link", name=PAPER.title).click()
        page.get_by_label("Strong").check()
        look(page, "approval")
        assert model.calls == []
        press(page, "Approve")
        expect(page.locator("#decision")).to_have_count(0)
        page.reload()
        status_is(page, "complete")
        expect(page.locator(".tally button")).to_have_text(["1 verified", "1 failed"])
        look(page, "memo")
        assert download(page, "DOCX").startswith(b"PK")
    assert {call["model"] for call in model.calls} == {"large"}


def test_a_paused_run_on_an_upload_resumes_and_shows_model_text_as_text(page, api, model):
    markup = "<img src=x onerror='document.title=1'><script>document.title=1</script>"
    library = f"@article{{a, title={{Pebbles {markup}}}, abstract={{Pebbles sort well by their weight.}}}}"

    def answer(body):
        keys = [key for key, _ in evidence_in(body)[0]]
        return f"Pebbles weigh 93 grams {markup} [@{keys[0]}]. So $e = mc^2$ holds." if keys else None

    model.script = lambda body: refusal(401, "Bad key.")
    page.goto(api.url)
    page.get_by_label("Topic").fill(f"pebbles {markup}")
    file = {"name": "mine.bib", "mimeType": "text/plain", "buffer": library.encode()}
    page.get_by_label("Library").set_input_files(file)
    page.get_by_label("Offline").check()
    press(page, "Start")
    expect(page.locator("#paused")).to_contain_text("OPENAI_API_KEY")
    look(page, "paused")
    model.script = answer
    model.structured.clear()  # so that no rewrite mends the claim
    press(page, "Resume")
    press(page, "1 unsupported")
    expect(page.locator(":popover-open")).to_contain_text("Pebbles sort well by their weight.")
    expect(page.locator("#report math")).to_be_visible()
    look(page, "unsupported")
    assert topic_of(model.calls[0]) in page.locator("h1").inner_text()
    assert page.locator("main img, main script").count() == 0


def test_a_run_is_cancelled_and_deleted_after_signing_in(page, arxiv, model, monkeypatch):
    monkeypatch.setenv("RESEARCH_API_TOKEN", "a-made-up-token")
    install_surveyor(model)
    with web_app() as api:
        api.headers["authorization"] = "Bearer a-made-up-token"
        api.start(kind="survey", id="s")
        page.goto(f"{api.url}/view/s")
        look(page, "sign-in")
        page.locator("[name=token]").fill("a-made-up-token")
        page.keyboard.press("Enter")
        press(page, "Cancel run")
        status_is(page, "cancelled")
        look(page, "cancelled")
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Delete run")
        expect(page.get_by_text("No runs yet.")).to_be_visible()
        page.goto(f"{api.url}/view/s")
        expect(page.get_by_text("There is no run s")).to_be_visible()
        look(page, "missing")
        page.get_by_role("link", name="API").click()
        expect(page.get_by_text("/runs/{id}/events").first).to_be_visible()
        look(page, "docs")
