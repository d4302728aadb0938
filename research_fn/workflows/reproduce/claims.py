"""Have the model point at the results to test. One that its passage does not give is dropped."""

from dataclasses import dataclass
from typing import Any

from research_fn.durable.flow import Context, Flow
from research_fn.evidence.hypotheses import hypothesis
from research_fn.records.reproduction import Hypothesis
from research_fn.workflows.prompts.reproduce import MOST_CLAIMS, MOST_DATASETS, NO_REPOSITORY, claims_prompt
from research_fn.workflows.reproduce.reading import Text
from research_fn.workflows.reproduce.study import Study, line, lines

SHARE = 0.4  # of the budget; the rest is for three scripts


@dataclass(frozen=True)
class Needs:
    """What testing the claims takes."""

    repository: str | None
    datasets: list[str]


def choose_claims(ctx: Context, study: Study, text: Text) -> Flow[Needs | None]:
    """None if there is nothing to test."""
    prompt = claims_prompt(study.paper, text.passages, text.addresses)
    reply = yield from study.ask(ctx, prompt, "chose the claims to test", SHARE)
    data = reply.data or {}
    if reply.problem or not isinstance(entries := data.get("claims"), list):
        study.fail("Claims", reply.problem or "The model's answer lists no claims; try a stronger model.")
        return None
    # Repaired JSON may end in half an entry.
    study.hypotheses, unfounded = _grounded(entries[:-1] if reply.truncated else entries, text)
    if reply.truncated:
        study.fail("Claims", "The model's list stopped at its output limit, so claims may be missing.")
    if unfounded:
        dropped = f"Dropped {unfounded} of the model's claims, whose number is not in the passage it cited."
        if study.hypotheses:
            study.note(dropped)
        else:
            study.fail("Claims", dropped)
    if not entries and any("shrunk" in note for note in reply.notes):
        study.fail(
            "Claims", "None was found in the part of the paper that the budget or the model had room for."
        )
    if not study.hypotheses:
        return None
    repository = _repository(line(data.get("repository"), 300).lower(), text.addresses)
    if not text.addresses:
        study.note("The paper names no repository on a host in RESEARCH_CLONE_HOSTS.")
    elif not repository:
        study.note(f"The model took none of these for the paper's own code: {', '.join(text.addresses)}")
    return Needs(repository, lines(data.get("datasets"), 100)[:MOST_DATASETS])


def _grounded(entries: list[Any], text: Text) -> tuple[list[Hypothesis], int]:
    """The claims that the paper makes, and how many it does not."""
    passages = {passage.key: passage for passage in text.passages}
    found: dict[tuple[str, str], Hypothesis] = {}
    unfounded = 0
    for entry in entries:
        if len(found) == MOST_CLAIMS:
            break
        fields = entry if isinstance(entry, dict) else {}
        passage, metric = (
            passages.get(line(fields.get("key"), 20).strip("[@] ")),
            line(fields.get("metric"), 400),
        )
        value, unit = line(fields.get("value"), 100), line(fields.get("unit"), 40)
        if (
            passage
            and metric
            and (claim := hypothesis(f"claim_{len(found) + 1}", passage, value, metric, unit))
        ):
            found.setdefault((metric.lower(), claim.claimed), claim)
        else:
            unfounded += 1
    return list(found.values()), unfounded


def _repository(chosen: str, addresses: list[str]) -> str | None:
    """Only ever an address that code found in the paper: the model's choice, or else the first."""
    if chosen == NO_REPOSITORY:
        return None
    named = [
        url for url in addresses if chosen and url.lower().endswith(chosen.removesuffix(".git").strip("/"))
    ]
    return next(iter(named or addresses), None)
