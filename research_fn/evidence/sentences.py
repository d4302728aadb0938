"""Where the sentences of scientific prose begin and end."""

import re

from research_fn.evidence.words import STOP_WORDS

# These lead into what follows, so they end no sentence.
_LEADING = frozenset({"cf", "dr", "e.g", "eg", "i.e", "ie", "mr", "mrs", "prof", "viz", "vs", "w.r.t"})
# These end one only before a word that plainly opens the next: "et al. The", but not "et al. (2020)".
_ABBREVIATIONS = frozenset(
    """
    al alg app approx ca ch chap co cor corp def dept ed eds eq eqn eqns eqs etc fig figs inc incl jr lem
    lett ltd no nos phys pp proc prop ref refs resp rev sec secs sect st suppl tab thm univ vol
    jan feb mar apr jun jul aug sep sept oct nov dec
    """.split()  # noqa: SIM905
)
_OPENERS = STOP_WORDS | {"although", "finally", "furthermore", "hence", "moreover", "note", "therefore"}

_TOKEN = re.compile(
    r"""
      (?P<gap>\n[ \t\r]*\n)
    # Pandoc's rule for formulas, which leaves "$5. Then $6" alone.
    | (?P<formula>\$\$[^$]{1,2000}\$\$ | (?<!\\)\$(?![\s$])[^$\n]{1,2000}(?<![\s\\])\$(?!\d))
    | (?P<wide>[。！？।]+[”’」』）]*)
    # A footnote's number may follow the stop.
    | (?P<stop>(?<![.!?])[.!?]+[”’"')\]*_]*(?:(?:\^|(?<=[a-z]{3}\.))\d{1,2}(?=\s+[A-Z]))?(?=\s))
    """,
    re.VERBOSE,
)
_WORD_BEFORE = re.compile(r"[\w.]*\Z")
_WORD_AFTER = re.compile(r"\s*(\w*)(\.?)")
_INITIALS = re.compile(r"(?:[^\W\d]\.)*[^\W\d]|Ph\.D")
_LIST_NUMBER = re.compile(
    r"\s*(?:\d{1,2}(?:\.\d\d?){0,3}|[A-Za-z]|[IVX]{1,5}"
    r"|(?:Fig\.|Figure|Table|Algorithm|Theorem|Lemma) [A-Z]?[\d.]{1,5})"
)
_LOOK_BACK = 24


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. Only white space lies outside them."""
    cuts = [0]
    for token in _TOKEN.finditer(text):
        if _ends_sentence(text, cuts[-1], token):
            cuts.append(token.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def _ends_sentence(text: str, start: int, token: re.Match[str]) -> bool:
    if token.lastgroup in ("gap", "wide"):
        return True
    after = _WORD_AFTER.match(text, token.end())
    assert after is not None
    following, dotted = after.groups()
    if token.lastgroup == "formula":  # a displayed formula carries its sentence's stop inside
        return token[0].rstrip("$").endswith(".") and following[:1].isupper()
    if following.islower() and following.isalpha():  # "mRNA" and "p53" may open a sentence
        return False
    if not token[0].startswith("."):
        return True
    if text.startswith((" .", " ,"), token.end()) or _LIST_NUMBER.fullmatch(text, start, token.start()):
        return False
    before = _WORD_BEFORE.search(text, max(start, token.start() - _LOOK_BACK), token.start())
    word = before[0] if before else ""
    if word.lower() in _LEADING:
        return False
    if word.lower() in _ABBREVIATIONS or _INITIALS.fullmatch(word):
        return following.istitle() and following.lower() in _OPENERS and not dotted
    return True
