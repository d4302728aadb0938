"""The planner of a run with no language model: search, split into subtopics, and quote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from research_fn.evidence.draft import Draft
from research_fn.evidence.markdown import escape
from research_fn.evidence.phrases import key_phrases, mentions
from research_fn.evidence.rank import bm25, terms
from research_fn.evidence.sentences import sentences
from research_fn.records.brief import Brief
from research_fn.records.model import Reply, ToolCall
from research_fn.records.paper import NOTES, TITLE, Passage
from research_fn.workflows.findings import Findings

BANNER = (
    "> **Extractive digest: no language model wrote this.** Code chose the subtopics and the sentences, "
    "which are quoted to the letter. For a written report, set `OPENAI_API_KEY`, or `OPENAI_BASE_URL` and "
    "`RESEARCH_MODEL`."
)
QUOTES_PER_SECTION = 4

_CONTRIBUTION = re.compile(
    r"\b(we|this (paper|work|study|survey))\b.{0,30}\b(propos|introduc|present|develop|stud|show|find"
    r"|investigat|explor|compar|sort|survey|review)",
    re.IGNORECASE,
)
_RESULT = re.compile(
    r"\b(shows?|finds?|found|reveals?|demonstrates?|outperform\w*|achiev(es|ed|ing)"
    r"|improves|reduces|beats?|reaches)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d ?(%|x\b|×|times|percent|points)|\d\.\d")
_GAP = re.compile(
    r"\b(open (question|problem|challenge)s?"
    r"|remains? (an? )?(open|unclear|unknown|unsolved|challeng\w+|difficult)"
    r"|(under|un)-?(explored|studied)|poorly understood|little is known|room for improvement"
    r"|still (struggles?|lacks?|fails?|suffers?|falls?)|leaves? open)\b",
    re.IGNORECASE,
)
# Such a sentence leans on the one before it, or says nothing about the subject.
_DEPENDENT = re.compile(
    r"^(this(?! (paper|work|study|survey))|these|those|they|it|its|such|both|however|but|moreover|further\w*|"
    r"additionally|also|finally|then|thus|second|third|specifically|in (addition|contrast|particular)|"
    r"(to|for) (address|tackle|this|overcome|mitigate|solve))\b|https?://|github",
    re.IGNORECASE,
)


def plan(topic: str, depth: int, brief: Brief, findings: Findings, turn: int) -> Reply:
    if turn == 1:
        return _calling("search_papers", "query", [topic])
    if turn == 2 and depth and (subtopics := _subtopics(topic, findings, brief.breadth)):
        return _calling("research", "topic", [f"{topic}: {subtopic}" for subtopic in subtopics])
    return write(topic, brief, findings)


def write(topic: str, brief: Brief, findings: Findings) -> Reply:
    """Quoted sentences under headings. A paper has one line, and perhaps another for an open question."""
    outline = [*_outline(topic, findings)]
    if not outline and not brief.lineage:
        outline = [(2, subtopic) for subtopic in _subtopics(topic, findings, brief.breadth)]
    quotes = _quotes(_on_topic(brief.lineage[0] if brief.lineage else topic, findings), findings)
    focus = topic.removeprefix(f"{brief.lineage[-1]}: ") if brief.lineage else ""
    quoted: set[str] = set()
    parts = _section(
        "## Overview", _choose(quotes, topic, focus, quoted, QUOTES_PER_SECTION * (2 if focus else 1))
    )
    for level, subtopic in outline:
        heading = f"{'#' * level} {escape(subtopic[0].upper() + subtopic[1:])}"
        parts += _section(heading, _choose(quotes, topic, subtopic, quoted, QUOTES_PER_SECTION))
    gaps = [q for q in quotes if _GAP.search(q.text) and all(q.cited not in part for part in parts)]
    if not parts:
        return Reply()
    parts += _section("## Open questions", _choose(gaps, topic, "", set(), QUOTES_PER_SECTION)) or [
        "## Open questions\n\nNone of the passages that were found names one."
    ]
    return Reply(text="\n\n".join(parts))


def attributed(draft: Draft, findings: Findings) -> Draft:
    """Put each paper's title before its quote, where "we" would otherwise mean nobody."""
    result = []
    for sentence in draft.sentences:
        if sentence.keys and sentence.lead.endswith("- "):
            paper = findings.papers[findings.passages[sentence.keys[0]].paper_id]
            year = f" ({paper.year})" if paper.year else ""
            sentence = sentence.but(lead=f"{sentence.lead}**{escape(paper.title)}**{year}: ")
        result.append(sentence)
    return draft.but(sentences=result)


@dataclass(frozen=True)
class _Quote:
    text: str
    passage: Passage
    context: str  # the paper's title and the whole passage
    standing: float  # how the search ranked the paper, and how well the sentence stands alone

    @property
    def cited(self) -> str:
        return f"“{escape(self.text)}” [@{self.passage.key}]"


def _on_topic(topic: str, findings: Findings) -> list[Passage]:
    """Searches end in near misses. A paper must have the topic's words that nearly all the best ones have."""
    passages = findings.best()
    words = {id: set(terms(text)) for id, text in _texts(findings).items()}
    best = list(dict.fromkeys(passage.paper_id for passage in passages))[:10]
    core = {term for term in terms(topic) if sum(term in words[id] for id in best) >= 0.8 * len(best)}

    def belongs(id: str) -> bool:
        in_title = len(core.intersection(terms(findings.papers[id].title)))
        return len(core - words[id]) <= (in_title >= 2)  # a close title excuses one missing word

    return [passage for passage in passages if belongs(passage.paper_id)] or passages


def _quotes(passages: list[Passage], findings: Findings) -> list[_Quote]:
    quotes = []
    for passage in passages:
        paper = findings.papers[passage.paper_id]
        for number, text in enumerate(sentences(passage.text)):
            # An abstract opens with background, and a reader's notes with the point.
            is_the_point = number == 0 if passage.section == NOTES else bool(_CONTRIBUTION.search(text))
            standing = 5 / (5 + findings.ranks[passage.key]) + 0.9 * is_the_point
            standing -= 0.6 * bool(_DEPENDENT.search(text)) + 0.6 * (not 50 < len(text) < 400)
            standing -= paper.withdrawn + (passage.section == TITLE)
            quotes.append(_Quote(text, passage, f"{paper.title}. {passage.text}", standing))
    return quotes


def _choose(quotes: list[_Quote], topic: str, subtopic: str, quoted: set[str], limit: int) -> list[str]:
    """A line for each of the best papers that are not `quoted` yet, which it adds to."""
    fitting = [quote for quote in quotes if not subtopic or mentions(quote.context, subtopic)]
    relevance = bm25(f"{topic} {subtopic}", [quote.text for quote in fitting])
    top = max(relevance, default=0) or 1
    scores = [
        quote.standing + 0.5 * score / top + 0.5 * bool(subtopic and mentions(quote.text, subtopic))
        for quote, score in zip(fitting, relevance, strict=True)
    ]
    lines: list[str] = []
    for _, quote in sorted(zip(scores, fitting, strict=True), key=lambda pair: -pair[0]):
        if quote.passage.paper_id not in quoted and len(lines) < limit:
            quoted.add(quote.passage.paper_id)
            lines.append(" ".join(["-", quote.cited, *_outcome(quote, quotes)]))
    return lines


def _outcome(quote: _Quote, quotes: list[_Quote]) -> list[str]:
    """Where the same paper, or the notes on it, go on to say what came of it."""
    later = [q for q in quotes[quotes.index(quote) + 1 :] if q.passage.paper_id == quote.passage.paper_id]
    if quote.passage.section == NOTES:
        return [q.cited for q in later[:2] if q.passage == quote.passage]
    results = [q for q in later if _RESULT.search(q.text) and 70 < len(q.text) < 400 and "http" not in q.text]
    return [q.cited for q in sorted(results, key=lambda q: not _FIGURE.search(q.text))[:1]]


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}\n\n" + "\n".join(lines)] if lines else []


def _texts(findings: Findings) -> dict[str, str]:
    texts: dict[str, str] = {}
    for passage in findings.passages.values():
        start = texts.get(passage.paper_id) or f"{findings.papers[passage.paper_id].title}."
        texts[passage.paper_id] = f"{start} {passage.text}"
    return texts


def _subtopics(topic: str, findings: Findings, limit: int) -> list[str]:
    texts = _texts(findings)
    titles = {p.paper_id: findings.papers[p.paper_id].title for p in _on_topic(topic, findings)}
    return key_phrases({id: texts[id] for id in titles}, titles, topic, limit)


def _outline(topic: str, findings: Findings) -> Iterator[tuple[int, str]]:
    """The subtopic of each child, and below it those of the child's own digest."""
    for branch, summary in findings.branches.items():
        yield 2, branch.removeprefix(f"{topic}: ")
        for marks, heading in re.findall(r"^(#+) (?!Overview$|Open questions$)(.+)$", summary, re.MULTILINE):
            yield len(marks) + 1, heading.replace("\\", "")


def _calling(tool: str, parameter: str, values: list[str]) -> Reply:
    calls = [
        ToolCall(id=f"{tool}-{n}", name=tool, arguments={parameter: value}) for n, value in enumerate(values)
    ]
    return Reply(tool_calls=calls)
