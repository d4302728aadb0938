"""From claims to verdicts, on real bubblewrap and git."""

import csv
import io
import json
import os
import shutil
import time
import zipfile

import pypdfium2
import pytest

from research_fn.evidence.recheck import recheck
from research_fn.export import MEDIA_TYPES, render
from research_fn.runs import Runs
from tests.fakes.experimenter import (
    FALSE,
    SCALED_DOWN,
    SCRIPT,
    TRUE,
    asked,
    claims,
    install_experimenter,
    written,
)
from tests.fakes.model import refusal, schema_of


def verdicts(run):
    return [claim.verdict for claim in run.claims]


def reporting(results):
    return f"import json\njson.dump({results}, open('results.json', 'w'))"


@pytest.fixture
def bare(world, model):
    """The same claims with no repository and no data, which is quicker."""
    model.structured["claims"] = lambda body: claims(body) | {"datasets": [], "repository": "none"}

    def write(*scripts):
        answers = [written(script) if isinstance(script, str) else script for script in scripts]
        model.structured["script"] = lambda body: answers.pop(0) if len(answers) > 1 else answers[0]

    return write


async def test_a_true_claim_is_verified_and_a_false_one_fails(reproduce, world, model, tmp_path):
    run = await reproduce()
    assert (run.status, run.reproduction.verdict) == ("complete", "partial")
    assert [(c.verdict, c.claimed, c.measured, c.unit) for c in run.claims] == [
        ("verified", 92.5, 92.5, "%"),
        ("failed", 71.4, 50, "%"),
    ]
    assert run.claims[1].evidence[0].quote == (
        "The majority baseline reaches an accuracy of 71.4% on the same split."
    )
    assert asked(model) == ["claims", "code_notes", "script", "script"]
    assert "KeyError: 'label'" in model.calls[-1]["messages"][-1]["content"]
    assert run.usage.input_tokens + run.usage.output_tokens == model.billed
    assert not list((tmp_path / "home").rglob("nearest_mean.py"))

    for part in "| 71.4% | 50% | **failed** |", world.commit, SCALED_DOWN, SCRIPT, "KeyError", str(run.usage):
        assert part in run.summary
    files = {name: render(run, name) for name in MEDIA_TYPES if name not in ("svg", "graphml")}
    texts = [files[name].decode() for name in ("md", "html", "json")]
    texts.append(zipfile.ZipFile(io.BytesIO(files["docx"])).read("word/document.xml").decode())
    texts.append(
        "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(files["pdf"]))
    )
    for text in texts:
        assert "measured 50%" in text and "KeyError" in text and "from nearest_mean import fit" in text
    rows = csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig")))
    assert [row["verdict"] for row in rows] == ["verified", "failed"]
    assert recheck(run) == (run.claims, [])
    assert b"Pebbles" in files["bib"] and b"Pebbles" in files["ris"]


async def test_the_writer_never_sees_a_claimed_value(reproduce, world, model):
    def leaky_claims(body):
        found = claims(body)
        for claim in found["claims"]:
            claim["metric"] += f", said to be {claim['value']}"
        return found

    world.git.commit("authors/pebbles", {f"best_{TRUE}.txt": "The baseline gets .714"})
    world.hub.datasets["toy/pebbles"] = {"test": [{"reported": 92.5}]}
    printing = f"print(open('/repo/README.md').read()); raise ValueError({FALSE})"
    install_experimenter(model, printing, repaired="")
    model.structured |= {"claims": leaky_claims, "code_notes": lambda body: {"notes": "It scores 92.50."}}
    await reproduce()
    assert TRUE in json.dumps(model.calls[0])
    repair = model.calls[-1]["messages"]
    assert "Expect an accuracy of <hidden>" in repair[-1]["content"]
    assert "best_<hidden>.txt" in repair[1]["content"]
    for value in TRUE, FALSE, ".925", ".714":
        assert value not in json.dumps(model.calls[1:])


async def test_a_script_that_only_reports_the_papers_numbers_verifies_nothing(reproduce, bare):
    bare(reporting({"claim_1": 92.5, "claim_2": 0.714}))
    run = await reproduce()
    assert [(claim.verdict, claim.measured) for claim in run.claims] == [("not_tested", None)] * 2
    assert "written in the script" in run.summary
    assert (run.status, run.reproduction.verdict) == ("partial", "not_tested")


async def test_a_claim_that_the_script_leaves_out_is_not_tested(reproduce, bare):
    bare("```python\n" + reporting("{'claim_1': sum(range(14)), 'claim_2': None}") + "\n```")
    run = await reproduce()
    assert verdicts(run) == ["verified", "not_tested"]
    assert "Not tested (no. 2): The script did not measure it." in run.summary


async def test_three_bad_scripts_end_the_experiment_and_each_repair_is_told_why(reproduce, bare, model):
    bare("def (", reporting({"accuracy": 1}), "print('```\\n# Heading'); raise SystemExit(4)")
    run = await reproduce()
    assert asked(model).count("script") == 3
    assert "syntax error on line 1" in model.calls[-2]["messages"][-1]["content"]
    assert "none of the keys claim_1, claim_2" in model.calls[-1]["messages"][-1]["content"]
    assert (run.status, verdicts(run)) == ("partial", ["not_tested"] * 2)
    assert "- Experiment: No script worked in 3 attempts. The script ended with exit code 4." in run.summary
    assert b">Heading</h1>" not in render(run, "html")


async def test_a_script_that_overruns_is_stopped_and_repaired(reproduce, bare, model, monkeypatch):
    monkeypatch.setenv("RESEARCH_SANDBOX_SECONDS", "1")
    bare("import time; time.sleep(30)", "")
    await reproduce()
    assert "at most 1 seconds" in model.calls[1]["messages"][0]["content"]
    assert "time limit of 1 s" in model.calls[2]["messages"][-1]["content"]


async def test_a_script_that_was_cut_off_is_never_run(reproduce, bare):
    bare(reporting("{'claim_1': sum(range(14))}") + "\n#" + "x" * 35_000)
    run = await reproduce()
    assert [attempt.trial.sandbox for attempt in run.reproduction.attempts] == [""] * 3
    assert "cut off" in run.coverage.problems[0]


async def test_a_model_may_decline_an_experiment_that_cannot_be_done(reproduce, bare, model):
    bare(written("", "It takes a week on a GPU."))
    run = await reproduce()
    assert asked(model) == ["claims", "script"]
    assert "It takes a week on a GPU." in run.claims[0].reason


async def test_with_no_sandbox_no_script_is_paid_for_and_the_memo_says_what_to_install(
    reproduce, world, model, monkeypatch, tmp_path
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    run = await reproduce()
    assert (run.status, verdicts(run)) == ("partial", ["not_tested"] * 2)
    assert "apt install bubblewrap" in run.summary and world.commit in run.summary
    assert "script" not in asked(model)


async def test_the_budget_ends_the_repairs_and_the_memo_is_still_written(reproduce, bare, model):
    bare("raise SystemExit(1)\n" + "# A long comment.\n" * 300)
    run = await reproduce(max_tokens=7000)
    assert 0 < model.billed <= 7000
    assert (run.status, verdicts(run)) == ("partial", ["not_tested"] * 2)
    assert 0 < asked(model).count("script") < 3
    assert "Raise --max-cost or --max-tokens" in run.summary


async def test_a_budget_too_small_to_read_the_results_is_not_taken_for_a_paper_without_any(reproduce, model):
    run = await reproduce(max_tokens=2300)
    assert 0 < model.billed <= 2300
    assert (run.status, run.claims) == ("partial", [])
    assert "Claims: None was found in the part of the paper" in run.summary


async def test_a_refused_key_pauses_the_run_and_it_resumes_where_it_was(reproduce, bare, model):
    bare(reporting("{'claim_1': sum(range(14))}"))
    model.script = lambda body: refusal(401, "Bad key.") if schema_of(body) == "script" else None
    run = await reproduce()
    assert run.status == "paused"
    model.script = lambda body: None
    async with Runs() as runs:
        await runs.resume(run.id)
        assert verdicts(await runs.wait(run.id)) == ["verified", "not_tested"]
    assert asked(model).count("claims") == 1


async def test_a_week_old_sample_is_cleared_away_by_a_run_that_does_not_use_it(reproduce, bare, tmp_path):
    bare("")
    old, recent = (tmp_path / "home" / "lab" / "cache" / name for name in ("old", "recent"))
    for folder, days in (old, 7.1), (recent, 6.9):
        folder.mkdir(parents=True)
        os.utime(folder, (time.time() - days * 86400,) * 2)
    await reproduce()
    assert (old.exists(), recent.exists()) == (False, True)


async def test_a_script_in_prose_is_run_and_may_import_the_repositorys_experiment(reproduce, world, model):
    world.git.commit("authors/pebbles", {"experiment.py": "def score():\n    return 92"})
    code = "import experiment, random\n" + reporting(
        "{'claim_1': experiment.score(), 'claim_2': random.uniform(71, 72)}"
    )
    prose = f"Here it is:\n\n```python\n{code}\n```\n\nGood luck!"
    model.script = lambda body: prose if asked(model)[-1] == "script" else None
    run = await reproduce()
    assert verdicts(run) == ["verified", "not_tested"]
    assert "draws the reported value at random" in run.summary
