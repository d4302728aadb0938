"""Odd replies, all synthetic."""

import pytest

from tests.fakes.http import Response
from tests.fakes.model import calling, tool_call
from tests.llm.prompts import SEARCH, VERDICT, asking, in_turn, with_evidence


def written(arguments):
    return calling({"id": "a", "function": {"name": "search_papers", "arguments": arguments}})


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>a plan</think>Answer.", "Answer."),
        ("a plan\n</think>\n\nAnswer.", "Answer."),
        ("Answer. <think>and now a second thought</think>", "Answer."),
        ("Answer.\n<thinking>never closed", "Answer."),
        ("Models reason between <think> and </think> tags.",) * 2,
        ("It ends with `</think>`.",) * 2,
    ],
)
async def test_reasoning_is_removed_but_a_mention_of_its_tags_stays(content, text, server, ask):
    server.script = in_turn(content)
    assert (await ask()).text == text


@pytest.mark.parametrize(
    ("arguments", "read"),
    [
        ({"query": "a"}, {"query": "a"}),
        ("{'query': 'a',", {"query": "a"}),
        ("", {}),
        ("[1]", None),
        ("no", None),
    ],
)
async def test_arguments_are_mended_where_they_can_be(arguments, read, server, ask):
    server.script = in_turn(written(arguments))
    assert (await ask(asking(tools=[SEARCH]))).tool_calls[0].arguments == read


async def test_arguments_cut_off_at_the_cap_are_not_guessed(server, ask):
    choice = {"message": written('{"query": "sparse att'), "finish_reason": "length"}
    server.script = in_turn(Response({"choices": [choice]}))
    assert (await ask(asking(tools=[SEARCH]))).tool_calls[0].arguments is None


async def test_call_ids_are_unique_in_the_whole_conversation(server, ask):
    repeated = tool_call("search_papers", query="sparse attention")
    server.script = in_turn(calling(repeated, repeated, repeated | {"id": None}))
    reply = await ask(with_evidence(1, tools=[SEARCH]))
    assert len({repeated["id"], *(call.id for call in reply.tool_calls)}) == 4


@pytest.mark.parametrize(
    "form", ["<tool_call>{}</tool_call>", "<tool_call>[{}]</tool_call>", "```json\n{}\n```"]
)
async def test_a_call_that_the_server_left_as_text_is_a_call(form, server, ask):
    server.script = in_turn(form.format('{"name": "search_papers", "arguments": {"query": "a"}}'))
    reply = await ask(asking(tools=[SEARCH]))
    assert (reply.text, [call.arguments for call in reply.tool_calls]) == ("", [{"query": "a"}])


@pytest.mark.parametrize(
    "content",
    [
        'For the set {x}, I say {"verdict": "yes"} as {shown}.',
        'Here:\n```json\n{"verdict": "yes"}\n```',
        '<think>{"verdict": "no"}</think>{"verdict": "yes"}',
        "{verdict: 'yes',}",
    ],
)
async def test_json_is_found_among_prose_fences_and_reasoning(content, server, ask):
    server.script = in_turn(content)
    assert (await ask(asking(json_schema=VERDICT))).data == {"verdict": "yes"}
    assert len(server.calls) == 1


@pytest.mark.parametrize("first", ["Yes, it holds.", '{"opinion": "yes"}'])
async def test_a_reply_without_the_object_is_asked_for_once_more(first, server, ask):
    server.script = in_turn(first)
    server.structured["Verdict"] = lambda body: {"verdict": "yes"}
    reply = await ask(asking(json_schema=VERDICT))
    assert (reply.data, reply.usage.model_calls) == ({"verdict": "yes"}, 2)
    assert '"required":["verdict"]' in server.calls[0]["messages"][0]["content"]


@pytest.mark.parametrize(("content", "schema"), [("Prose.", VERDICT), ("", None)])
async def test_two_useless_replies_are_a_failure(content, schema, server, ask):
    server.script = lambda body: content
    assert ((await ask(asking(json_schema=schema))).outcome, len(server.calls)) == ("failed", 2)


async def test_a_refusal_is_a_failure_with_its_reason(server, ask):
    server.script = in_turn({"refusal": "Not this topic."})
    reply = await ask()
    assert reply.outcome == "failed" and "Not this topic." in reply.problem


async def test_half_an_emoji_does_not_spoil_the_record(server, ask):
    server.script = in_turn("Cut \ud83d")
    assert "Cut ?" in (await ask()).model_dump_json()
