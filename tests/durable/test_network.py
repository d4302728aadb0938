import pytest

from research_fn.durable.server import Server
from research_fn.errors import ResearchError
from research_fn.settings import Settings
from tests.fakes.http import Response, StandIn


@pytest.fixture
def peer():
    """Stands in for both the server and Google's metadata service."""

    def respond(request):
        if request.method == "GET":
            return Response(f"identity-for-{request.query['audience']}")
        return Response({"head": {"corrId": request.json["head"]["corrId"], "status": 404}, "data": ""}, 404)

    with StandIn() as peer:
        peer.respond = respond
        yield peer


async def ask_twice(peer, **settings):
    server = Server(Settings(resonate_url=peer.url, google_metadata_url=peer.url, **settings))
    try:
        return [await server.root("a") for _ in range(2)]
    finally:
        await server.aclose()


async def test_an_identity_token_for_the_server_is_fetched_once_and_sent_beside_its_own_token(peer):
    await ask_twice(peer, google_identity=True, resonate_token="its-own")
    fetch, *requests = peer.requests
    assert fetch.headers["metadata-flavor"] == "Google"
    assert [(r.headers["x-serverless-authorization"], r.headers["authorization"]) for r in requests] == [
        (f"Bearer identity-for-{peer.url}", "Bearer its-own")
    ] * 2


async def test_the_metadata_service_is_never_asked_by_default(peer):
    await ask_twice(peer)
    assert {request.method for request in peer.requests} == {"POST"}


async def test_a_passing_outage_is_retried_and_a_refusal_is_not(peer):
    peer.intercept = lambda request: Response("Down", 503) if len(peer.requests) < 3 else None
    assert await ask_twice(peer) == [None, None]
    peer.requests.clear()
    peer.intercept = lambda request: Response("No", 401)
    with pytest.raises(ResearchError, match="RESONATE_TOKEN"):
        await ask_twice(peer)
    assert len(peer.requests) == 1
