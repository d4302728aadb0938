"""Reads anyone's Markdown for what it cites: inline, by footnote, by number, or by author and year."""

import re
from dataclasses import dataclass

from research_fn.evidence.account import CLAIM_CHECK, SEARCHED
from research_fn.evidence.blocks import Block, apart_from_references, blocks
from research_fn.evidence.citations import IDENTIFIER, LINK, URL
from research_fn.evidence.draft import UNSUPPORTED
from research_fn.evidence.ids import arxiv_id, arxiv_ids_in
from research_fn.evidence.markdown import ESCAPED, MATH, plain
from research_fn.evidence.placement import Cited, Mark, place
from research_fn.evidence.report import FROM_NOTES, WITHDRAWN
from research_fn.evidence.support import terms
from research_fn.records.paper import Paper

_AUTHOR_YEAR = (
    r"(?P<author>[A-Z][\w'’-]+)(?: et al\.?| (?:and|&) [A-Z][\w'’-]+)?(?:, | \(| )(?P<year>(?:19|20)\d\d)\b"
)
_NUMBERS = r"\d{1,3}(?: ?[,;–-] ?\d{1,3})*"
_CITATION = re.compile(
    rf"(?P<kept>{MATH})|!?{LINK}|\[(?P<words>[^\[\]]*[^\W\d][^\[\]]*)\]\[(?P<defined>[^\[\]]*[^\W\d][^\[\]]*)\]"
    rf"|\\?[\[【](?P<name>{_NUMBERS}|\^[^\]\s]+|\?|[^\[\]]{{1,60}}?)(?:†[^】]*)?\\?[\]】](?!\()"
    rf"|<sup>(?P<raised>{_NUMBERS})</sup>|(?P<address><?{URL}>?|(?:arxiv\.org/\w+/)?(?:{IDENTIFIER})"
    rf"|(?i:arxiv:) ?\d+\.\d+)|{_AUTHOR_YEAR}|(?P<escaped>{ESCAPED})"
)
_NOT_OURS = "\u2063"  # invisible; marks the escaped brackets that are a quoted paper's own citations
_ENTRY_LABEL = re.compile(r"\**\\?\[([^\]]{1,60}?)\\?\]\**(?::|(?!\())\s*")
_TITLE_BEFORE = re.compile(r"(?:[“\"]([^“”\"]{8,200})[”\"]|\*+([^*]{8,200})\*+)[ ,]*(?:\([^()]*|\[)?$")
_NOT_TITLE = terms(
    "arxiv preprint corr abs et al pdf link paper available online url doi retrieved accessed source"
)


@dataclass(frozen=True)
class Source:
    """One thing that a document cites."""

    written: str  # how the document names it
    arxiv_id: str | None = None
    described: str = ""  # its reference entry, or the title given beside the link
    fault: str = ""  # why it can lead nowhere


@dataclass(frozen=True)
class Statement:
    text: str
    sources: list[Source]


def read_manuscript(markdown: str) -> tuple[list[Statement], list[Source]]:
    """Each sentence that cites something, and every source that the document names."""
    body, listed = apart_from_references(blocks(_as_written(markdown.replace("\r\n", "\n"))))
    # A numbered list of papers at the end is a reference list under any heading.
    if not listed and _ends_in_reference_list(body):
        start = max(index for index, block in enumerate(body) if _number(block) == "1")
        body, listed = body[:start], body[start:]
    entries = _entries(listed)
    statements = [found for block in body if block.kind != "code" for found in _statements(block, entries)]
    named = [source for statement in statements for source in statement.sources]
    return statements, list(dict.fromkeys([*named, *entries.values()]))


def _as_written(markdown: str) -> str:
    """One of our own reports without what code added: warnings, a digest's bylines and the account."""
    report, ours, _ = markdown.rpartition(f"\n{SEARCHED}\n")
    if not ours:
        return markdown
    for flag in (UNSUPPORTED, FROM_NOTES, WITHDRAWN):
        report = report.replace(flag, "")
    report = report.replace("\\[", f"\\[{_NOT_OURS}")
    report = re.sub(r"(?m)^- \*\*.+?\*\*(?: \(\d{4}\))?: (?=“)", "- ", report)
    return re.sub(rf"(?s)\n{CLAIM_CHECK}\n.*?(?=\n## |\Z)", "", report)


def _number(block: Block) -> str | None:
    return found[1] if (found := re.search(r"(\d+)\. $", block.lead)) else None


def _ends_in_reference_list(body: list[Block]) -> bool:
    starts = [index for index, block in enumerate(body) if _number(block) == "1"]
    if not starts or not all(map(_number, body[starts[-1] :])):
        return False
    return any(re.search(rf"\[{_NUMBERS}\](?!\()", block.text) for block in body[: starts[-1]])


def _entries(listed: list[Block]) -> dict[str, Source]:
    texts: dict[str, str] = {}
    label = ""
    for block in listed:
        text = re.sub(r"^[*_]*(References|Bibliography)[*_]*:[*_]* ", "", block.text)
        if own := _ENTRY_LABEL.match(text):
            label, text = own[1].lower(), text[own.end() :]
        elif row := re.match(r"(\d+)\.? \| ", text):
            label, text = row[1], text[row.end() :]
        elif not (
            label and block.lead.lstrip("\n").startswith(" ")
        ):  # an indented block goes on with its entry
            label = _number(block) or f"entry {len(texts) + 1}"
        texts[label] = f"{texts.get(label, '')} {text}".strip()
    return {label: _source(f"[{label}]", text, text) for label, text in texts.items()}


def _source(written: str, address: str, described: str = "") -> Source:
    address = re.sub(ESCAPED, lambda match: match[0][1], address)
    ids = arxiv_ids_in(address) or list(filter(None, [arxiv_id(address)]))
    malformed = not ids and re.search(r"(?i)arxiv(?:\.org/(?:abs|pdf|html)/|: ?)[\w./-]*\d", address)
    if len(ids) > 1:
        return Source(written, fault=f"{written} names different papers: {' and '.join(ids)}.")
    fault = f"{malformed[0]} is not a valid arXiv id." if malformed else ""
    return Source(written, ids[0] if ids else None, described, fault)


def _statements(block: Block, entries: dict[str, Source]) -> list[Statement]:
    text, at = "", 0
    marks: list[Mark] = []
    sources: list[Source] = []
    for match in _CITATION.finditer(block.text):
        text += block.text[at : match.start()]
        kept, cited = _read(match, text, entries)
        text, at = text + kept, match.end()
        if cited and not kept and (opened := re.search(r" ?\((?:see |e\.g\.,? )?$", text)):
            closed = re.match(r"\)", block.text[at:])
            text, at = (text[: opened.start()], at + 1) if closed else (text, at)
        for source in cited:
            marks.append(Mark(len(text), str(len(sources))))
            sources.append(source)
    text += block.text[at:]
    cut = place(text, marks, lambda name, sentence: 0) if block.kind == "prose" else [Cited(text, marks)]
    return [
        Statement(_tidied(part.text), list(dict.fromkeys(sources[int(mark.name)] for mark in part.marks)))
        for part in cut
        if part.marks
    ]


def _read(match: re.Match[str], before: str, entries: dict[str, Source]) -> tuple[str, list[Source]]:
    """The words of a match that belong to the sentence, and the sources that it cites."""
    found = match[0]
    beside = _TITLE_BEFORE.search(before[-260:])
    title = _as_title(beside[1] or beside[2]) if beside else ""
    if match["target"] is not None:
        label, address = match["label"], match["target"].strip()
        if found.startswith("!") or address.startswith("#"):
            return ("", [entries[key]]) if (key := label.strip("[]")) in entries else (label, [])
        source = _source(address, address, _as_title(label) or title)
        if arxiv_ids_in(label) and source.arxiv_id:
            source = _source(f"The link {label}", f"{label} {address}", source.described)
        mere_mark = arxiv_ids_in(label) or re.fullmatch(
            rf"\W*(?:\d+|{URL}|(?i:arxiv|source|link|pdf))\W*", label
        )
        return "" if mere_mark else label, [source]
    if match["defined"]:
        cited = [entries[key] for part in ("words", "defined") if (key := match[part].lower()) in entries]
        return "" if match["words"].lower() in entries else match["words"], cited
    if match["address"]:
        address = found.strip("<>")
        source = _source(address, address, title)
        decimal = not source.arxiv_id and re.fullmatch(r"[\d.]+", address)
        return (found, []) if decimal else ("", [source])
    if match["author"]:
        wanted = (rf"\b{re.escape(match['author'])}\b", rf"(?<![\d./]){match['year']}(?!\.?\d)")
        fitting = [e for e in entries.values() if all(re.search(part, e.described) for part in wanted)]
        return found, fitting if len(fitting) == 1 else []
    if name := match["name"] or match["raised"]:
        cited = _named(name, entries, title, literal=found.startswith("\\"))
        return "" if cited else found, cited
    return found, []


def _named(name: str, entries: dict[str, Source], title: str, literal: bool) -> list[Source]:
    if ids := arxiv_ids_in(name):
        return [Source(id_, id_, title) for id_ in ids]
    labels = [name.lower()]
    if numbered := re.fullmatch(_NUMBERS, name):
        ranges = [re.findall(r"\d+", part) for part in re.split("[,;]", name)]
        labels = [str(n) for ends in ranges for n in range(int(ends[0]), int(ends[-1]) + 1)]
    if literal or "0" in labels or not (numbered or name[0] in "^?"):
        return [entries[label] for label in labels] if set(labels) <= set(entries) else []
    return [
        entries.get(n) or Source(f"[{n}]", fault=f"[{n}] has no entry in the reference list.") for n in labels
    ]


def _tidied(text: str) -> str:
    """A sentence as plain text, without what is left of its citations."""
    text = plain(text).replace(_NOT_OURS, "")
    text = re.sub(r"(et al\.?|[A-Z][a-z]+(?=,| \())(?:,? (?:19|20)\d\d\b| \((?:19|20)\d\d\))", r"\1", text)
    text = re.sub(r" ?[(\[][ ,;]*[)\]]|[ ,;]+(?=[.,;)](?:\W|$))", "", text).strip(" |")
    return quotation[1] if (quotation := re.fullmatch(r"“(.*)”\.?", text)) else text


def _as_title(label: str) -> str:
    """The words beside a link, if they are capitalised as a title is and so claim to be one."""
    long_words = [word for word in re.findall(r"[^\W\d][\w-]*", label) if len(word) > 3]
    capitalised = sum(not word.islower() for word in long_words)
    by_author = re.search(r"et al|(?:19|20)\d\d\)?$", label)
    return label if len(long_words) >= 3 and capitalised >= 0.7 * len(long_words) and not by_author else ""


def title_matches(described: str, paper: Paper) -> bool:
    """Whether an entry gives this paper's title, whole or shortened, or gives none."""
    text = re.sub(rf"{URL}|{IDENTIFIER}|\((?:read: |not in your)[^\n]*", " ", plain(described))
    actual = terms(paper.title)
    aside = (_NOT_TITLE | terms(" ".join([*paper.authors, paper.venue or ""]))) - actual

    def stated(part: str) -> set[str]:
        return {term for term in terms(part) - aside if term in actual or (len(term) > 1 and term.isalpha())}

    def agrees(part: str) -> bool:
        shared = stated(part) & actual
        return len(shared) >= min(2, len(actual)) and len(shared) >= 0.8 * len(stated(part))

    if len(stated(text) - actual) < 2 + (not stated(text) & actual and len(text.split()) < 5):
        return True
    if quoted := re.findall(r"[“\"]([^“”\"]{8,})[”\"]", text):
        return any(map(agrees, quoted))
    short_name = stated(paper.title.split(":")[0])
    parts = re.split(r"[.()\[\]|—–] ?| - ", text)
    return any(agrees(part) or stated(part) == short_name for part in parts) or len(
        stated(text) & actual
    ) >= 0.9 * len(actual)
