"""The research loop, on the embedded engine, with a stand-in model and arXiv."""

import json
import re
import threading

import pytest

from tests.fakes.http import Response
from tests.fakes.model import calling, evidence_in, refusal, tool_call, tools_of, topic_of

TOPIC = "graph neural networks"


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "tool"]


def first_turn(body):
    return bool(tools_of(body)) and not replies_in(body)


async def test_a_report_answers_first_and_cites_what_every_branch_found(research, model):
    run = await research()
    assert run.status == "complete"
    headings = re.findall(r"(?m)^#+ (.+)", run.summary)
    assert headings[1:] == ["Open questions", "Claim check", "References", "How it was searched"]
    assert [search.query for search in run.coverage.searches] == [f"{TOPIC} methods", f"{TOPIC} evaluation"]
    assert {paper.title.split()[-1] for paper in run.references} == {"methods", "evaluation"}
    for claim in run.claims:
        (evidence,) = claim.evidence
        assert evidence.quote in next(p.abstract for p in run.references if p.id == evidence.paper_id)
    assert (run.usage.model_calls, run.usage.amount.tokens) == (len(model.calls), model.billed)
    assert run.usage.cost_usd > 0


async def test_a_stronger_model_writes_the_report_without_tools(research, model):
    await research()
    *exploring, writing = model.calls
    assert {call["model"] for call in exploring} == {"gpt-5.4-mini"}
    assert (writing["model"], tools_of(writing)) == ("gpt-5.4", [])


async def test_all_of_a_turns_calls_run_at_once(research, model, arxiv):
    together = threading.Barrier(3, timeout=20)

    def script(body):
        if first_turn(body) and topic_of(body) == TOPIC:
            children = [tool_call("research", topic=topic) for topic in ("oversmoothing", "link prediction")]
            return calling(*children, tool_call("search_papers", query="spectral filters"))
        if first_turn(body):
            together.wait()
        return None

    model.script = script
    arxiv.intercept = lambda request: [together.wait(), None][1] if len(arxiv.requests) == 1 else None
    assert (await research()).status == "complete"
    assert not together.broken


async def test_later_turns_ask_what_is_missing_and_only_extend_the_prompt(research, model):
    model.script = lambda body: (
        calling(tool_call("search_papers", query=f"gap {len(replies_in(body))}")) if tools_of(body) else None
    )
    run = await research(depth=0, rounds=3)
    turns = [call["messages"] for call in model.calls if tools_of(call)]
    assert len(turns) == len(run.coverage.searches) == 3
    for earlier, later in zip(turns, turns[1:], strict=False):  # noqa: RUF007
        assert later[: len(earlier)] == earlier
        assert "still missing" in later[-1]["content"]
    assert run.claims


async def test_a_model_that_delegates_for_ever_is_bounded_by_code(research, model):
    def script(body):
        topics = [f"{topic_of(body)} {len(body['messages'])}x{n}" for n in range(5)]
        return calling(*(tool_call("research", topic=topic) for topic in topics)) if tools_of(body) else None

    model.script = script
    await research(depth=1, breadth=2, rounds=2)
    branches = {topic_of(call) for call in model.calls if tools_of(call)}
    assert len(branches) == 1 + 2 * 2
    assert all(("research" in tools_of(c)) == (topic_of(c) == TOPIC) for c in model.calls if tools_of(c))


async def test_a_branch_on_its_parents_own_topic_becomes_a_search(research, model):
    model.script = lambda b: calling(tool_call("research", topic=TOPIC.upper())) if first_turn(b) else None
    run = await research(depth=3)
    assert sum(map(first_turn, model.calls)) == 1
    assert run.references


async def test_every_faulty_call_gets_one_reply_that_says_what_was_wrong(research, model):
    broken = tool_call("search_papers", query="x")
    broken["function"]["arguments"] = "[1, 2"
    calls = [
        tool_call("browse", url="x"),
        broken,
        tool_call("search_papers"),
        tool_call("research", topic=[]),
    ]
    model.script = lambda body: calling(*calls) if first_turn(body) else None
    run = await research()
    replies = replies_in(model.calls[1])
    assert [reply["tool_call_id"] for reply in replies] == [call["id"] for call in calls]
    for reply, cause in zip(replies, ["unknown tool", "JSON object", "`query`", "`topic`"], strict=True):
        assert cause in reply["content"]
    assert run.references


async def test_code_searches_when_the_model_answers_from_memory(research, model):
    model.script = lambda body: "They were invented in 1802." if tools_of(body) else None
    run = await research()
    assert [search.query for search in run.coverage.searches] == [TOPIC]
    assert run.references and "1802" not in run.summary
    assert "code searched" in run.summary


async def test_an_endpoint_that_refuses_tools_still_searches_and_says_how(research, model):
    def script(body):
        if "tools" in body:
            return refusal(400, "Function tools are not supported for this model.", param="tools")
        if not evidence_in(body)[0]:
            return json.dumps({"name": "search_papers", "arguments": {"query": "oversmoothing"}})
        return None

    model.script = script
    run = await research(depth=0)
    assert [search.query for search in run.coverage.searches] == ["oversmoothing"]
    assert run.references and "as JSON" in run.summary


async def test_empty_searches_give_the_queries_and_nothing_from_memory(research, model, arxiv):
    arxiv.invent, arxiv.papers = False, []
    model.script = lambda body: None if first_turn(body) else "It is well known that they work."
    run = await research()
    assert "No papers found" in run.summary and f"{TOPIC} methods" in run.summary
    assert (run.references, run.claims) == ([], [])
    assert "well known" not in run.summary


async def test_a_source_that_stays_down_is_a_problem_and_not_zero_hits(research, model, arxiv):
    arxiv.intercept = lambda request: Response("Rate exceeded.", 429)
    run = await research()
    assert (run.status, run.coverage.searches) == ("partial", [])
    assert "arXiv" in run.coverage.problems[0]
    assert "No papers found" not in run.summary


async def test_an_invented_key_or_link_becomes_no_reference(research, model):
    def script(body):
        if tools_of(body):
            return None
        key, sentence = evidence_in(body)[0][0]
        invented = "Cats fly [@deadbeef]. Dogs sing (https://arxiv.org/abs/9999.00001)."
        return f"{sentence.rstrip('.')} [@{key}]. {invented}"

    model.script = script
    run = await research()
    assert len(run.references) == 1
    assert [claim.verdict for claim in run.claims] == ["quoted", "unsupported", "unsupported"]
    assert "deadbeef" not in run.summary and "9999.00001" not in run.summary


async def test_one_failed_branch_is_named_and_the_others_are_used(research, model):
    model.breadth = 4
    filtered = refusal(400, "Filtered.", code="content_filter")
    model.script = lambda body: filtered if topic_of(body).startswith(f"{TOPIC} limitations") else None
    run = await research()
    assert run.status == "partial"
    assert f"“{TOPIC} limitations” failed" in run.summary
    assert {"methods", "evaluation", "applications"} <= {paper.title.split()[-1] for paper in run.references}


async def test_an_answer_cut_at_the_output_limit_is_flagged_and_its_references_are_whole(research, model):
    model.script = lambda body: None if tools_of(body) else (model.default(body).split("\n")[0] + " ") * 40
    run = await research()
    assert run.status == "partial" and "output limit" in run.summary
    assert all(paper.url in run.summary for paper in run.references)


async def test_reasoning_never_reaches_the_report(research, model):
    model.script = lambda body: (
        None if tools_of(body) else f"<think>Secret plan.</think>{model.default(body)}"
    )
    run = await research()
    assert run.claims and "Secret plan" not in run.summary


async def test_identical_queries_of_different_branches_go_out_once(research, model, arxiv):
    def script(body):
        is_child = first_turn(body) and topic_of(body) != TOPIC
        return calling(tool_call("search_papers", query="message passing")) if is_child else None

    model.breadth, model.script = 4, script
    await research()
    assert len(arxiv.queries) == 1


async def test_a_child_hands_up_only_the_passages_that_it_cites(research, model):
    await research()
    root = next(call for call in model.calls if topic_of(call) == TOPIC and replies_in(call))
    assert [len(re.findall(r"(?m)^\[@\w+\] ", reply["content"])) for reply in replies_in(root)] == [3, 3]


@pytest.mark.parametrize("topic", ["2024", "图神经网络", "شبكات عصبية", "-x [@a] <b> $1 %s {0}"])
async def test_any_topic_works(research, model, topic):
    run = await research(topic, depth=0)
    assert (run.topic, run.status) == (topic, "complete")


async def test_with_no_model_a_digest_quotes_to_the_letter_and_says_so(research):
    run = await research()
    assert "no language model wrote" in run.summary.split("\n\n")[1]
    assert "OPENAI_API_KEY" in run.summary and "## Open questions" in run.summary
    assert len(run.coverage.searches) > 1
    assert {claim.verdict for claim in run.claims} == {"quoted"}
    assert (run.usage.model_calls, run.usage.cost_usd) == (0, 0)


async def test_a_model_that_pastes_its_evidence_has_every_sentence_cited(research, model):
    def script(body):
        return "\n".join(replies_in(body)[0]["content"].splitlines()[:2]) if replies_in(body) else None

    model.script = script
    run = await research(depth=0, model="gpt-5.4-mini")
    assert "abstract:" not in run.summary
    assert len(run.claims) >= 3 and {claim.verdict for claim in run.claims} == {"quoted"}


async def test_an_answer_that_is_mostly_uncited_is_written_again(research, model):
    model.script = lambda b: "It is known. " * 9 + model.default(b) if tools_of(b) and replies_in(b) else None
    run = await research(depth=0, model="gpt-5.4-mini")
    assert run.claims and "It is known" not in run.summary


async def test_a_report_says_so_when_the_model_lists_no_open_questions(research, model):
    model.script = lambda body: None if first_turn(body) else model.default(body).partition("##")[0]
    assert "## Open questions\n\nThe model listed none" in (await research(depth=0)).summary
