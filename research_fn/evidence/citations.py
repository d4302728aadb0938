"""Finds citations in a model's text, in all the ways that models write them."""

import re
from functools import cached_property

from research_fn.evidence.ids import ARCHIVE, arxiv_id, doi
from research_fn.evidence.markdown import CODE, ESCAPED, MATH, escape, inert, plain
from research_fn.evidence.placement import Mark
from research_fn.records.paper import KEY_LENGTH, Paper, Passage

UNKNOWN = "?"  # stands for a source that the run never saw
PAPER = "paper:"  # starts the name of a whole paper, as against the key of a passage

URL = r"(?:https?://|www\.)(?:[^\s<>()\[\]|”\"]|\([^\s()]*\))*(?:[^\s<>()\[\]|”\".,;:!?*'’。，]|\([^\s()]*\))"
LINK = r"\[(?P<label>(?:[^\[\]]|\[[^\[\]]*\]){0,500})\]\((?P<target>(?:[^()]|\([^()]*\)){0,2000})\)"
IDENTIFIER = (
    r"(?i:arxiv:? ?)?(?<![\d.])(?:0[7-9]|[1-9]\d)(?:0[1-9]|1[0-2])\.\d{4,5}(?:v\d+)?(?!\d)"
    rf"|(?:(?i:arxiv:? ?)[a-z-]+|(?<![\w-]){ARCHIVE})(?:\.[A-Z]{{2}})?/\d{{7}}(?:v\d+)?"
    r"|(?i:doi:? ?)?\b10\.\d{4,9}/[^\s\]),;]*[^\s\]),;.]"
)
_KEY = rf"[0-9a-fA-F]{{{KEY_LENGTH}}}"
_FOUND = re.compile(
    rf"(?P<wrapped>\\\[@{_KEY}\\\]|`[\[(]?@[^`]+`|\\cite[pt]?\{{[^{{}}]+\}}|<sup>[^<]{{1,80}}</sup>)"
    rf"|(?P<kept>{MATH}|{ESCAPED}|{CODE})|(?P<hidden><!--.*?-->|</?(?:br|p|b|i|u|em|strong) ?/?>)"
    rf"|(?P<image>!(?!\[@))?{LINK}"
    r"|(?P<group>\[\[[^\[\]]{1,400}\]\]|[\[【［][^\[\]【】［］]{1,400}[\]】］]|[(（][^()（）]{1,400}[)）])"
    rf"|(?P<address><{URL}>|{URL}|{IDENTIFIER})|(?P<bare>(?<![0-9A-Za-z])@?{_KEY}(?![0-9A-Za-z]))"
)
_NAME = re.compile(rf"{URL}|{IDENTIFIER}|(?<!\w)@ ?[^\s,;，；、@\[\]()（）【】［］`\\]+|\b{_KEY}\b")
_FILLER = re.compile(
    r"\b(?:see|also|and|cf|e\.g|keys?|sources?|passages?|refs?|cite[pt]?|sup|from|in)\b"
    r"|\b(?:pp?|pages?|sec|section|table|fig|figure)\b\.? ?[\d.–-]+|[\W_]",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"(?i:\^|refs?\.? ?|sources? )?[1-9]\d{0,2}(?:(?: ?[,;–-] ?)[1-9]\d{0,2})*(?:[†:].*)?|\^\S+"
)
_AUTHOR_YEAR = re.compile(r"([A-Z][\w'’-]+)(?: et al\.?,?| (?:and|&) [A-Z][\w'’-]+,?) ((?:19|20)\d\d)[a-z]?")


class Shown:
    """All that a model was shown, and so all that it can cite."""

    def __init__(self, passages: list[Passage], papers: list[Paper]) -> None:
        self.papers = {paper.id: paper for paper in papers}
        self.passages = {passage.key: passage for passage in passages}

    @cached_property
    def _text(self) -> str:
        texts = [passage.text for passage in self.passages.values()]
        return "\n".join(texts + [paper.title for paper in self.papers.values()])

    @cached_property
    def _spellings(self) -> dict[str, str]:
        ids = {passage.paper_id.lower(): passage.paper_id for passage in self.passages.values()}
        for paper in self.papers.values():
            spellings = (paper.id, paper.arxiv_id, paper.doi, paper.url)
            ids |= {spelling.lower(): paper.id for spelling in spellings if spelling}
        return ids

    def mentions(self, text: str) -> bool:
        return text in self._text

    def paper_id(self, address: str) -> str | None:
        spellings = (address, arxiv_id(address), doi(address))
        return next((found for s in spellings if s and (found := self._spellings.get(s.lower()))), None)

    def of_paper(self, paper_id: str) -> list[Passage]:
        return [passage for passage in self.passages.values() if passage.paper_id == paper_id]

    def name(self, written: str) -> str:
        """What a citation stands for: a key, a paper that has passages, or UNKNOWN."""
        written = written.lstrip("@ ").rstrip(".:")
        if written.lower() in self.passages:
            return written.lower()
        paper_id = self.paper_id(written.removeprefix(PAPER))
        return PAPER + paper_id if paper_id and self.of_paper(paper_id) else UNKNOWN

    def has_author(self, surname: str) -> bool:
        return any(surname in author for paper in self.papers.values() for author in paper.authors)


def lift(markdown: str, shown: Shown) -> tuple[str, list[Mark]]:
    """One line of a model's Markdown made inert and without its citations, and where each stood."""
    text, marks, at = "", [], 0
    position = 0
    while match := _FOUND.search(markdown, position):
        position = match.end()
        reading = _read(match, shown)
        if reading is None:
            # Ordinary brackets may still hold a citation among their words.
            position = match.start() + 1 if match["group"] else position
            continue
        kept, names = reading
        text += inert(markdown[at : match.start()]) + kept
        marks += [Mark(len(text), name) for name in names]
        at = position
    return text + inert(markdown[at:]), marks


def _read(match: re.Match[str], shown: Shown) -> tuple[str, list[str]] | None:
    """The text to keep of a match and the names that it cites, or None if it is ordinary text."""
    found = match[0]
    if match["kept"]:
        return None
    if match["hidden"] or match["image"]:
        return " " if found.startswith("<br") else "", []
    if match["target"] is not None:
        return _read_link(match["label"], match["target"].strip(), shown)
    if match["address"]:
        address = found.strip("<>")
        seen = shown.paper_id(address) or shown.mentions(arxiv_id(address) or address)
        return (escape(address), []) if seen else ("", [UNKNOWN])
    if match["bare"]:
        name = shown.name(found)
        return ("", [name]) if name != UNKNOWN or found.startswith("@") else None
    names = _read_group(found, shown)
    return ("", names) if names else None


def _read_link(label: str, target: str, shown: Shown) -> tuple[str, list[str]]:
    names = _read_group(f"[{label}]", shown)
    address = next(iter(target.strip("<>").split()), "")
    if names and UNKNOWN not in names and not re.match(URL, address):  # [@key](a remark), [@key](#anchor)
        return "", names + [mark.name for mark in lift(target, shown)[1]]
    text, marks = ("", []) if names else lift(label, shown)
    cited = [name for name in names if name != UNKNOWN or "@" in label] + [mark.name for mark in marks]
    name = shown.name(address)
    if name == UNKNOWN and re.match(URL, address) and (shown.mentions(address) or shown.paper_id(address)):
        return text, cited
    return text, cited if cited and name != UNKNOWN else [*cited, name]


def _read_group(group: str, shown: Shown) -> list[str]:
    inside = re.sub(r"^\\cite[pt]?|</?sup>", "", group).strip("[]【】［］()（）{}`\\ ")
    round_brackets = group[0] in "(（"
    written = _NAME.findall(inside)
    if not written:
        if author := _AUTHOR_YEAR.match(inside):
            return [] if shown.has_author(author[1]) or shown.mentions(author[1]) else [UNKNOWN]
        numbered = not round_brackets and _NUMBERED.fullmatch(inside) and not shown.mentions(group)
        if group.startswith("<sup>") and "[" not in group:
            return []
        return [UNKNOWN] if numbered or group == f"[{UNKNOWN}]" or group.startswith("\\cite") else []
    # A key is found even among other words, but only brackets that hold nothing else vanish with it.
    if _FILLER.sub("", _NAME.sub("", inside)) and (round_brackets or not inside.startswith("@")):
        return []
    names = [shown.name(name) for name in written]
    unknown = [name for name, meant in zip(written, names, strict=True) if meant == UNKNOWN]
    ordinary = [
        n for n in unknown if shown.mentions(plain(n)) or (round_brackets and n.lstrip("@ ").isdigit())
    ]
    return [] if len(ordinary) == len(names) and "[@" not in group else names
