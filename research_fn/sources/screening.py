"""What every record goes through, whichever source it came from."""

import re

from research_fn.records.brief import Scope
from research_fn.records.paper import Paper

MOST_AUTHORS = 50
LONGEST_ABSTRACT = 5000

_WORK = r"(?:paper|article|manuscript|submission|preprint|work|draft|version|note|report|entry)"
# A paper that was withdrawn from a conference still stands on arXiv.
_GONE = r"(?:withdrawn(?! from (?!arxiv|the arxiv|public))|retracted|removed by arxiv)"
_TITLE = re.compile(rf"^\W*{_GONE}(?: {_WORK})?\s*(?:[:\])]|[-–—] |\W*$)|[\[(]{_GONE}[\])]\W*$", re.I)
_NOTICE = re.compile(
    rf"(?<!version of )\b(?:this|the|our) (?:current |present )?{_WORK} "
    rf"(?:(?:has|have|had|is|was|been|being|be|now|hereby|will|\w+ly) )*{_GONE}"
    rf"|\b(?:we|I|authors?) (?:(?:have|has|are|am|hereby|decided?|would|like|wish|want|need|must|to|\w+ly) )*"
    rf"(?:withdraw|retract)(?:s|n|ed|ing)? (?:this|the|our|my) (?:current |present )?{_WORK}\b"
    rf"|^\W*(?:{_WORK} )?{_GONE}\s*(?:[.:;,!\])]|$|by (?:the )?(?:author|arxiv)|due to|because)",
    re.I,
)
# A comment speaks of the submission itself, so a hint is enough there, unless it is about something else.
_HINT = re.compile(
    rf"(?:^|[:,] )\W*(?:{_WORK} )?{_GONE}\b|\b(?:been|is|being) {_GONE}\b"
    rf"|\b(?:withdraw|retract)(?:ing)? it\b|\bwithdrawal of (?:this|the|our) {_WORK}\b",
    re.I,
)
_SOMETHING_ELSE = re.compile(
    rf"\b(?:supersedes|replaces|previous|previously|earlier|formerly)\b.*{_GONE}"
    rf"|\b(?:theorem|lemma|section|claim|conjecture|appendix)\b[^,]{{0,25}}{_GONE}",
    re.I,
)


def screened(paper: Paper, comment: str = "") -> Paper:
    """Small enough to store, and flagged if it says that it was withdrawn, for which arXiv has no field."""
    remarks = re.split(r"(?<=[.;]) ", one_line(comment))
    withdrawn = (
        paper.withdrawn
        or _TITLE.search(paper.title)
        or _announces(paper.abstract)
        or any(_NOTICE.search(remark) for remark in remarks)
        or any(_HINT.search(remark) and not _SOMETHING_ELSE.search(remark) for remark in remarks)
    )
    return paper.but(
        withdrawn=bool(withdrawn),
        authors=paper.authors[:MOST_AUTHORS],
        more_authors=paper.more_authors or len(paper.authors) > MOST_AUTHORS,
        abstract=paper.abstract[:LONGEST_ABSTRACT],
    )


def _announces(abstract: str) -> bool:
    # The first test is a shortcut: almost no abstract holds these words.
    lower = abstract.lower()
    return any(word in lower for word in ("withdraw", "retract", "removed by")) and bool(
        _NOTICE.search(one_line(abstract))
    )


def one_line(text: str | None) -> str:
    """Without line breaks, control characters or halves of surrogate pairs, which cannot be stored."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text or "").split())


def within(paper: Paper, scope: Scope) -> bool:
    """Whether the paper passes the scope's filters. What its record does not say cannot exclude it."""
    if day := paper.published or (str(paper.year) if paper.year else ""):
        if scope.since and day < scope.since.isoformat()[: len(day)]:
            return False
        if scope.until and day > scope.until.isoformat()[: len(day)]:
            return False
    if not (scope.categories and paper.categories):
        return True
    has = {name.lower() for category in paper.categories for name in (category, category.split(".")[0])}
    return any(category.lower() in has for category in scope.categories)
