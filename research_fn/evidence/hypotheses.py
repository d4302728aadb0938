"""Turns a model's pointer to a number into a hypothesis whose value and quote are the paper's own."""

import re

from research_fn.evidence.figures import Figure, figures
from research_fn.evidence.sentences import sentence_spans
from research_fn.evidence.support import terms
from research_fn.records.paper import Passage
from research_fn.records.reproduction import Hypothesis, Relation

_BOUNDS: dict[Relation, str] = {
    "at_least": r"at least|no (?:less|fewer) than|(?<!no )(?:more|greater|higher) than|over|above"
    r"|(?<!not )exceed(?:s|ing)?|[>≥]|\\geq?",
    "at_most": r"at most|no (?:more|greater|higher) than|(?<!no )(?:less|fewer|lower) than|under|below"
    r"|not exceed(?:ing)?|[<≤]|\\leq?",
}
_SCALE = re.compile(r"\$?(?: ?(thousand|million|billion|trillion)|([kKMB]))\b")


def hypothesis(id: str, passage: Passage, value: str, metric: str, unit: str) -> Hypothesis | None:
    """None unless the passage gives the value."""
    if not (typed := next((figure for figure in figures(value) if not figure.in_name), None)):
        return None
    text, wanted = passage.text, terms(metric)
    places = [
        (figure, text[start:end])
        for figure in figures(text)
        if abs(figure.value) == abs(typed.value) and not figure.in_name
        for start, end in sentence_spans(text)
        if start <= figure.start < end
    ]
    if not places:
        return None

    def fit(place: tuple[Figure, str]) -> tuple[bool, bool, int]:
        figure, sentence = place
        return figure.value == typed.value, figure.percent and typed.percent, len(wanted & terms(sentence))

    figure, quote = max(places, key=fit)
    return Hypothesis(
        id=id,
        metric=metric,
        claimed=f"{figure.value:,f}",
        unit=_unit(figure, text, unit or "%" * typed.percent),
        relation=_relation(text[max(0, figure.start - 30) : figure.start]),
        quote=quote,
        passage=passage,
    )


def _unit(figure: Figure, text: str, unit: str) -> str:
    """A table leaves the unit to its header, so the model names it unless the text does."""
    if figure.percent or unit.lower() in ("percent", "per cent", "percentage"):
        return "%"
    scale = _SCALE.match(text, figure.end)
    if scale and not unit.lower().startswith((word := scale[1] or scale[2]).lower()):
        return f"{word} {unit}".strip()
    return unit


def _relation(before: str) -> Relation:
    for relation, words in _BOUNDS.items():
        if re.search(rf"(?<![a-z])(?:{words})[ $]*\Z", before.lower()):
            return relation
    return "equals"
