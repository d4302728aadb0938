"""Who may use the server."""

import re

import pytest

from research_fn.errors import BadInput, ResearchError
from research_fn.settings import Settings
from research_fn.web import tokens
from research_fn.web.server import listen
from tests.fakes.serving import web_app

TOKEN = "made-up-for-the-tests"
HTML = {"accept": "text/html"}


def test_another_website_can_neither_start_nor_read_runs(api):
    start = {"topic": "graph neural networks", "depth": 0}
    for headers in (
        {"host": "elsewhere.test"},
        {"host": "localhost.elsewhere.test", "origin": "http://localhost.elsewhere.test"},
        {"host": "elsewhere.test", "sec-fetch-site": "same-origin"},
        {"host": "["},
        {"origin": "https://elsewhere.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ):
        assert api.post("/runs", json=start, headers=headers).status_code == 403, headers
        assert api.get("/runs", headers=headers).status_code == 403, headers
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert api.post("/runs", json=start, headers=link).status_code == 403
    assert api.get("/runs").json()["total"] == 0
    for headers in (link, {"origin": api.url}, {"host": "localhost:8000"}, {"host": "[::1]:8000"}):
        assert api.get("/", headers=headers).status_code == 200, headers


def test_pages_load_nothing_from_elsewhere_and_allow_no_inline_script(api):
    for path in ("/", "/docs", "/view/unknown"):
        response = api.get(path, headers=HTML)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        for address in re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]*)"', response.text):
            assert re.match(r"/\w", address) and api.get(address).status_code == 200
    reference = api.get("/docs").text
    assert all(f"<code>{path}</code>" in reference for path in api.get("/openapi.json").json()["paths"])


def test_with_a_token_every_route_needs_it_or_a_session(monkeypatch):
    with web_app(api_token=TOKEN) as api:
        for path, methods in api.get("/openapi.json").json()["paths"].items():
            for method in methods:
                response = api.request(method, path.format(id="a"))
                assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
        for header, status in ((f"Bearer {TOKEN}", 200), ("Bearer wrong", 401), (b"Bearer \xe9", 401)):
            assert api.get("/runs", headers={"authorization": header}).status_code == status
        assert 'value="/view/a"' in api.get("/view/a", headers=HTML).text

        assert api.post("/sign-in", data={"token": "wrong"}).status_code == 401
        signed_in = api.post("/sign-in", data={"token": TOKEN, "next": "//elsewhere.test"})
        cookie = signed_in.headers["set-cookie"]
        assert signed_in.headers["location"] == "/" and "HttpOnly" in cookie and TOKEN not in cookie
        assert api.get("/runs").status_code == 200
        assert api.get("/runs", headers={"origin": "http://127.0.0.1:1"}).status_code == 403
        api.post("/sign-out")
        assert api.get("/runs").status_code == 401

        monkeypatch.setattr(tokens, "SESSION_SECONDS", -10)
        expired = api.post("/sign-in", data={"token": TOKEN}).headers["set-cookie"].partition(";")[0]
        for session in (expired, expired.replace("=", "=9")):
            assert api.get("/runs", headers={"cookie": session}).status_code == 401


def test_it_refuses_to_listen_beyond_loopback_without_a_token_or_on_a_taken_port():
    with pytest.raises(BadInput, match="RESEARCH_API_TOKEN"):
        listen("0.0.0.0", 0, Settings.load())
    with listen("localhost", 0, Settings.load()) as taken, pytest.raises(ResearchError, match="--port"):
        listen("127.0.0.1", taken.getsockname()[1], Settings.load())
