"""What code alone can say about a sentence and its passages, and the quote that goes with it."""

import re
import unicodedata

from research_fn.evidence.numbers import missing_numbers
from research_fn.evidence.rank import bm25, stem
from research_fn.evidence.sentences import sentence_spans, sentences
from research_fn.evidence.words import words
from research_fn.records.claim import Evidence, Verdict
from research_fn.records.paper import ABSTRACT, Paper, Passage

CANDIDATES = 10  # almost any small number is somewhere in a paper, so only close passages count
SHORTEST_FRAGMENT = 5  # tokens
# A fragment that leaves one of these behind may say the opposite of its sentence.
_QUALIFIER = re.compile(
    r"\b(no|not|non|never|neither|nor|none|cannot|t|without|fail\w*|lack\w*|little|few|hardly|rarely|unlikely"
    r"|false\w*|untrue|wrong\w*|incorrect\w*|myth|misconception|refut\w+|reject\w*|den(y|ies|ied)|disprov\w+"
    r"|doubt\w*|disput\w+|challeng\w+|contra\w+|unclear|unknown|if|unless|whether|only|except|when|may|might"
    r"|could|would|hypothes\w+|conjectur\w+|assum\w+|suppos\w+|believ\w+|belief|claim\w*|thought|expect\w*"
    r"|but|although|though|however|despite|while|un\w+(ed|able))\b|[不没未无非]|ない"
)
# Any other opening may disown or limit what follows: "It is impossible that", "Fewer", "In mice".
_ASSERTING = re.compile(
    r"(?:(?:in this (?:work|paper|study)|here|specifically|in particular|moreover|furthermore|finally) )?"
    r"(?:(?:we|(?:our )?(?:results|experiments)) (?:also )?(?:show|find|found|demonstrate|observe) that )?"
)
_TOKEN = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W_]+|[<>=≤≥≠%+±?]")


def check(text: str, passages: list[Passage], papers: list[Paper]) -> tuple[Verdict, str]:
    """The verdict of code's checks, and the reason for it. Only a judge can say `supported`."""
    if any(verbatim(text, passage.text) for passage in passages):
        return "quoted", ""
    cited = {passage.paper_id for passage in passages}
    sources = [f"{passage.text} ; {passage.section or ''}" for passage in passages]
    sources += [f"{p.title} ; {p.year or ''} ; {p.id}" for p in papers if p.id in cited]
    if missing := missing_numbers(text, sources):
        return "unsupported", f"The cited text does not give {', '.join(missing)}."
    return "unchecked", ""


def verbatim(text: str, passage: str) -> bool:
    """Whether the text is whole sentences of the passage, or a part that loses no negation or condition."""
    wanted = _tokens(text)
    parts = [tokens for sentence in sentences(passage) if (tokens := _tokens(sentence))]
    whole = f" {' '.join(parts)} "
    start = whole.find(f" {wanted} ") if wanted else -1
    if start < 0:
        return False
    end, left_out, at = start + len(wanted) + 1, "", 0
    for part in parts:
        if at < end and at + len(part) > start:
            if not _ASSERTING.fullmatch(whole[at + 1 : start + 1]):
                return False
            left_out += f"{whole[at:start]} {whole[end : at + len(part) + 1]} "
        at += len(part) + 1
    long_enough = len(wanted.split()) >= SHORTEST_FRAGMENT
    return not left_out.strip() or (long_enough and "?" not in left_out and not _QUALIFIER.search(left_out))


def _tokens(text: str) -> str:
    return " ".join(_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold().replace("−", "-")))


def terms(text: str) -> set[str]:
    return {stem(word) for word in words(text)} | set(re.findall(r"\d+\.\d+", text))


def closest(text: str, passages: list[Passage]) -> Passage:
    wanted = terms(text)
    return max(
        passages, key=lambda passage: (verbatim(text, passage.text), len(wanted & terms(passage.text)))
    )


def passages_for(text: str, passages: list[Passage]) -> list[Passage]:
    """The few passages of a whole paper to hold a citing sentence against, the closest first."""
    scores = bm25(text, [passage.text for passage in passages])
    ranked = [passages[i] for i in sorted(range(len(passages)), key=lambda i: -scores[i])][:CANDIDATES]
    if exact := [passage for passage in ranked if verbatim(text, passage.text)]:
        return exact[:1]
    abstract = [passage for passage in passages if passage.section == ABSTRACT][:1]
    chosen = list(dict.fromkeys(ranked[:2] + abstract))
    for passage in ranked[2:]:
        given = [found.text for found in chosen]
        if missing_numbers(text, [*given, passage.text]) != missing_numbers(text, given):
            chosen.append(passage)
    return sorted(chosen, key=lambda passage: -len(terms(text) & terms(passage.text)))


def evidence(text: str, passage: Passage) -> Evidence:
    return Evidence(
        paper_id=passage.paper_id,
        quote=quote(text, passage.text),
        section=passage.section,
        page=passage.page,
        key=passage.key,
        passage=passage.text,
    )


def quote(text: str, passage: str) -> str:
    """The unbroken run of the passage's sentences that bears on the text."""
    spans = sentence_spans(passage)
    parts = [passage[start:end] for start, end in spans]
    if exact := [part for part in parts if _tokens(part) == _tokens(text)]:
        return exact[0]
    wanted, offered = terms(text), [terms(part) for part in parts]
    chosen: list[int] = []
    while offered:
        best = max(range(len(offered)), key=lambda index: len(wanted & offered[index]))
        gained = wanted & offered[best]
        # One more shared word is chance, unless it is a number.
        if not gained or (chosen and len(gained) < 2 and not any(term[0].isdigit() for term in gained)):
            break
        chosen.append(best)
        wanted -= gained
    found = passage[spans[min(chosen)][0] : spans[max(chosen)][1]] if chosen else passage
    return passage if _tokens(text) in _tokens(passage) and _tokens(text) not in _tokens(found) else found
