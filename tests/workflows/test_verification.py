import json
import time

import pytest

from research_fn.evidence.draft import UNSUPPORTED, Draft
from research_fn.records.brief import Brief, Scope
from research_fn.records.budget import Budget
from research_fn.records.model import Model, Team
from research_fn.settings import Settings
from research_fn.workflows.services import Services
from research_fn.workflows.verification import verify
from tests.durable.inline import run_inline
from tests.fakes.evidence import PAPERS, PASSAGES, G, L, W
from tests.fakes.judge import install_judge, items_in, judge
from tests.fakes.model import FakeModel, refusal, schema_of

PLENTY = Budget(tokens=1_000_000, usd=1)
TEAM = Team(explorer=Model(name="small"), writer=Model(name="large"))
SOUND = f"The memory of training is halved by dense gadgets [@{G}]."


@pytest.fixture
def model(monkeypatch):
    with install_judge(FakeModel()) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "x")
        yield model


async def verified(text, allowance=PLENTY, **terms):
    later = time.time() + 600
    brief = Brief(
        scope=Scope(), breadth=1, rounds=1, team=TEAM, verify=True, budget=PLENTY,
        explore_until=later, finish_by=later,
    ).but(**terms)  # fmt: skip
    draft, services = Draft.parse(text, PASSAGES, PAPERS), Services(Settings.load())
    try:
        return await run_inline(lambda ctx: verify(ctx, draft, PASSAGES, PAPERS, brief, allowance), services)
    finally:
        await services.aclose()


def verdicts(result):
    return [sentence.verdict for sentence in result.draft.sentences]


async def test_only_what_code_could_not_settle_goes_to_the_judge_in_batches(model):
    result = await verified(f"We study widgets [@{W}]. No citation. " + f"{SOUND} " * 9)
    assert verdicts(result) == ["quoted", None] + ["supported"] * 9
    assert sorted(len(items_in(call)) for call in model.calls) == [1, 4, 4]
    assert {call["model"] for call in model.calls} == {"small"}
    assert (result.usage.amount.tokens, result.coverage.problems) == (model.billed, [])


async def test_an_unsupported_sentence_is_rewritten_by_the_writer_and_keeps_its_citations(model):
    result = await verified(f"- Sparse widgets reach 97.3% accuracy [@{W}][@{L}].")
    assert result.draft.keyed() == f"- Sparse widgets reach 79.1% accuracy on 1,000 documents [@{W}][@{L}]."
    assert [(call["model"], schema_of(call)) for call in model.calls] == [("large", "rewrites")]
    assert "1 unsupported sentence was rewritten" in result.coverage.notes[0]


@pytest.mark.parametrize(
    ("wording", "mended"),
    [
        ("Training memory: dense gadgets halve it.", True),
        ("Gadgets cure insomnia overnight.", False),
        ("Dense gadgets halve the memory of training 12 times.", False),
        ("Dense gadgets halve the memory of training [@deadbeef].", False),
        ("", False),
        (None, False),
    ],
)
async def test_a_rewrite_stands_only_if_code_and_the_judge_accept_it(model, wording, mended):
    model.structured["rewrites"] = lambda body: {"rewrites": [{"item": 1, "sentence": wording}]}
    text = f"Gadgets cure every known disease [@{G}]."
    result = await verified(text)
    assert verdicts(result) == ["supported" if mended else "unsupported"]
    assert result.draft.keyed() == (f"{wording[:-1]} [@{G}]." if mended else f"{text} {UNSUPPORTED}")
    assert [schema_of(call) for call in model.calls].count("rewrites") == 1


async def test_an_invented_citation_is_never_rewritten_away(model):
    result = await verified(f"We study widgets [@{W}, @deadbeef].")
    assert (verdicts(result), model.calls) == (["unsupported"], [])


@pytest.mark.parametrize("terms", [{"team": None}, {"verify": False}])
async def test_without_a_judge_claims_stay_unchecked(model, terms):
    result = await verified(SOUND, **terms)
    assert (verdicts(result), model.calls, result.coverage.problems) == (["unchecked"], [], [])


@pytest.mark.parametrize(
    "answer",
    [
        refusal(400, "No."),
        refusal(401, "Bad key."),
        "Looks fine!",
        json.dumps({"verdicts": [{"verdict": "maybe"}]}),
    ],
)
async def test_what_the_judge_did_not_answer_is_unchecked_and_said(model, answer):
    model.script = lambda body: answer
    result = await verified(f"{SOUND} {SOUND}")
    assert verdicts(result) == ["unchecked"] * 2
    assert result.coverage.problems[0].startswith("2 claims were left unchecked.")


async def test_a_claim_that_the_judge_skips_is_asked_again_alone(model):
    model.structured["verdicts"] = lambda body: {"verdicts": judge(body)["verdicts"][-1:]}
    assert verdicts(await verified(f"{SOUND} {SOUND}")) == ["supported"] * 2
    assert [len(items_in(call)) for call in model.calls] == [2, 1]


async def test_the_allowance_holds_and_what_it_left_out_is_said(model):
    result = await verified(f"{SOUND} " * 60, Budget(tokens=5000, usd=1))
    assert 0 < model.billed <= 5000
    left = verdicts(result).count("unchecked")
    assert 0 < left < 56
    assert result.coverage.problems == [f"{left} claims were left unchecked. The budget ran out."]


async def test_nothing_is_asked_after_the_deadline(model):
    result = await verified(SOUND, finish_by=time.time() - 1)
    assert (verdicts(result), model.calls, len(result.coverage.problems)) == (["unchecked"], [], 1)
