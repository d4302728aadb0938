"""Hides a paper's claimed values from the model that writes the experiment."""

from decimal import Decimal

from research_fn.evidence.figures import Figure, figures, significant_digits, step
from research_fn.records.reproduction import Hypothesis

MASK = "<hidden>"


def masked(text: str, hypotheses: list[Hypothesis], *, keep_round: bool = False) -> str:
    """The text without any claimed value, be it rounded, more exact or in another scale.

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


def _forms(hypothesis: Hypothesis) -> list[Decimal]:
    value = abs(figures(hypothesis.claimed)[0].value)
    powers = [0, -2] if hypothesis.unit == "%" else [0, 2] if value <= 1 else [0]
    if hypothesis.unit != "%" and significant_digits(value) > 1:  # 1.2M for 1,200,000, or 0.35 s for 350 ms
        powers += [-9, -6, -3, 3, 6, 9]
    return [value.scaleb(power) for power in powers]


def _betrays(figure: Figure, secret: Decimal) -> bool:
    value, whole = abs(figure.value), step(figure.value) >= 1
    if whole and figure.in_name:  # CIFAR-10 stays, and the 92.5 of model_92.5.pt goes
        return False
    if value == secret:
        return not (whole and value == 1 and step(secret) < 1)  # not every 1 stands for 100%
    near = abs(value - secret) < min(max(step(value), step(secret)), secret / 20)
    return near and significant_digits(value) > 1
