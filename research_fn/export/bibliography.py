"""The references as BibTeX and RIS."""

import re
import unicodedata
from itertools import count
from urllib.parse import quote

from research_fn.evidence.ids import arxiv_id, doi
from research_fn.evidence.words import words
from research_fn.export.document import one_line, web_address
from research_fn.records.paper import Paper

# BibTeX counts even escaped braces, so those are spelled out.
_LATEX = str.maketrans({
    "\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}",
    "&": r"\&", "%": r"\%", "$": r"\$", "#": r"\#", "_": r"\_", "`": r"\textasciigrave{}",
})  # fmt: skip
_LIGATURE = re.compile(r"([-',])(?=\1)")  # LaTeX would set "--" as a dash
_NOT_IN_KEYS = re.compile(r"""[\s,{}\\%#~"=]|\^\^""")
_SUFFIX = re.compile(r"(.+?),? (Jr\.?|Sr\.?|II|III|IV)")
# Some journals call themselves proceedings too.
_MEETING = re.compile(
    r"(?i)\b(conference|workshop|symposium|meeting)\b|^proceedings\b(?!.*(academy|society|ieee$|endowment))"
)
_GROUP = re.compile(
    r"(?i)\b(and|team|collaboration|consortium|group|committee|organi[sz]ation|institute)\b|,"
)


def bibtex(papers: list[Paper]) -> str:
    return "\n".join(map(_entry, papers, citation_keys(papers)))


def ris(papers: list[Paper]) -> str:
    return "\r\n".join(map(_record, papers, citation_keys(papers)))


def citation_keys(papers: list[Paper]) -> list[str]:
    """The user's own keys, and `author2024word` for the rest. BibTeX ignores case in telling them apart."""
    own = [_NOT_IN_KEYS.sub("", one_line(paper.citation_key or "")) for paper in papers]
    keys: dict[int, str] = {}
    taken: set[str] = set()
    reserved = {key.lower() for key in own}
    for index in sorted(range(len(papers)), key=lambda index: not own[index]):
        key = base = own[index] or _invented_key(papers[index])
        numbers = count(2)
        while key.lower() in taken or (key != own[index] and key.lower() in reserved):
            key = f"{base}-{next(numbers)}"
        taken.add(key.lower())
        keys[index] = key
    return [keys[index] for index in range(len(papers))]


def _invented_key(paper: Paper) -> str:
    family = _name_parts(paper.authors[0])[0] if paper.authors else ""
    key = f"{family}{paper.year or ''}{''.join(words(paper.title)[:1])}"
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", key).lower()) or "paper"


def _name_parts(name: str) -> tuple[str, str, str]:
    """Family name, given names and suffix. An organisation has only the first."""
    name, suffix = one_line(name), ""
    if suffixed := _SUFFIX.fullmatch(name):
        name, suffix = suffixed.groups()
    parts = name.split()
    if len(parts) < 2 or _GROUP.search(name):
        return f"{name} {suffix}".strip(), "", ""
    # A particle such as "van" starts the family name.
    start = next((index for index, part in enumerate(parts) if index and part.islower()), len(parts) - 1)
    return " ".join(parts[start:]), " ".join(parts[:start]), suffix


def _latex(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_LATEX))


def _bibtex_name(name: str) -> str:
    family, given, suffix = map(_latex, _name_parts(name))
    if given:
        return ", ".join(filter(None, [family, suffix, given]))
    return f"{{{family}}}" if _GROUP.search(family) or " " in family else family


def _ris_name(name: str) -> str:
    """A closing comma tells reference managers not to split an organisation's name."""
    family, given, suffix = _name_parts(name)
    return ", ".join(filter(None, [family, given, suffix])) + ("," if " " in family and not given else "")


def _title(title: str) -> str:
    """Braces keep styles from lowering the case of acronyms such as BERT."""
    parts = re.split(r"(\b[^\W_]+[A-Z][^\W_]*)", one_line(title))
    return "".join(f"{{{part}}}" if index % 2 else _latex(part) for index, part in enumerate(parts))


def _verbatim(text: str | None) -> str:
    """Addresses are not LaTeX, so what could end the field or start a command is percent-encoded."""
    return re.sub(r"[\\{}^\s]", lambda found: quote(found[0]), one_line(text or ""))


def _eprint(paper: Paper) -> str | None:
    return paper.arxiv_id or arxiv_id(paper.id)


def _doi(paper: Paper) -> str | None:
    return paper.doi or doi(paper.id)


def _entry(paper: Paper, key: str) -> str:
    eprint = _eprint(paper)
    kind, venue = "article" if paper.venue else "misc", "journal"
    if _MEETING.search(paper.venue or ""):
        kind, venue = "inproceedings", "booktitle"
    authors = [_bibtex_name(name) for name in paper.authors if one_line(name)]
    fields = {
        "title": _title(paper.title),
        "author": " and ".join(authors + ["others"] * paper.more_authors),
        "year": paper.year,
        venue: _latex(one_line(paper.venue or "")),
        "eprint": _verbatim(eprint),
        "archivePrefix": eprint and "arXiv",
        "primaryClass": eprint and _latex(one_line("".join(paper.categories[:1]))),
        "doi": _verbatim(_doi(paper)),
        "url": _verbatim(web_address(paper.url)),
        "note": paper.withdrawn and "Withdrawn",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _record(paper: Paper, key: str) -> str:
    eprint = _eprint(paper)
    fields: list[tuple[str, object]] = [
        ("TY", "CPAPER" if _MEETING.search(paper.venue or "") else "JOUR" if paper.venue else "GEN"),
        ("ID", key),
        ("TI", paper.title),
        *(("AU", _ris_name(name)) for name in paper.authors),
        ("PY", paper.year),
        ("T2", paper.venue),
        ("AB", paper.abstract),
        ("AN", eprint and f"arXiv:{eprint}"),
        ("DO", _doi(paper)),
        ("UR", web_address(paper.url)),
        ("N1", paper.withdrawn and "Withdrawn"),
    ]
    return "".join(f"{tag}  - {one_line(str(value))}\r\n" for tag, value in fields if value) + "ER  - \r\n"
