"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator

from bibtexparser import model
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.splitter import Splitter
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from research_fn.sources.library.entry import Broken, Entry, given_first

# Both log what the library reports as notes.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)

_SYMBOLS = {
    "textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textbraceleft": "{",
    "textbraceright": "}", "textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_",
    "textquotedbl": '"', "textasciigrave": "`", "textquotesingle": "'", "textdollar": "$",
    "LaTeX": "LaTeX", "TeX": "TeX", "par": " ", "i": "ı", "-": "",
}  # fmt: skip
_MACROS = get_default_latex_context_db()
_MACROS.add_context_category(
    "bibliographies", [MacroTextSpec(name, text) for name, text in _SYMBOLS.items()], prepend=True
)
_LATEX = LatexNodes2Text(_MACROS, math_mode="verbatim")
_INHERITED = ("date", "year", "month", "booktitle")


def entries(text: str) -> Iterator[Entry | Broken]:
    # People comment out a field or an entry with %, which BibTeX itself does not allow.
    text = re.sub(r"(?m)^[ \t]*%+[ \t]*(?:@.*|[\w-]+[ \t]*=.*|\},?[ \t]*)$", "", text)
    strings: dict[str, str] = {}
    found: list[tuple[int, str, dict[str, str]]] = []
    for block in Splitter(text).split().blocks:
        line = (block.start_line or 0) + 1
        if isinstance(block, model.ParsingFailedBlock):
            # A repeated key or field still leaves a whole entry.
            if block.ignore_error_block is None:
                yield Broken(line, "a brace, quote, comma or = is missing or out of place")
                continue
            block = block.ignore_error_block
        if isinstance(block, model.String):
            strings[block.key.lower()] = _value(block.value, strings) or ""
        elif isinstance(block, model.Entry) and block.entry_type.lower() not in ("set", "xdata"):
            values = {field.key.lower(): _value(field.value, strings) for field in reversed(block.fields)}
            if bad := next((name for name, value in values.items() if value is None), None):
                yield Broken(line, f"a comma is missing after its {bad[:30]} field")
            else:
                found.append((line, block.key, {name: value for name, value in values.items() if value}))
    by_key = {key.lower(): fields for _, key, fields in found}
    for line, key, fields in found:
        parent = by_key.get(fields.get("crossref", "").lower(), {})
        inherited = {name: parent[name] for name in _INHERITED if name in parent}
        yield _entry(line, key, {"booktitle": parent.get("title", "")} | inherited | fields)


def _entry(line: int, key: str, fields: dict[str, str]) -> Entry:
    def first(*names: str) -> str:
        return _plain(next((fields[name] for name in names if fields.get(name)), ""))

    archive = first("eprinttype", "archiveprefix").lower() or "arxiv"
    names = ["eprint"] if archive == "arxiv" else []
    links = [fields.get(name, "") for name in (*names, "arxivid", "arxiv", "doi", "url", "howpublished")]
    people = split_multiple_persons_names(
        " ".join((fields.get("author") or fields.get("editor", "")).split())
    )
    return Entry(
        line,
        title=": ".join(filter(None, [first("title"), first("subtitle")])),
        authors=[_person(name) for name in people],
        abstract=first("abstract"),
        notes=[first(name) for name in ("annote", "annotation", "note", "notes", "comment")],
        venue=first("journal", "journaltitle", "booktitle", "school", "institution"),
        date=first("date"),
        year=first("year"),
        month=first("month"),
        categories=[first("primaryclass", "eprintclass")],
        identifiers=[re.sub(r"\\url|[\\{}]", "", link) for link in links],
        remarks=[first("note"), first("volume")],
        key=key,
        citation_key=key,
    )


def _value(raw: str, strings: dict[str, str]) -> str | None:
    """Join the parts of `"text" # name # {text}`. None if the next field has run into this one."""
    parts, depth, quoted, start = [], 0, False, 0
    for mark in re.finditer(r'\\.|[{}"#=]', raw):
        if mark[0] in "{}":
            depth += 1 if mark[0] == "{" else -1
        elif mark[0] == '"' and not depth:
            quoted = not quoted
        elif mark[0] == "=" and not depth and not quoted:
            return None
        elif mark[0] == "#" and not depth and not quoted:
            parts.append(raw[start : mark.start()].strip())
            start = mark.end()
    parts.append(raw[start:].strip())
    return "".join(
        part[1:-1] if part.startswith(("{", '"')) else strings.get(part.lower(), part) for part in parts
    )


def _person(name: str) -> str:
    organisation = re.fullmatch(r"\{(?:[^{}]|\{[^{}]*\})*\}", name)
    return _plain(name) if organisation or "," not in name else given_first(_plain(name))


def _plain(latex: str) -> str:
    """Accents and symbols as Unicode. Formulas stay as they are, as in arXiv's own records."""
    if not re.search(r"[\\$~`]|--|''", latex):
        return re.sub("[{}]", "", latex)
    latex = re.sub(r"\\href\{[^{}]*\}|\\(?:url|mkbib\w+|enquote|texttt|textsf|mbox)(?=\{)", "", latex)
    # Exports often leave these unescaped, and a % would swallow the rest of its line.
    stray = "%&#$" if len(re.findall(r"(?<!\\)\$", latex)) % 2 else "%&#"
    latex = re.sub(rf"\\.|([{stray}])", lambda mark: f"\\{mark[1]}" if mark[1] else mark[0], latex)
    latex = re.sub(r"(?<=/)~|(?<!\S)~(?=\d)", r"\\textasciitilde{}", latex)
    try:
        return str(_LATEX.latex_to_text(latex))
    except Exception:  # pylatexenc fails in many ways on macros with missing arguments
        return re.sub(r"\\[A-Za-z]+|[\\{}]", "", latex)
