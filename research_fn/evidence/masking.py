"""Hides a paper's claimed values from the model that writes the experiment."""

from collections.abc import Iterator
from decimal import Decimal

from research_fn.evidence.figures import Figure, figures, significant_digits
from research_fn.records.reproduction import Hypothesis

MASK = "<hidden>"


def masked(text: str, hypotheses: list[Hypothesis], *, keep_round: bool = False) -> str:
    """The text without any claimed value, be it rounded, more exact, a fraction or a percentage.

    `keep_round` spares numbers such as 3 and 100, without which a script could not be repaired.
    """
    secrets = [secret for hypothesis in hypotheses for secret in _forms(hypothesis)]
    parts, done = [], 0
    for figure in figures(text):
        spared = keep_round and significant_digits(figure.value) == 1 and not figure.percent
        if not spared and any(_betrays(figure, secret) for secret in secrets):
            parts += [text[done : figure.start], MASK]
            done = figure.end
    return "".join(parts) + text[done:]


def _forms(hypothesis: Hypothesis) -> Iterator[Figure]:
    (claimed,) = figures(hypothesis.claimed.lstrip("-"))
    yield claimed
    if hypothesis.unit == "%":
        yield from figures(f"{claimed.value.scaleb(-2):f}")
    elif 0 < claimed.value <= 1:
        yield from figures(f"{claimed.value.scaleb(2):f}")


def _betrays(figure: Figure, secret: Figure) -> bool:
    value, whole = abs(figure.value), figure.step >= 1
    if whole and figure.in_name:  # CIFAR-10 stays, and the 92.5 of model_92.5.pt goes
        return False
    if value == secret.value:
        return not (whole and value == 1 and secret.step < 1)  # not every 1 stands for 100%
    near = abs(value - secret.value) < min(max(figure.step, secret.step), secret.value * Decimal("0.05"))
    return near and significant_digits(value) > 1
