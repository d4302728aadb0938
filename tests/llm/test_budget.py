import asyncio
import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_fn.llm import estimate_tokens
from research_fn.llm.shrink import shrink
from research_fn.records.budget import Budget
from research_fn.records.model import Model, Prompt
from tests.fakes.http import Response
from tests.fakes.model import refusal
from tests.llm.prompts import MODEL, PLENTY, SEARCH, VERDICT, asking, in_turn, with_evidence


@pytest.mark.parametrize("schema", [None, VERDICT])
@pytest.mark.parametrize("allowance", [Budget(tokens=1500, usd=10), Budget(tokens=10**6, usd=0.01)])
async def test_a_model_that_never_stops_stays_within_the_allowance(allowance, schema, server, ask):
    server.script = lambda body: "word " * 10_000
    reply = await ask(asking(json_schema=schema), allowance)
    assert allowance.covers(reply.usage.amount)
    assert reply.usage.amount.tokens == server.billed > 500


async def test_the_cap_holds_on_a_server_that_knows_only_max_tokens(server, ask):
    server.cap = lambda body: body.get("max_tokens")
    server.script = lambda body: "word " * 10_000
    assert (await ask(allowance=Budget(tokens=1000, usd=1))).truncated
    assert server.billed <= 1000


async def test_a_server_that_ignores_the_cap_is_named_and_gets_the_other_one(server, ask):
    server.cap = lambda body: body.get("max_completion_tokens")
    server.script = lambda body: "word " * 10_000
    assert "past its output cap" in (await ask()).notes[0]
    assert (await ask()).truncated


async def test_nothing_is_sent_that_the_allowance_cannot_cover(server, ask):
    reply = await ask(with_evidence(), Budget(tokens=3000, usd=1))
    assert (reply.outcome, server.calls) == ("unaffordable", [])


async def test_an_allowance_of_exactly_the_worst_case_is_enough(server, ask):
    prompt = with_evidence(max_output_tokens=200)
    assert (await ask(prompt, MODEL.worst_case(estimate_tokens(prompt), 200))).outcome == "answered"


@pytest.mark.parametrize("allowance", [Budget(tokens=3000, usd=1), Budget(tokens=10**6, usd=0.008)])
async def test_evidence_gives_way_to_the_budget_when_the_prompt_allows(allowance, ask):
    reply = await ask(with_evidence(shrink_to_afford=True), allowance)
    assert "[@k00000]" in reply.text and "budget" in reply.notes[0]
    assert allowance.covers(reply.usage.amount)


async def test_an_unknown_price_is_not_zero_and_only_tokens_limit_it(ask):
    reply = await ask(allowance=Budget(tokens=2000), model=Model(name="local"))
    assert (reply.outcome, reply.usage.cost_usd) == ("answered", None)


async def test_missing_usage_is_estimated(server, ask):
    server.script = in_turn(Response({"choices": [{"message": {"content": "word " * 100}}]}))
    usage = (await ask()).usage
    assert usage.estimated and usage.output_tokens >= 100 and usage.input_tokens == estimate_tokens(asking())


async def test_a_timed_out_attempt_counts_at_its_worst_case(server, models_with):
    server.delay = 5
    models = models_with(openai_base_url=server.base_url, model_timeout=0.05)
    allowance = Budget(tokens=4250, usd=1)
    reply = await models.complete(MODEL, asking(), allowance)
    assert (reply.outcome, reply.usage.output_tokens, reply.usage.estimated) == ("blocked", 4096, True)
    assert "no reply within" in reply.problem
    assert allowance.covers(reply.usage.amount)


async def test_no_call_starts_after_the_deadline(server, ask):
    assert ((await ask(until=time.time() - 1)).outcome, server.calls) == ("late", [])


async def test_a_call_in_flight_at_the_deadline_ends_and_is_counted(server, ask):
    await ask()
    server.delay = 30
    reply = await ask(until=time.time() + 0.5)
    assert (reply.outcome, reply.usage.output_tokens) == ("late", 4096)


async def test_a_wait_that_would_pass_the_deadline_is_not_begun(server, ask):
    server.script = in_turn(refusal(429, "Slow down.", {"retry-after": 100}))
    assert (await ask(until=time.time() + 90)).outcome == "late"


async def test_calls_in_flight_keep_to_the_limit(server, models_with):
    pair, inside, seen = threading.Barrier(2, timeout=20), [], []

    def script(body):
        inside.append(body)
        pair.wait()
        time.sleep(0.02)
        seen.append(len(inside))
        inside.pop()

    server.script = script
    models = models_with(openai_base_url=server.base_url, max_concurrency=2)
    await asyncio.gather(*(models.complete(MODEL, asking(), PLENTY) for _ in range(6)))
    assert (max(seen), len(seen)) == (2, 6)


async def test_a_queued_call_is_stopped_by_a_cancel_that_came_while_it_waited(server, models_with):
    async def before():
        if server.calls:
            raise TimeoutError("cancelled")

    models = models_with(openai_base_url=server.base_url, max_concurrency=1)
    calls = [models.complete(MODEL, asking(), PLENTY, before=before) for _ in range(2)]
    _, second = await asyncio.gather(*calls, return_exceptions=True)
    assert (str(second), len(server.calls)) == ("cancelled", 1)


@pytest.mark.parametrize(
    ("text", "tokens"), [("注意力机制" * 100, 1000), ("0123456789" * 100, 1000), ("3fa9c2" * 100, 500)]
)
def test_the_estimate_allows_for_tokenizers_that_split_finely(text, tokens):
    assert estimate_tokens(Prompt(messages=[{"role": "user", "content": text}])) >= tokens


@given(st.integers(0, 9000))
def test_a_shrunk_prompt_fits_and_keeps_its_structure_and_best_passage(tokens):
    prompt = with_evidence(tools=[SEARCH])
    small = shrink(prompt, tokens)
    assert estimate_tokens(small) <= max(tokens, 900)
    assert small.messages[:3] == prompt.messages[:3]
    assert small.messages[3]["tool_call_id"] == prompt.messages[3]["tool_call_id"]
    assert prompt.messages[3]["content"].startswith(small.messages[3]["content"])
    assert "[@k00000]" in json.dumps(small.messages)


def test_a_long_message_without_passages_loses_its_middle():
    text = "The topic.\n" + "A summary sentence [@ab12cd].\n" * 2000 + "Now write."
    small = shrink(Prompt(messages=[{"role": "user", "content": text}]), 4000)
    content = small.messages[0]["content"]
    assert 3500 < estimate_tokens(small) <= 4000
    assert content.startswith("The topic.") and content.endswith("Now write.")
