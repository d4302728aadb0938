"""A stand-in for arXiv's query API and its HTML and PDF downloads. Its replies are synthetic."""

import re
from fnmatch import fnmatchcase
from functools import cache
from xml.sax.saxutils import escape, quoteattr

from tests.fakes.http import Response, StandIn
from tests.fakes.papers import PAPERS, papers_about

WELL_FORMED = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+(\.[A-Z]{2})?/\d{7})(v\d+)?")
TOKEN = re.compile(r'[()]|(?:\w+:)?(?:"[^"]*"|\[[^\]]*\]|[^\s()"]+)|"')
OPERATORS = ("AND", "OR", "ANDNOT")


class FakeArxiv(StandIn):
    """Serves `papers` (Paper records). With `invent`, any search finds papers made up for its words.

    `html` and `pdf` map an id to a download, and `comments` to its authors' comment.
    """

    def __init__(self, papers=None, invent=False):
        super().__init__()
        self.papers = list(PAPERS if papers is None else papers)
        self.invent = invent
        self.html, self.pdf, self.comments = {}, {}, {}
        self._invented = {}

    @property
    def api_requests(self):
        return [request for request in self.requests if request.path == "/api/query"]

    @property
    def queries(self):
        """The search query, or else the id list, of each request to the API."""
        return [r.query.get("search_query") or r.query.get("id_list", "") for r in self.api_requests]

    def respond(self, request):
        if request.path == "/api/query":
            try:
                return self._answer(request.query)
            except ValueError as error:
                return Response(error_feed(str(error)), 400)
        kind, _, name = request.path[1:].partition("/")
        body = {"html": self.html, "pdf": self.pdf}.get(kind, {}).get(re.sub(r"v\d+$", "", name))
        if body is None:
            return Response("<html><body>Not found</body></html>", 404, {"content-type": "text/html"})
        return Response(body, headers={"content-type": "text/html" if kind == "html" else "application/pdf"})

    def _answer(self, arguments):
        query, papers = arguments.get("search_query", ""), self.papers
        if ids := [name for name in arguments.get("id_list", "").split(",") if name]:
            if malformed := [name for name in ids if not WELL_FORMED.fullmatch(name)]:
                raise ValueError(f"incorrect id format for {malformed[0]}")
            known = self._invented | {paper.id: paper for paper in papers}
            papers = [known[name] for name in (re.sub(r"v\d+$", "", name) for name in ids) if name in known]
        elif not query:
            raise ValueError("Either a search_query or id_list must be specified")
        if query:
            matches, terms = parse(query)
            if self.invent and not ids:
                made = papers_about(" ".join(dict.fromkeys(terms)))
                self._invented |= {paper.id: paper for paper in made}
                papers = made + papers
            papers = sorted(filter(matches, papers), key=lambda paper: -_relevance(paper, terms))
        start = int(arguments.get("start", 0))
        page = papers[start : start + int(arguments.get("max_results", 10))]
        entries = [entry(paper, self.comments.get(paper.id)) for paper in page]
        return Response(feed(entries, len(papers)), headers={"content-type": "application/atom+xml"})


def parse(query):
    """A predicate on papers, and the query's words. Raises ValueError where arXiv answers 400."""
    tokens, terms = TOKEN.findall(query), []

    def expression():
        steps = [("OR", operand())]
        while tokens and tokens[0] != ")":
            steps.append((tokens.pop(0) if tokens[0] in OPERATORS else "OR", operand()))

        def matches(paper):
            result = False
            for operator, test in steps:
                if operator == "OR":
                    result = result or test(paper)
                else:
                    result = result and test(paper) == (operator == "AND")
            return result

        return matches

    def operand():
        token = tokens.pop(0) if tokens else ")"
        if token in (")", '"', *OPERATORS):
            raise ValueError("Invalid query string")
        if token != "(":
            return _term(token, terms)
        inner = expression()
        if not tokens:
            raise ValueError("Invalid query string")
        tokens.pop(0)
        return inner

    predicate = expression()
    if tokens:
        raise ValueError("Invalid query string")
    return predicate, terms


def _term(token, terms):
    prefix, value = token.split(":", 1) if re.match(r"\w+:", token) else ("all", token)
    if prefix in ("submittedDate", "lastUpdatedDate"):
        if not (span := re.fullmatch(r"\[(\d{12}) TO (\d{12})\]", value)):
            raise ValueError("Invalid date range")
        return lambda paper: span[1] <= _day(paper).replace("-", "") + "1200" <= span[2]
    if prefix == "cat":
        return lambda paper: any(fnmatchcase(category, value) for category in paper.categories)
    if prefix not in ("all", "ti", "abs", "au"):
        raise ValueError(f"Invalid field {prefix}")
    terms += value.strip('"').lower().split()
    return lambda paper: _stems(value) in _stems(_field(paper, prefix))


def _field(paper, prefix):
    fields = {"ti": paper.title, "abs": paper.abstract, "au": " ".join(paper.authors)}
    return fields.get(prefix, " ".join(fields.values()))


@cache
def _stems(text):
    return " " + " ".join(word.removesuffix("s") for word in re.findall(r"\w+", text.lower())) + " "


def _relevance(paper, terms):
    return sum((_stems(t) in _stems(paper.title)) + (_stems(t) in _stems(paper.abstract)) for t in terms)


def _day(paper):
    return ((paper.published or str(paper.year or 2020)) + "-01-01")[:10]


def entry(paper, comment=None):
    categories = paper.categories or ["cs.LG"]
    return "".join(
        [
            f"<entry><id>http://arxiv.org/abs/{paper.id}v1</id><title>{escape(paper.title)}</title>",
            f"<updated>{_day(paper)}T12:00:00Z</updated><published>{_day(paper)}T12:00:00Z</published>",
            f'<link href="https://arxiv.org/abs/{paper.id}v1" rel="alternate" type="text/html"/>',
            f"<summary>{escape(paper.abstract)}</summary>",
            *(f"<category term={quoteattr(category)}/>" for category in categories),
            f"<arxiv:primary_category term={quoteattr(categories[0])}/>",
            f"<arxiv:comment>{escape(comment)}</arxiv:comment>" if comment else "",
            f"<arxiv:doi>{escape(paper.doi)}</arxiv:doi>" if paper.doi else "",
            *(f"<author><name>{escape(name)}</name></author>" for name in paper.authors),
            "</entry>",
        ]
    )


def feed(entries, total):
    return (
        '<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:arxiv="http://arxiv.org/schemas/atom">'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{''.join(entries)}</feed>"
    )


def error_feed(message):
    fields = f"<id>https://arxiv.org/api/errors#</id><title>Error</title><summary>{escape(message)}</summary>"
    return feed([f"<entry>{fields}</entry>"], 1)
