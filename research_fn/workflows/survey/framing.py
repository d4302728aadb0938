"""From the person's words to a topic and its search angles."""

import re

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.support import terms
from research_fn.records.answer import Answer
from research_fn.records.survey import Angle
from research_fn.workflows.prompts import survey as prompts
from research_fn.workflows.survey.dossier import Dossier
from research_fn.workflows.survey.ledger import entry, items, line

FEWEST_ANGLES, MOST_ANGLES = 3, 4
LONGEST_QUERY = 300

_STOCK = ("methods", "evaluation", "limitations")
# A small model may restate a topic as_a_name.
_SLUG = re.compile(r"[a-z0-9]+([-_][a-z0-9]+){2,}", re.IGNORECASE)


def frame(ctx: Context, work: Dossier, edit: Answer | None = None) -> Flow[None]:
    if not edit or edit.text:
        work.steering += [edit.text] if edit else []
        yield from _propose(ctx, work)
    if edit and edit.angles:
        work.angles = [Angle(title=text, query=text) for text in dict.fromkeys(edit.angles)]


def _propose(ctx: Context, work: Dossier) -> Flow[None]:
    request = "\n".join([work.topic, *(f"Correction: {text}" for text in work.steering)])
    data = (yield from work.ask(ctx, prompts.frame(request), "framed the topic", 0.15)).data or {}
    restated, as_given = line(data.get("topic"), 600), "; ".join([work.topic, *work.steering])
    work.understood = restated if restated and not _SLUG.fullmatch(restated) else as_given
    work.angles = _distinct([_angle(item) for item in items(data.get("angles"))])[:MOST_ANGLES]
    if len(work.angles) < FEWEST_ANGLES:
        work.note("The model gave too few distinct search angles, so code added stock ones.")
        words = line(work.own_words, LONGEST_QUERY)
        stock = [Angle(title=aspect.capitalize(), query=f"{words} {aspect}") for aspect in _STOCK]
        work.angles = list(dict.fromkeys(work.angles + stock))[:FEWEST_ANGLES]


def _angle(item: object) -> Angle:
    fields = entry(item, "query")
    query = line(fields.get("query"), LONGEST_QUERY) or line(fields.get("title"), LONGEST_QUERY)
    return Angle(title=line(fields.get("title"), 120) or query, query=query)


def _distinct(angles: list[Angle]) -> list[Angle]:
    """Queries with the same words find the same papers."""
    by_words: dict[frozenset[str], Angle] = {}
    for angle in angles:
        if words := frozenset(terms(angle.query)):
            by_words.setdefault(words, angle)
    return list(by_words.values())
