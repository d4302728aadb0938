"""The numbers that a text writes in digits, each with its place and its precision."""

import re
from dataclasses import dataclass
from decimal import Decimal

_FIGURE = re.compile(
    r"""
    (?P<minus>(?<![\w)\]%.])[-−])?
    (?P<digits>\d{1,3}(?:(?:,|\{,\}|\\,)\d{3}){1,6}(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.)\]])\.\d+)
    (?:[eE](?P<power>[-+]?\d\d?)\b | \ ?(?:[x×·]|\\times|\\cdot)\ ?10(?:\^\{?|(?=−))(?P<times>[-−]?\d\d?)\}?)?
    """,
    re.VERBOSE,
)
_PERCENT = re.compile(r"(?:[ $}~]|\\[,;! ]){0,3}(?:\\?%|per ?cent)")
_NAME_BEFORE = re.compile(r"(?:[^\W\d]-?|[@^]|\d\.)\Z")  # GPT-4, F1, claim_1, pass@1, v1.2.3
_MOST_DIGITS = 25


@dataclass(frozen=True)
class Figure:
    value: Decimal  # keeps its trailing zeros
    start: int
    end: int
    percent: bool
    in_name: bool


def figures(text: str) -> list[Figure]:
    found = []
    for match in _FIGURE.finditer(text):
        digits = re.sub(r"[^\d.]", "", match["digits"])[:_MOST_DIGITS]
        power = int((match["power"] or match["times"] or "0").replace("−", "-"))
        value = Decimal(("-" if match["minus"] else "") + digits).scaleb(power)
        in_name = _NAME_BEFORE.search(text, max(0, match.start() - 2), match.start())
        found.append(Figure(value, *match.span(), bool(_PERCENT.match(text, match.end())), bool(in_name)))
    return found


def step(value: Decimal) -> Decimal:
    """The worth of a number's last digit."""
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def significant_digits(value: Decimal) -> int:
    return len(value.normalize().as_tuple().digits)
