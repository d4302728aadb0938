"""The verdict on a paper's claim: code, not a model, holds the measured number against the claimed one."""

import math

from research_fn.evidence.figures import figures, step
from research_fn.evidence.literals import is_drawn, is_literal
from research_fn.records.claim import Claim, Evidence, Verdict
from research_fn.records.reproduction import Attempt, Hypothesis

# How far off a measurement may be: a share of the claimed value and, for a percentage, at most these points.
CLOSE, NEAR = (0.05, 2), (0.20, 10)

RULE = (
    f"Verified: the measurement is within {CLOSE[0]:.0%} of the claimed value (and {CLOSE[1]} points, for a"
    f" percentage), rounds to it, or meets a claimed bound. Partial: it is within {NEAR[0]:.0%}"
    f" (and {NEAR[1]} points)."
)
LITERAL = "The reported value is written in the script, so it is no measurement."
DRAWN = "The script draws the reported value at random, so it is no measurement."
_BOUNDS = {"equals": "", "at_least": "at least ", "at_most": "at most "}


def judge(hypothesis: Hypothesis, attempt: Attempt | None, why_not: str) -> Claim:
    """`why_not` is the reason if the attempt measured nothing."""
    passage, claimed = hypothesis.passage, float(figures(hypothesis.claimed)[0].value)
    evidence = Evidence(
        paper_id=passage.paper_id, quote=hypothesis.quote, section=passage.section, page=passage.page,
        key=passage.key, passage=passage.text,
    )  # fmt: skip
    claim = Claim(
        text=f"{hypothesis.metric}: {as_claimed(hypothesis)}",
        verdict="not_tested",
        evidence=[evidence],
        claimed=claimed,
        unit=hypothesis.unit,
    )
    if not attempt or attempt.trial.problem:
        return claim.but(reason=why_not)
    if (reported := attempt.trial.measurements.get(hypothesis.id)) is None:
        return claim.but(reason="The script did not measure it.")
    if is_literal(attempt.script.code, hypothesis.id, reported, claimed):
        return claim.but(reason=LITERAL)
    if is_drawn(attempt.script.code, hypothesis.id):
        return claim.but(reason=DRAWN)
    # Scripts are asked for percentages, and some report a fraction all the same.
    is_percent = hypothesis.unit == "%" and hypothesis.relation != "at_most"
    is_fraction = is_percent and 0 < abs(reported) <= 1 and abs(reported) < abs(claimed) / 10
    measured = round(reported * 100, 12) if is_fraction else reported
    reason = f"Claimed {as_claimed(hypothesis)}, measured {amount(measured, hypothesis.unit)}."
    if is_fraction:
        reason += f" The script reported {reported:g}, which was read as a fraction."
    return claim.but(verdict=compare(hypothesis, measured), measured=measured, reason=reason)


def compare(hypothesis: Hypothesis, measured: float) -> Verdict:
    (figure,) = figures(hypothesis.claimed)
    claimed = float(figure.value)
    off = abs(measured - claimed) - 1e-12 * (abs(claimed) or 1)  # less what floating point adds

    def within(share: float, points: float) -> bool:
        return off <= min(share * abs(claimed), points if hypothesis.unit == "%" else math.inf)

    # 1.4 rounds to 1, but is not what a paper that says 1 has claimed.
    rounds_to_it = off <= min(float(step(figure.value)) / 2, abs(claimed) / 10 or 0.05)
    holds = {
        "equals": rounds_to_it or within(*CLOSE),
        "at_least": measured >= claimed,
        "at_most": measured <= claimed,
    }
    return "verified" if holds[hypothesis.relation] else "partial" if within(*NEAR) else "failed"


def overall(claims: list[Claim]) -> Verdict:
    """A paper is verified only if every claim was tested, and failed only if no tested claim came near."""
    verdicts = {claim.verdict for claim in claims}
    if not (tested := verdicts - {"not_tested"}):
        return "not_tested"
    return "verified" if verdicts == {"verified"} else "failed" if tested == {"failed"} else "partial"


def as_claimed(hypothesis: Hypothesis) -> str:
    return _BOUNDS[hypothesis.relation] + _with_unit(hypothesis.claimed, hypothesis.unit)


def amount(value: float, unit: str) -> str:
    return _with_unit(f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.5g}", unit)


def _with_unit(number: str, unit: str) -> str:
    return number + unit if unit in ("", "%", "×", "x") else f"{number} {unit}"
