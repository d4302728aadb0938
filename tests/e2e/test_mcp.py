"""The official MCP client drives `research-fn mcp` over stdio."""

import json
import os
import threading

from mcp import Client, StdioServerParameters

from tests.fakes.documents import html_paper
from tests.fakes.processes import COMMAND


def connect():
    return Client(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ)))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def test_an_assistant_researches_searches_reads_and_verifies(model, arxiv, cli):
    gate = threading.Event()
    model.script = lambda body: gate.wait(60) and None
    async with connect() as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools >= {"start_research", "status", "report", "search", "read", "verify"}

        started = await call(client, "start_research", topic="graph neural networks", id="a")
        assert started["status"] == (await call(client, "status", id="a", wait=0.1))["status"] == "running"
        early = await client.call_tool("report", {"id": "a"})
        assert early.is_error and "is running, and has no report" in early.content[0].text
        gate.set()
        assert (await call(client, "status", id="a", wait=20))["status"] == "complete"
        run = await call(client, "report", id="a", format="json")
        assert run["claims"] and (await call(client, "verify", id="a"))["passed"]

        paper = (await call(client, "search", query="message passing", limit=2))["papers"][0]
        sentences = " ".join(f"Step {n} passes a message along each edge of the graph." for n in range(80))
        arxiv.html[paper["id"]] = html_paper(paper["title"], {"Method": sentences})
        text = await call(client, "read", paper=paper["id"], limit=2)
        assert (text["read_as"], len(text["passages"]), text["next_offset"]) == ("html", 2, 2)
        audit = await call(client, "verify", text=f"It takes 4096 steps (arXiv:{paper['id']}).")
        assert [claim["verdict"] for claim in audit["claims"]] == ["unsupported"]

        for tool, arguments, cause in [
            ("start_research", {"topic": " "}, "topic"),
            ("start_research", {"topic": "paper.pdf", "kind": "reproduce"}, "no file on the server"),
            ("status", {"id": "nothing"}, "There is no run nothing"),
        ]:
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error and cause in refused.content[0].text
    assert cli("show", "a").out == run["summary"]
