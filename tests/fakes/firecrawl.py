"""A stand-in for Firecrawl's scrape endpoint. Its replies are synthetic."""

from tests.fakes.http import Response, StandIn


class FakeFirecrawl(StandIn):
    """`pages` maps a URL to its Markdown."""

    key = "fc-synthetic-key"

    def __init__(self, pages=None):
        super().__init__()
        self.pages = pages or {}

    def respond(self, request):
        if (request.method, request.path) != ("POST", "/v2/scrape"):
            return Response({"success": False, "error": "Not found"}, 404)
        if request.headers.get("authorization") != f"Bearer {self.key}":
            return Response({"success": False, "error": "Unauthorized"}, 401)
        markdown = self.pages.get(request.json["url"])
        page = {
            "markdown": markdown or "# Page not found",
            "metadata": {"statusCode": 200 if markdown else 404},
        }
        return Response({"success": True, "data": page})
