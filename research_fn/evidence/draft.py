"""A model's text, cut into sentences whose citations are resolved and checked by code."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Self

from research_fn.evidence.blocks import CELL_BREAK, Block, Kind, apart_from_references, blocks
from research_fn.evidence.citations import PAPER, UNKNOWN, Shown, lift
from research_fn.evidence.markdown import no_block, plain
from research_fn.evidence.placement import Cited, Mark, place
from research_fn.evidence.support import check, closest, terms
from research_fn.records.base import Record
from research_fn.records.claim import Verdict
from research_fn.records.paper import Paper, Passage

UNSUPPORTED = "**(unsupported)**"
NEVER_SEEN = "It cites a source that this run never saw."

_MARKS = re.compile(r"(?:\[@[0-9a-f]+\]|\[\?\])+")
_OPEN_QUESTIONS = re.compile(r"[\W\d_]*(open|remaining|unanswered) (research )?questions?\b", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"[\W_]*(sources?|citations?|evidence|see)?[\W_]*", re.IGNORECASE)
_FINISHED = re.compile(r"[.!?。！？][”’\"')*_]*$")


class Sentence(Record):
    """A sentence, heading, table row or block of code."""

    text: str  # inert Markdown, citing with [@key], and with [?] where the source was never shown
    lead: str = " "  # the markup between it and the sentence before
    tail: str = ""
    kind: Kind = "prose"
    keys: list[str] = []
    verdict: Verdict | None = None  # None when it cites nothing
    reason: str = ""
    needs_citation: bool = False

    @property
    def statement(self) -> str:
        """What it says, as plain text."""
        text = plain(re.sub(rf" ?{_MARKS.pattern}", "", self.text)).strip(" |")
        quotation = re.fullmatch(r"“(.*)”\.?", text)
        return quotation[1] if quotation and not re.match(r"[^“]*”.*“", quotation[1]) else text

    @property
    def cites_unknown(self) -> bool:
        return self.reason == NEVER_SEEN

    def cite(self, mark: Callable[[list[str]], str]) -> str:
        """The text with each run of keys replaced."""
        if self.verdict is None:
            return self.text

        def replaced(match: re.Match[str]) -> str:
            keys = [key for key in re.findall(r"@(\w+)", match[0]) if key in self.keys]
            return " ".join([mark(keys) if keys else "", "[?]" if UNKNOWN in match[0] else ""]).strip()

        return _MARKS.sub(replaced, self.text)

    def reworded(self, wording: str, shown: Shown) -> "Sentence | None":
        """The same citations on new words, checked by code. None if the words cannot stand here."""
        text, marks = _lift(Block(self.kind, " ".join(wording.split())), shown)
        foreign = any(mark.name not in self.keys for mark in marks)
        if foreign or not terms(text) or text.count(CELL_BREAK) != self.text.count(CELL_BREAK):
            return None
        cited = Cited(text.strip())
        for key in self.keys:
            cited.cite_at_end(key)
        new = _checked(cited, shown).but(lead=self.lead, tail=self.tail, kind=self.kind)
        return None if new.statement == self.statement else new


class Draft(Record):
    sentences: list[Sentence] = []
    truncated: bool = False  # the model reached its output limit

    @classmethod
    def parse(
        cls, markdown: str, passages: list[Passage], papers: list[Paper], truncated: bool = False
    ) -> Self:
        shown = Shown(passages, papers)
        document = blocks(markdown.replace(UNSUPPORTED, ""))
        body, _ = apart_from_references(document)
        found: list[Sentence] = []
        asking = 0  # the level of the "Open questions" heading, while under it
        for block in body:
            if block.kind == "heading" and (not asking or block.level <= asking):
                asking = block.level if _OPEN_QUESTIONS.match(block.text) else 0
            broken = truncated and block is document[-1]
            cut = _sentences(_without_broken_mark(block) if broken else block, shown, asking=bool(asking))
            if broken and cut and not _is_whole(cut[-1], markdown):
                cut.pop()
            if block.kind == "prose" and len(cut) == 1 and _SAYS_NOTHING.fullmatch(cut[0].statement):
                found[-1:] = _with_stray_citations(found[-1:], cut[0], shown)
            else:
                found += cut
        while truncated and found and found[-1].kind in ("heading", "header"):
            found.pop()
        return cls(sentences=found, truncated=truncated)

    def __add__(self, other: "Draft") -> "Draft":
        opening = [first.but(lead="\n\n" + first.lead.lstrip("\n")) for first in other.sentences[:1]]
        joined = self.sentences + opening + other.sentences[1:]
        return Draft(sentences=joined, truncated=self.truncated or other.truncated)

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for sentence in self.sentences for key in sentence.keys))

    @property
    def uncited(self) -> int:
        return sum(sentence.needs_citation for sentence in self.sentences)

    def keyed(self) -> str:
        """Markdown that cites by key, for another model to read."""
        return "".join(
            f"{s.lead}{s.text}{f' {UNSUPPORTED}' if s.verdict == 'unsupported' else ''}{s.tail}"
            for s in self.sentences
        ).strip()


def _lift(block: Block, shown: Shown) -> tuple[str, list[Mark]]:
    text, marks = "", []
    for index, cell in enumerate(
        block.text.split(CELL_BREAK) if block.kind in ("row", "header") else [block.text]
    ):
        words, lifted = lift(cell, shown)
        if block.kind in ("row", "header"):
            text += CELL_BREAK if index else ""
        marks += [Mark(len(text) + mark.at, mark.name) for mark in lifted]
        text += words
    return text, marks


def _sentences(block: Block, shown: Shown, asking: bool) -> list[Sentence]:
    if block.kind == "code":
        return [Sentence(text=block.text, lead=block.lead, kind="code")]

    def fit(name: str, sentence: str) -> int:
        return len(terms(sentence) & terms(shown.passages[name].text)) if name in shown.passages else 0

    text, marks = _lift(block, shown)
    found: list[Sentence] = []
    for cited in place(text, marks, fit) if block.kind == "prose" else [Cited(text, marks)]:
        if block.kind == "prose" and not cited.marks and (key := _copied_from(cited.text, shown)):
            cited.cite_at_end(key)
        sentence = _checked(cited, shown)
        asserts = block.kind in ("prose", "row") and not asking and not re.fullmatch(r"\$\$.*\$\$", text)
        found.append(
            sentence.but(
                lead=" " if found else block.lead,
                tail=block.tail,
                kind=block.kind,
                needs_citation=asserts and sentence.verdict is None,
            )
        )
    return found


def _copied_from(sentence: str, shown: Shown) -> str | None:
    """A passage's own sentence must not stand uncited, as if the report had written it."""
    words = plain(sentence)
    holders = (key for key, passage in shown.passages.items() if words in passage.text)
    return next(holders, None) if len(words.split()) >= 10 else None


def _checked(cited: Cited, shown: Shown) -> Sentence:
    def key_of(name: str) -> str:
        whole_paper = name.startswith(PAPER)
        return closest(cited.text, shown.of_paper(name.removeprefix(PAPER))).key if whole_paper else name

    marks = sorted((Mark(mark.at, key_of(mark.name)) for mark in cited.marks), key=lambda mark: mark.at)
    names = list(dict.fromkeys(mark.name for mark in marks))
    sentence = Sentence(text=_written(cited.text, marks), keys=[name for name in names if name != UNKNOWN])
    if UNKNOWN in names:
        return sentence.but(verdict="unsupported", reason=NEVER_SEEN)
    if not names:
        return sentence
    passages = [shown.passages[key] for key in sentence.keys]
    papers = [shown.papers[p.paper_id] for p in passages if p.paper_id in shown.papers]
    verdict, reason = check(sentence.statement, passages, papers)
    return sentence.but(verdict=verdict, reason=reason)


def _written(text: str, marks: list[Mark]) -> str:
    """The text with its citations back in, and neighbouring ones as one run."""
    parts: list[str | Mark] = []
    at = 0
    for mark in marks:
        if (gap := text[at : mark.at]).strip(" ,;") or not parts:
            parts.append(gap.rstrip())
        parts.append(mark)
        at = mark.at
    written = ""
    for is_mark, run in groupby([*parts, text[at:]], key=lambda part: isinstance(part, Mark)):
        if is_mark:
            names = dict.fromkeys(mark.name for mark in run if isinstance(mark, Mark))
            written += " " + "".join("[?]" if name == UNKNOWN else f"[@{name}]" for name in names)
        else:
            words = "".join(part for part in run if isinstance(part, str))
            # Straight after a closing bracket, "(" would make a link.
            written += " " + words if written and re.match(r"[(\w]", words) else words
    written = re.sub(rf"\( ({_MARKS.pattern}) ?\)|(?<!\\)(\*\*?) ({_MARKS.pattern})\2", r"\1\3", written)
    written = re.sub(r"(?<=\]) +(?=[.,;])", "", re.sub(r"(?<=\])(?=\()", " ", written))
    return no_block(re.sub(rf"^({_MARKS.pattern}):", r"\1 :", " ".join(written.split())))


def _with_stray_citations(before: list[Sentence], stray: Sentence, shown: Shown) -> list[Sentence]:
    """Citations on a line of their own belong to the sentence above."""
    if stray.verdict is None or not before or before[0].kind != "prose":
        return before if stray.verdict is None else [*before, stray]
    cited = Cited(*lift(before[0].text, shown))
    for name in stray.keys + [UNKNOWN] * stray.cites_unknown:
        cited.cite_at_end(name)
    return [_checked(cited, shown).but(lead=before[0].lead)]


def _without_broken_mark(block: Block) -> Block:
    text = re.sub(r" ?[\[(]@?[0-9a-f@,; ]*$", "", block.text) if block.kind == "prose" else block.text
    return Block(block.kind, text, block.lead, block.tail, block.level)


def _is_whole(last: Sentence, markdown: str) -> bool:
    if last.kind != "prose":
        return last.kind == "row" and markdown.rstrip(" ").endswith("\n")
    # "reaches 97." was cut inside a number, and no sentence stays without the citation that was cut off.
    cut_short = re.search(r"\d\.$|[\[(]@?[0-9a-f@,; ]*$", markdown) and not (
        last.keys and markdown[-1] in "[("
    )
    return bool(_FINISHED.search(last.statement)) and not cut_short
