"""Refusals and outages. The error bodies are synthetic, in the providers' manner."""

import asyncio
import json
import time

import pytest

from research_fn.records.budget import Budget
from research_fn.records.model import Prompt
from tests.fakes.http import Response
from tests.fakes.model import refusal
from tests.llm.prompts import MODEL, PLENTY, SEARCH, VERDICT, asking, in_turn, is_probe, with_evidence

NEEDS_NO_EFFORT = "Function tools with reasoning_effort are not supported for this model."


@pytest.mark.parametrize(
    ("response", "named"),
    [
        (refusal(429, "You exceeded your quota.", type="insufficient_quota"), "Add credit"),
        (refusal(429, "Stopped.", code="project_spend_limit_exceeded"), "Add credit"),
        (refusal(402, "Payment required."), "Add credit"),
        (refusal(400, "Your credit balance is too low."), "Add credit"),
        (Response([{"error": {"message": "API key not valid."}}], 400), "OPENAI_API_KEY"),
        (refusal(400, "Model Not Exist"), "--model"),
        (Response("", 302, {"location": "/login"}), "OPENAI_BASE_URL"),
        (refusal(429, "Daily limit.", {"retry-after": 7200}), "Wait"),
    ],
)
async def test_what_only_a_person_can_fix_blocks_without_a_retry(response, named, server, ask):
    server.script = lambda body: response
    reply = await ask()
    assert (reply.outcome, len(server.requests), reply.usage.model_calls) == ("blocked", 1, 0)
    assert named in reply.problem


async def test_a_key_that_the_server_echoes_is_not_kept(server, ask):
    server.script = in_turn(refusal(401, "Incorrect API key provided: sk-synthetic-secret."))
    problem = (await ask()).problem
    assert "[redacted]" in problem and "sk-synthetic" not in problem


async def test_passing_faults_are_retried_and_cost_nothing(server, ask):
    faults = [refusal(503, "Busy."), Response("<html>Gateway</html>"), Response({"error": {"code": 502}})]
    server.script = in_turn(*faults, Response({"choices": []}))
    reply = await ask()
    assert (reply.outcome, reply.usage.amount.tokens) == ("answered", server.billed)


async def test_retry_after_is_obeyed(server, ask):
    server.script = in_turn(refusal(429, "Slow down.", {"retry-after": 0.3, "retry-after-ms": 0}))
    await ask()
    assert server.requests[1].at - server.requests[0].at >= 0.3


@pytest.mark.parametrize("status", [400, 429, 500, 529])
async def test_an_endpoint_where_nothing_works_blocks_after_bounded_attempts(status, server, ask):
    server.script = lambda body: refusal(status, "No.")
    assert (await ask(with_evidence())).outcome == "blocked"
    assert len(server.calls) <= 6 and is_probe(server.calls[-1])


async def test_a_closed_port_blocks(models_with):
    reply = await models_with(openai_base_url="http://127.0.0.1:9/v1").complete(MODEL, asking(), PLENTY)
    assert (reply.outcome, reply.usage.model_calls) == ("blocked", 0)
    assert "127.0.0.1:9 is unavailable" in reply.problem


@pytest.mark.parametrize(("allowance", "attempts"), [(PLENTY, 3), (Budget(tokens=4500, usd=1), 2)])
async def test_an_endpoint_that_stalls_blocks(allowance, attempts, server, models_with):
    server.delay = 5
    models = models_with(openai_base_url=server.base_url, model_timeout=0.05)
    reply = await models.complete(MODEL, asking(), allowance)
    assert (reply.outcome, reply.usage.model_calls) == ("blocked", attempts)


@pytest.mark.parametrize("status", [400, 500])
async def test_a_request_that_alone_never_works_fails(status, server, ask):
    server.script = lambda body: None if is_probe(body) else refusal(status, "Not this one.")
    reply = await ask(with_evidence())
    assert reply.outcome == "failed" and "Not this one." in reply.problem


async def test_an_outage_that_ends_just_before_the_probe_fails_nothing(server, ask):
    server.script = in_turn(*[refusal(503, "Down.")] * 5)
    assert (await ask()).outcome == "answered"


async def test_a_plain_rate_limit_never_costs_evidence(server, ask):
    server.script = lambda body: None if is_probe(body) else refusal(429, "Used 29000. Try again in 2s.")
    reply = await ask(with_evidence())
    assert (reply.outcome, reply.notes) == ("blocked", [])


@pytest.mark.parametrize(
    "response",
    [
        refusal(429, "Request too large for this model on tokens per min."),
        refusal(400, "Eingabe zu lang."),
        refusal(500, "The request exceeds the available context size."),
        Response("<h1>Too big</h1>", 413),
    ],
)
async def test_an_overlong_prompt_is_shrunk_however_it_is_worded(response, server, ask):
    server.script = lambda body: response if len(json.dumps(body)) > 6000 else None
    reply = await ask(with_evidence())
    assert "[@k00000]" in reply.text and "shrunk" in reply.notes[0]


async def test_a_cap_above_the_models_limit_is_lowered_and_the_evidence_kept(server, ask):
    server.script = lambda body: (
        refusal(400, "max_tokens is too large") if body["max_tokens"] > 2048 else None
    )
    reply = await ask(with_evidence())
    assert (reply.outcome, reply.notes) == ("answered", [])


async def test_a_prompt_that_cannot_be_encoded_fails_without_raising(ask):
    reply = await ask(Prompt(messages=[{"role": "user", "content": "\udcff"}]), until=time.time() + 60)
    assert reply.outcome == "failed"


async def test_no_optional_parameter_is_sent(server, ask):
    await ask(asking(tools=[SEARCH]))
    assert set(server.calls[0]) == {"model", "messages", "tools", "max_tokens"}


async def test_quirks_are_learnt_once_even_by_parallel_calls(server, ask):
    def script(body):
        if "max_tokens" in body:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return None if body.get("reasoning_effort") == "none" else refusal(400, NEEDS_NO_EFFORT)

    server.script = script
    replies = await asyncio.gather(*(ask(asking(tools=[SEARCH])) for _ in range(8)))
    assert all(reply.tool_calls and not reply.notes for reply in replies)
    server.calls.clear()
    await ask(asking(tools=[SEARCH]))
    assert len(server.calls) == 1


async def test_a_refused_response_format_is_left_out(server, ask):
    unavailable = refusal(400, "This response_format type is unavailable now")
    server.script = lambda body: unavailable if "response_format" in body else '{"verdict": "yes"}'
    assert (await ask(asking(json_schema=VERDICT))).data == {"verdict": "yes"}


async def test_another_providers_fields_are_left_out_once_refused(server, ask):
    messages = with_evidence(1).messages
    messages[2] |= {"reasoning_content": "A plan."}
    server.script = in_turn(refusal(400, "property 'reasoning_content' is unsupported"))
    assert (await ask(Prompt(messages=messages))).outcome == "answered"
    assert set(server.calls[1]["messages"][2]) == {"role", "content", "tool_calls"}


@pytest.mark.parametrize(
    "response",
    [
        refusal(400, NEEDS_NO_EFFORT),
        refusal(400, "library/gemma does not support tools"),
        refusal(404, "No endpoints found that support tool use."),
        refusal(500, "tools param requires --jinja flag"),
    ],
)
async def test_a_model_that_refuses_tools_acts_through_json(response, server, ask):
    def script(body):
        if "tools" in body or any(m["role"] == "tool" or "tool_calls" in m for m in body["messages"]):
            return response
        if len(body["messages"]) == 2 and '"name":"search_papers"' in body["messages"][0]["content"]:
            return 'I will search.\n{"actions": [{"name": "search_papers", "arguments": {"query": "a"}}]}'
        return None

    server.script = script
    first = await ask(asking(tools=[SEARCH]))
    [call] = first.tool_calls
    assert (call.name, call.arguments) == ("search_papers", {"query": "a"})
    assert "as JSON" in first.notes[0]

    result = {"role": "tool", "tool_call_id": call.id, "content": "[@ab12] It works."}
    second = await ask(Prompt(messages=[*asking().messages, first.message, result], tools=[SEARCH]))
    assert second.text.startswith("It works [@ab12].")
