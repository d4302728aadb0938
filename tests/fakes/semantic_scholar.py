"""A stand-in for Semantic Scholar's graph API. Its replies are synthetic."""

from urllib.parse import unquote

from research_fn.evidence.words import words
from tests.fakes.http import Response, StandIn
from tests.fakes.papers import PAPERS


class FakeSemanticScholar(StandIn):
    """Serves `papers`. `references` maps an id to the ids that it cites, or to None for a withheld list."""

    def __init__(self, papers=None, references=None, largest_page=1000):
        super().__init__()
        self.papers = list(PAPERS if papers is None else papers)
        self.references = references or {}
        self.largest_page = largest_page

    def respond(self, request):
        path = unquote(request.path).partition("/paper/")[2]
        if path == "search":
            return self._search(request.query)
        if path == "batch":
            papers = [self._named(name) for name in request.json["ids"]]
            if not any(papers):
                return Response({"error": "No valid paper ids given"}, 400)
            return Response([paper and record(paper) for paper in papers])
        name, _, link = path.rpartition("/")
        if link in ("references", "citations") and (paper := self._named(name)):
            return self._links(paper, link, request.query)
        return Response({"error": "Paper not found"}, 404)

    def _named(self, name):
        name = name.partition(":")[2]
        return next((paper for paper in self.papers if name in (paper.arxiv_id, paper.doi)), None)

    def _search(self, arguments):
        asked = set(words(arguments["query"]))
        hits = [record(p) for p in self.papers if asked <= set(words(f"{p.title} {p.abstract}"))]
        data = {"data": hits[: int(arguments["limit"])]} if hits else {}
        return Response({"total": len(hits), "offset": 0} | data)

    def _links(self, paper, link, arguments):
        if link == "citations":
            end, ids = (
                "citingPaper",
                [name for name, cited in self.references.items() if paper.id in (cited or [])],
            )
        elif (ids := self.references.get(paper.id, [])) is None:
            return Response({"offset": 0, "data": None})
        else:
            end = "citedPaper"
        links = [{end: record(other)} for other in self.papers if other.id in ids]
        start = int(arguments.get("offset", 0))
        stop = start + min(int(arguments.get("limit", 100)), self.largest_page)
        return Response(
            {"offset": start, "data": links[start:stop]} | ({"next": stop} if links[stop:] else {})
        )


def record(paper):
    return {
        "paperId": paper.id.encode().hex().ljust(40, "0")[:40],
        "externalIds": {"ArXiv": paper.arxiv_id, "DOI": paper.doi},
        "title": paper.title,
        "abstract": paper.abstract or None,
        "authors": [{"authorId": None, "name": name} for name in paper.authors],
        "year": paper.year,
        "publicationDate": paper.published,
        "venue": paper.venue or "",
    }
