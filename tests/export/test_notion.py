import asyncio
import json
import threading
import uuid
from datetime import date
from itertools import count

import httpx
import pytest

from research_fn.errors import BadInput, ResearchError
from research_fn.export.notion import configured, publish
from research_fn.settings import Settings
from tests.export.samples import FINDING, memo, report, with_markup_everywhere, written
from tests.fakes.http import Response
from tests.fakes.notion import KEY, FakeNotion, error, rate_limited

DAY = date(2025, 3, 4)
LINES = [f"Line {number % 70}" for number in range(230)]
LONG = written("\n\n".join(LINES))
END = "End of research-fn run run-1."
WRITES = range(6)  # the page, three batches, the daily page and the link


@pytest.fixture
def notion(monkeypatch):
    with FakeNotion(title_property="Papier") as stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("RESEARCH_RETRY_SECONDS", "0")
        yield stand_in


def send(run, **settings):
    return publish(run, Settings.load(**settings), day=DAY)


def lines(notion):
    [page] = notion.rows
    return notion.lines(page["id"])


def links(notion):
    [daily] = notion.children[notion.daily_parent]
    assert daily["child_page"]["title"] == "2025-03-04"
    return [block["link_to_page"]["page_id"] for block in notion.children[daily["id"]]]


def assert_published_once(notion):
    assert lines(notion) == [*LINES, END]
    assert links(notion) == [notion.rows[0]["id"]]


def is_write(request):
    return request.method != "GET" and not request.path.endswith("/query")


def at_write(notion, number, action):
    writes = count()
    notion.intercept = lambda request: (
        action(request) if is_write(request) and next(writes) == number else None
    )


async def test_a_report_becomes_a_page_with_its_evidence_and_a_daily_link(notion):
    url = await send(report())
    [page] = notion.rows
    assert url == page["url"]
    assert page["properties"]["Papier"]["title"][0]["plain_text"] == "Widgets or gadgets? [run run-1]"
    assert "Widgets | 12% [1]" in lines(notion)
    assert any(FINDING.text in line and "4 Results, page 7" in line for line in lines(notion))
    assert links(notion) == [page["id"]]


async def test_runs_on_one_topic_get_a_page_each_and_share_the_daily_page(notion):
    for name, topic in ("a", "On [run b]"), ("A", "Widgets"), ("b", "Widgets"), ("a", "On [run b]"):
        await send(memo().but(id=name, topic=topic))
    assert links(notion) == [page["id"] for page in notion.rows]
    assert len(notion.rows) == 3


async def test_without_a_daily_parent_only_the_page_is_made(notion):
    await send(memo(), notion_daily_page_parent_id=None)
    assert len(notion.pages) == 1
    assert "scores[1] = '$x$'" in lines(notion)


async def test_publishing_again_writes_nothing_and_keeps_a_persons_edits(notion):
    url = await send(LONG)
    del notion.children[notion.rows[0]["id"]][5]
    notion.requests.clear()
    assert await send(LONG) == url
    assert not any(map(is_write, notion.requests))


@pytest.mark.parametrize("carried_out", [False, True])
@pytest.mark.parametrize("number", WRITES)
async def test_a_server_error_at_any_write_leaves_one_whole_page(notion, number, carried_out):
    def fail(request):
        if carried_out:
            notion.respond(request)
        return Response("<html>Bad gateway</html>", 502)

    at_write(notion, number, fail)
    await send(LONG)
    assert_published_once(notion)
    assert sum(map(is_write, notion.requests)) == len(WRITES) + (not carried_out)


@pytest.mark.parametrize("number", WRITES)
async def test_a_write_that_lands_after_its_repeat_is_cleared_away(notion, number):
    writes, held = count(), []

    def land_late(request):
        turn = next(writes) if is_write(request) else None
        if turn == number:
            held.append(request)
            return error(504, "gateway_timeout", "Timed out.")
        if turn == number + 1:
            response = notion.respond(request)
            notion.respond(held.pop())
            return response
        return None

    notion.intercept = land_late
    await send(LONG)
    assert not held
    assert_published_once(notion)


@pytest.mark.parametrize("number", WRITES)
async def test_a_publisher_stopped_at_any_write_is_finished_by_the_next(notion, number):
    first, loop = asyncio.create_task(send(LONG)), asyncio.get_running_loop()

    def stop(request):
        response = notion.respond(request)
        loop.call_soon_threadsafe(first.cancel)
        return response

    at_write(notion, number, stop)
    with pytest.raises(asyncio.CancelledError):
        await first
    await send(LONG)
    assert_published_once(notion)


async def test_a_reply_that_never_comes_makes_no_second_page(notion):
    over = threading.Event()

    def hang(request):
        response = notion.respond(request)
        over.wait(60)
        return response

    at_write(notion, 0, hang)
    await send(LONG, notion_timeout=1)
    over.set()
    assert_published_once(notion)


@pytest.mark.parametrize("status", [429, 529])
async def test_retry_after_is_obeyed(notion, status):
    at_write(notion, 1, lambda request: rate_limited(0.2, status))
    await send(LONG)
    refused, repeated = [request for request in notion.requests if is_write(request)][1:3]
    assert repeated.at - refused.at >= 0.2
    assert_published_once(notion)


OVERSIZED = {
    "paragraph": ("§🙂" * 3000, 3000),
    "pieces": ("**§** § " * 300, 600),
    "log": ("```log\n" + "§" * 300_000 + "\n```", 300_000),
    "rows": ("|a|b|\n|-|-|\n" + "|§|$x$|\n" * 1200, 1200),
    "columns": ("|§" * 101 + "|\n" + "|-" * 101 + "|", 101),
    "nesting": ("".join("  " * depth + "- §\n" for depth in range(6)), 6),
    "children": ("- a\n" + "  - §\n" * 150, 150),
    "blocks": (("- a\n" + "  - §\n" * 30) * 40, 1200),
    "table in a list": ("- a\n  - b\n\n    |§|\n    |-|\n    |§|", 2),
    "equation": ("$$" + "§+" * 600 + "1$$", 600),
    "link": (f"[§](https://example.org/{'a' * 2000})", 1),
}


@pytest.mark.parametrize("name", OVERSIZED)
async def test_content_over_any_limit_arrives_whole(notion, name):
    summary, marks = OVERSIZED[name]
    await send(written(summary))
    assert "".join(lines(notion)).count("§") == marks


async def test_markup_makes_no_link_or_image(notion):
    await send(with_markup_everywhere())
    assert "<script>alert(1)</script>" in lines(notion)[0]
    assert not any(b'"link"' in request.body or b'"image"' in request.body for request in notion.requests)


@pytest.mark.parametrize(
    "spelling", ["{bare}", "https://www.notion.so/team/Read-{bare}?v={view}", "{source}"]
)
async def test_the_database_may_be_named_by_id_link_or_data_source(notion, spelling):
    name = spelling.format(bare=notion.database.replace("-", ""), view="0" * 32, source=notion.data_source)
    assert await send(memo(), notion_research_db_id=name) == notion.rows[0]["url"]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"notion_api_key": "another-key"}, "Check NOTION_API_KEY"),
        ({"notion_api_key": "ntn_…"}, "copy it again"),
        ({"notion_api_key": None}, "set NOTION_API_KEY"),
        ({"notion_research_db_id": str(uuid.UUID(int=1))}, "share both with the integration"),
        ({"notion_research_db_id": "My papers"}, "NOTION_RESEARCH_DB_ID is not a Notion id"),
        ({"notion_daily_page_parent_id": str(uuid.UUID(int=1))}, "The report is at https://.*no daily link"),
    ],
)
async def test_a_wrong_setting_is_named_with_its_remedy(notion, settings, remedy):
    with pytest.raises(ResearchError, match=remedy):
        await send(memo(), **settings)


async def test_an_outage_ends_in_advice_without_the_key(notion):
    notion.intercept = lambda request: error(503, "service_unavailable", f"No service for {KEY}.")
    with pytest.raises(ResearchError, match=r"503.*\[redacted\].*export run-1 --notion"):
        await send(memo())


@pytest.mark.parametrize("seconds", [0, 3600])
async def test_a_rate_limit_that_stays_is_not_waited_out(notion, seconds):
    notion.intercept = lambda request: rate_limited(seconds)
    with pytest.raises(ResearchError, match="rate limit"):
        await send(memo())


async def test_a_page_cut_short_by_the_block_limit_is_finished_once_it_is_lifted(notion):
    notion.block_limit = 150
    with pytest.raises(ResearchError, match="block limit"):
        await send(LONG)
    notion.block_limit = None
    await send(LONG)
    assert_published_once(notion)


async def test_a_run_without_a_report_is_refused_before_any_request(notion):
    with pytest.raises(BadInput, match="status is running"):
        await send(written("").but(status="running"))
    assert not notion.requests


def test_notion_is_configured_by_a_key_and_a_database(notion):
    assert configured(Settings.load())
    assert not configured(Settings.load(notion_research_db_id=None))


async def test_recorded_replies_are_understood(notion, shared_data):
    def recorded(name):
        return json.loads((shared_data / "notion" / f"{name}.json").read_text())

    def replay(request):
        kind = request.path.split("/")[2]
        return Response(recorded(replies[request.method, kind]))

    replies = {
        ("GET", "databases"): "database_retrieve",
        ("GET", "data_sources"): "data_source_retrieve",
        ("POST", "data_sources"): "data_source_query",
        ("POST", "pages"): "page_create",
        ("GET", "blocks"): "blocks_list",
        ("PATCH", "blocks"): "blocks_append",
    }
    notion.intercept = replay
    assert await send(memo()) == recorded("page_create")["url"]


@pytest.mark.parametrize(("text", "copies"), [("🙂" * 1001, 1), ("a", 101)])
def test_the_stand_in_refuses_what_notion_would(notion, text, copies):
    block = {"type": "paragraph", "paragraph": {"rich_text": [{"text": {"content": text}}]}}
    response = httpx.patch(
        f"{notion.url}/v1/blocks/{notion.daily_parent}/children",
        json={"children": [block] * copies},
        headers={"Authorization": f"Bearer {KEY}", "Notion-Version": "2025-09-03"},
    )
    assert response.json()["code"] == "validation_error"
