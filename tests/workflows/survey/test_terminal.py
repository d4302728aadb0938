"""The checkpoints as a person meets them."""

import io

import pytest
import typer

from research_fn.cli import checkpoints
from research_fn.records.budget import Budget
from research_fn.records.run import Checkpoint, Run
from tests.fakes.papers import PAPERS


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr(
        "sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines))
    )


async def test_a_person_steers_every_checkpoint_and_mends_their_slips(guide, typing, capsys):
    async def reply(run, *lines):
        typing(*lines)
        await checkpoints.decide(guide.runs, run)
        return await guide.runs.wait(run.id)

    run = await reply(await guide.start(at="topic"), "what", "e", "", "link prediction; oversmoothing")
    run = await reply(run, "")
    first, _, _, other, *_ = (paper["id"] for paper in run.checkpoint.papers + run.checkpoint.others)
    run = await reply(run, "more", "edit", "999", "steer", "", "edit", "2-3", f"4, {PAPERS[0].id}")
    assert [paper["id"] for paper in run.checkpoint.papers] == [first, other, PAPERS[0].id]
    run = await reply(await reply(run, "a"), "edit", "", "chemists", "", "", "Be brief.")
    assert (run.survey.brief.audience, run.survey.brief.instructions) == ("chemists", "Be brief.")
    run = await reply(run, "revise", "9", "", "revise", "two", "revise", "2", "Shorter.")
    assert [section.revisions for section in run.survey.sections] == [0, 1, 0]
    for leaving in (["later"], []):
        with pytest.raises(typer.Exit):
            await reply(run, *leaving)
    assert await guide.runs.get(run.id) == run
    out, err = capsys.readouterr()
    assert "Type one of: approve, edit, later." in out
    for line in ("no candidate 999", "no section 9", "`two` is not a number", "research-fn resume s"):
        assert line in err


async def test_a_reproduction_shows_its_terms_and_is_approved_only_on_purpose(typing, capsys):
    class Recorder:
        async def answer(self, *words, **details):
            self.answered = words, details

    terms = {"budget": Budget(tokens=5000, usd=2).model_dump(), "tiers": {"fast": "mini", "strong": "maxi"}}
    stop = Checkpoint(
        name="approval", actions=["approve", "reject"], id="r:4", paper=dict(PAPERS[0]), **terms
    )
    run = Run(id="r", kind="reproduce", topic="t", status="waiting", checkpoint=stop)
    checkpoints.show(run)
    out = capsys.readouterr().out
    for text in (PAPERS[0].title, "$2.00", "The strong model is maxi", "answer r approve --tier fast|strong"):
        assert text in out
    typing("", "approve", "s")
    await checkpoints.decide(runs := Recorder(), run)
    assert runs.answered == (("r", "approve"), {"checkpoint": "r:4", "tier": "strong"})
    assert "Type one of" in capsys.readouterr().out
