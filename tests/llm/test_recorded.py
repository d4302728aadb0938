"""Replies recorded from real providers, served again on loopback."""

import json

import pytest

from tests.fakes.http import Response
from tests.llm.prompts import SEARCH, asking, in_turn, with_evidence

CALLS = {
    "deepseek_parallel_tool_calls_with_text": ["weather", "best_language_to_learn"],
    "deepseek_tool_call_reasoning_content": ["load_capability"],
    "gemini_tool_call_empty_id": ["get_current_time"],
    "gpustack_tool_call": ["weather"],
    "hf_router_tool_call": ["final_result"],
    "mistral_tool_call": ["get_weather"],
    "ollama_parallel_tool_calls": ["weather", "best_language_to_learn"],
    "openai_parallel_tool_calls": ["get_current_weather", "get_current_weather"],
    "openai_tool_call": ["search_tools"],
    "openai_tool_call_gpt41": ["get_temperature"],
    "openrouter_claude_tool_call": ["find_education_content"],
}
ANSWERS = {
    "azure_answer_filter_results": "The capital of France",
    "gemini_answer": "The current time",
    "hf_router_think_tags": "The capital of France",
    "mistral_content_as_list": "Crossing a river is",
    "openai_answer_after_tool": "The temperature",
}


@pytest.fixture
def recorded(shared_data):
    def response(name, status=200, **headers):
        return Response((shared_data / "chat_completions" / f"{name}.json").read_bytes(), status, headers)

    return response


@pytest.mark.parametrize("name", CALLS)
async def test_tool_calls_are_read_and_can_be_replayed_whole(name, recorded, server, ask):
    server.script = in_turn(recorded(name))
    reply = await ask(asking(tools=[SEARCH]))

    assert [call.name for call in reply.tool_calls] == CALLS[name]
    ids = [call.id for call in reply.tool_calls]
    assert all(ids) and len(set(ids)) == len(ids)
    replayed = reply.message["tool_calls"]
    assert [(c["id"], c["type"], json.loads(c["function"]["arguments"])) for c in replayed] == [
        (call.id, "function", call.arguments) for call in reply.tool_calls
    ]
    original = json.loads(recorded(name).body)["choices"][0]["message"]
    assert reply.text == (original.get("content") or "")
    for field in ("reasoning_content", "reasoning", "extra_content"):
        assert reply.message.get(field) == original.get(field)


@pytest.mark.parametrize("name", ANSWERS)
async def test_answers_come_without_their_reasoning(name, recorded, server, ask):
    server.script = in_turn(recorded(name, **{"retry-after": 13}))
    reply = await ask()
    assert reply.text.startswith(ANSWERS[name])
    assert (reply.tool_calls, reply.truncated, len(server.calls)) == ([], False, 1)


async def test_a_reply_cut_off_while_thinking_is_empty_and_flagged(recorded, server, ask):
    server.script = in_turn(recorded("hf_router_finish_length"))
    reply = await ask()
    assert (reply.text, reply.truncated, reply.usage.output_tokens) == ("", True, 100)


async def test_a_schema_answer_becomes_data(recorded, server, ask):
    server.script = in_turn(recorded("ollama_json_schema_answer"))
    reply = await ask(asking(json_schema={"required": ["city"]}))
    assert reply.data == {"city": "Paris", "country": "France"}


@pytest.mark.parametrize(
    ("name", "read", "cached", "written"),
    [
        ("deepseek_tool_call_reasoning_content", 563, 512, 116),
        ("mistral_tool_call", 77, 76, 12),
        ("gemini_tool_call_empty_id", 35, 0, 74),
    ],
)
async def test_cached_and_reasoning_tokens_have_their_prices(
    name, read, cached, written, recorded, server, ask
):
    server.script = in_turn(recorded(name))
    usage = (await ask()).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (read, cached, written)
    assert usage.cost_usd == pytest.approx(((read - cached) * 2 + cached * 0.5 + written * 10) / 1e6)


@pytest.mark.parametrize(
    ("name", "status", "remedy"),
    [
        ("openai_401", 401, "OPENAI_API_KEY"),
        ("azure_401", 401, "OPENAI_API_KEY"),
        ("mistral_401_detail", 401, "Invalid API Key"),
        ("openai_404_model", 404, "--model"),
    ],
)
async def test_a_bad_key_or_model_blocks_at_once(name, status, remedy, recorded, server, ask):
    server.script = lambda body: recorded(name, status)
    reply = await ask()
    assert (reply.outcome, len(server.calls)) == ("blocked", 1)
    assert remedy in reply.problem


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("openai_400_context_length", 400),
        ("deepseek_400_context_length", 400),
        ("ollama_cloud_400_context_length", 400),
        ("azure_429_oversized_prompt", 429),
    ],
)
async def test_an_overlong_prompt_is_shrunk_until_it_passes(name, status, recorded, server, ask):
    server.script = lambda body: recorded(name, status) if len(json.dumps(body)) > 6000 else None
    reply = await ask(with_evidence())
    assert "[@k00000]" in reply.text
    assert "shrunk" in reply.notes[0]


async def test_a_passing_rate_limit_is_retried_unchanged(recorded, server, ask):
    server.script = in_turn(recorded("openrouter_429", 429))
    assert (await ask(with_evidence())).outcome == "answered"
    assert server.calls[0] == server.calls[1]


async def test_a_refused_system_role_moves_into_the_user_message(recorded, server, ask):
    server.script = in_turn(recorded("openai_400_unsupported_role", 400))
    assert (await ask()).outcome == "answered"
    assert server.calls[1]["messages"] == [
        {"role": "user", "content": "Research the topic.\n\nsparse attention"}
    ]


async def test_a_tool_call_that_groq_refused_is_passed_on_and_counted(recorded, server, ask):
    server.script = in_turn(recorded("groq_400_tool_use_failed", 400))
    reply = await ask(asking(tools=[SEARCH]))
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [
        ("get_something_by_name", {"foo": "bar"})
    ]
    assert reply.usage.estimated
