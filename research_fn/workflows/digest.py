"""The planner of a run with no language model: search, split into subtopics, and quote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from research_fn.evidence.draft import Draft
from research_fn.evidence.markdown import escape
from research_fn.evidence.phrases import key_phrases, mentions
from research_fn.evidence.rank import bm25
from research_fn.evidence.sentences import sentences
from research_fn.records.brief import Brief
from research_fn.records.model import Reply, ToolCall
from research_fn.records.paper import TITLE, Passage
from research_fn.workflows.findings import Findings

BANNER = (
    "> **Extractive digest: no language model wrote this.** Code chose the subtopics and the sentences, "
    "which are quoted to the letter. For a written report, set `OPENAI_API_KEY`, or `OPENAI_BASE_URL` and "
    "`RESEARCH_MODEL`."
)
QUOTES_PER_SECTION = 4

_FINDING = re.compile(
    r"\b(show|shows|find|finds|found|demonstrates?|outperforms?|achieves?|improves?|reduces?|reveals?|proposes?"
    r"|introduces?)\b|\d ?%",
    re.IGNORECASE,
)
_GAP = re.compile(
    r"\b(open (question|problem|challenge)s?"
    r"|remains? (an? )?(open|unclear|unknown|unsolved|challeng\w+|difficult)"
    r"|(under|un)-?(explored|studied)|poorly understood|little is known|future (work|research)|room for "
    r"improvement|still (struggles?|lacks?|fails?|suffers?|falls?)|leaves? open)\b",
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
    """Quoted sentences under headings. A paper is quoted once, and once more for an open question."""
    outline = [*_outline(topic, findings)]
    if not outline and not brief.lineage:
        outline = [(2, subtopic) for subtopic in _subtopics(topic, findings, brief.breadth)]
    quotes = _quotes(findings)
    focus = topic.removeprefix(f"{brief.lineage[-1]}: ") if brief.lineage else ""
    quoted: set[str] = set()
    parts = _section(
        "## Overview", _choose(quotes, topic, focus, quoted, QUOTES_PER_SECTION * (2 if focus else 1))
    )
    for level, subtopic in outline:
        heading = f"{'#' * level} {escape(subtopic[0].upper() + subtopic[1:])}"
        parts += _section(heading, _choose(quotes, topic, subtopic, quoted, QUOTES_PER_SECTION))
    gaps = [
        quote for quote in quotes if _GAP.search(quote.text) and all(quote.line not in part for part in parts)
    ]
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
    def line(self) -> str:
        return f"- “{escape(self.text)}” [@{self.passage.key}]"


def _quotes(findings: Findings) -> list[_Quote]:
    quotes = []
    for passage in findings.best():
        paper = findings.papers[passage.paper_id]
        for text in sentences(passage.text):
            standing = 5 / (5 + findings.ranks[passage.key]) + 0.4 * bool(_FINDING.search(text))
            standing -= 0.6 * bool(_DEPENDENT.search(text)) + 0.6 * (not 50 < len(text) < 400)
            standing -= paper.withdrawn + (passage.section == TITLE)
            quotes.append(_Quote(text, passage, f"{paper.title}. {passage.text}", standing))
    return quotes


def _choose(quotes: list[_Quote], topic: str, subtopic: str, quoted: set[str], limit: int) -> list[_Quote]:
    """The best sentence of each of the best papers that are not `quoted` yet, which it adds to."""
    fitting = [quote for quote in quotes if not subtopic or mentions(quote.context, subtopic)]
    relevance = bm25(f"{topic} {subtopic}", [quote.text for quote in fitting])
    top = max(relevance, default=0) or 1
    scores = [
        quote.standing + 0.7 * score / top + 0.7 * bool(subtopic and mentions(quote.text, subtopic))
        for quote, score in zip(fitting, relevance, strict=True)
    ]
    chosen: list[_Quote] = []
    for _, quote in sorted(zip(scores, fitting, strict=True), key=lambda pair: -pair[0]):
        if quote.passage.paper_id not in quoted and len(chosen) < limit:
            quoted.add(quote.passage.paper_id)
            chosen.append(quote)
    return chosen


def _section(heading: str, quotes: list[_Quote]) -> list[str]:
    return [f"{heading}\n\n" + "\n".join(quote.line for quote in quotes)] if quotes else []


def _subtopics(topic: str, findings: Findings, limit: int) -> list[str]:
    texts: dict[str, str] = {}
    for passage in findings.passages.values():
        texts[passage.paper_id] = f"{texts.get(passage.paper_id, '')} {passage.text}"
    return key_phrases(texts, {id: findings.papers[id].title for id in texts}, topic, limit)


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
