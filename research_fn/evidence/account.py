"""The end of a report: how its claims stood up, its references, and how it was searched."""

from collections import Counter
from textwrap import shorten
from urllib.parse import quote

from research_fn.evidence.markdown import escape
from research_fn.records.budget import Usage
from research_fn.records.claim import Claim
from research_fn.records.coverage import Coverage
from research_fn.records.paper import ABSTRACT, NOTES, TITLE, Paper

CLAIM_CHECK, SEARCHED = "## Claim check", "## How it was searched"
MOST_LINES = 20  # of any one list; the run's JSON has the rest
MOST_AUTHORS = 3

_SOURCES = {"arxiv": "arXiv", "semantic_scholar": "Semantic Scholar", "library": "your library"}
_READ_AS = {"html": "full text from HTML", "pdf": "full text from PDF", "abstract": "abstract only"}
_VERDICTS = {
    "quoted": "quoted word for word",
    "supported": "supported, in a model's judgement",
    "unsupported": "unsupported",
    "unchecked": "unchecked",
}


def claim_counts(claims: list[Claim], uncited: int) -> str:
    if not claims and not uncited:
        return ""
    counts = Counter[str](claim.verdict for claim in claims)
    tally = "; ".join(f"{counts[verdict]} {words}" for verdict, words in _VERDICTS.items())
    faults = [
        f"“{escape(_short(claim.text, 70))}” {escape(claim.reason)}".strip()
        for claim in claims
        if claim.verdict == "unsupported"
    ]
    text = f"{CLAIM_CHECK}\n\n{_count(len(claims), 'cited claim')}: {tally}. "
    text += f"{_count(uncited, 'uncited sentence')}."
    return f"{text}\n\nMarked in the text:\n\n{_bullets(faults)}" if faults else text


def reference_line(number: int, paper: Paper, coverage: Coverage, claims: list[Claim]) -> str:
    has_more = paper.more_authors or len(paper.authors) > MOST_AUTHORS
    authors = ", ".join(paper.authors[:MOST_AUTHORS]) + " et al." * has_more
    year = f" ({paper.year})" if paper.year else ""
    title = _short(paper.title, 400)
    remarks = [_how_read(paper, coverage, claims), "not in your library" if paper.in_library is False else ""]
    remark = "; ".join(filter(None, remarks))
    parts = [
        _closed(escape(authors + year if authors else "")),
        _closed(escape(title if authors else title + year)),
        "**Withdrawn.**" if paper.withdrawn else "",
        _closed(escape(_short(paper.venue or "", 120))),
        _address(paper),
        f"({remark})" if remark else "",
    ]
    return f"{number}. {' '.join(filter(None, parts))}"


def _address(paper: Paper) -> str:
    url = paper.url or (f"https://doi.org/{paper.doi}" if paper.doi else "")
    return (
        f"<{quote(url, safe=':/?#@!&()+,;=%~', errors='ignore')}>"
        if url.startswith(("https://", "http://"))
        else ""
    )


def _how_read(paper: Paper, coverage: Coverage, claims: list[Claim]) -> str:
    readings = {reading.read_as for reading in coverage.readings if reading.paper_id == paper.id}
    sections = {e.section for claim in claims for e in claim.evidence if e.paper_id == paper.id}
    if full := sorted(readings - {"abstract"}):
        return f"read: {_READ_AS[full[0]]}"
    if sections - {ABSTRACT, NOTES, TITLE, None}:
        return "read: full text"
    if ABSTRACT in sections or paper.abstract:
        return "read: abstract and your library notes" if NOTES in sections else "read: abstract only"
    if NOTES in sections:
        return "read: your library notes only"
    return "read: title only" if TITLE in sections else ""


def how_it_was_searched(coverage: Coverage, usage: Usage) -> str:
    by_query: dict[str, list[str]] = {}
    for search in coverage.searches:
        hits = f"{_count(search.hits, 'hit')} in {_source(search.source)}"
        by_query.setdefault(search.query, []).append(hits)
    per_source = Counter(search.source for search in coverage.searches)
    total = len(coverage.searches) + coverage.unlisted_searches
    none = "No search was answered" if coverage.problems else "No search was made"
    overview = f"{_count(total, 'search', 'searches')} answered" if total else none
    if len(per_source) > 1 and not coverage.unlisted_searches:
        overview += f" ({', '.join(f'{n} by {_source(source)}' for source, n in per_source.items())})"
    if read := {reading.paper_id for reading in coverage.readings if reading.read_as != "abstract"}:
        overview += f"; {_count(len(read), 'paper')} opened in full text"
    parts = [
        SEARCHED,
        f"{overview}.",
        _bullets([f"“{escape(_short(query, 200))}”: {', '.join(hits)}" for query, hits in by_query.items()]),
    ]
    for heading, lines in (("What failed", coverage.problems), ("Notes", coverage.notes)):
        if lines:
            parts += [
                f"### {heading}",
                _bullets([escape(_short(line, 600)) for line in lines], 2 * MOST_LINES),
            ]
    parts.append(f"Usage: {usage}." if usage.model_calls else "Usage: no model calls.")
    return "\n\n".join(filter(None, parts))


def _source(name: str) -> str:
    return escape(_SOURCES.get(name, name))


def _bullets(lines: list[str], most: int = MOST_LINES) -> str:
    more = [f"and {len(lines) - most:,} more, listed in the JSON export"] if len(lines) > most else []
    return "\n".join(f"- {line}" for line in lines[:most] + more)


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _short(text: str, width: int) -> str:
    shortened = shorten(text, width, placeholder="…")
    return text[:width] + "…" if shortened == "…" else shortened  # a script without spaces


def _closed(text: str) -> str:
    return text if not text or text[-1] in ".?!。" else f"{text}."
