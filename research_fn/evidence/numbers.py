"""Are the numbers of a sentence in its passages, however each is written?"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_SCALES = {
    "k": 3,
    "thousand": 3,
    "m": 6,
    "million": 6,
    "b": 9,
    "bn": 9,
    "billion": 9,
    "t": 12,
    "trillion": 12,
}
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split())},
    **{word: 20 + 10 * n for n, word in enumerate(_TENS.split())},
    **dict.fromkeys(("a", "single", "first"), 1),
    **dict.fromkeys(("second", "twice", "double", "doubles", "doubled"), 2),
    **dict.fromkeys(("third", "triple", "triples", "tripled"), 3),
    "dozen": 12,
    "hundred": 100,
}
_SHARES = {"half": "0.5", "halves": "0.5", "halved": "0.5", "quarter": "0.25"}
_SPELLED = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})[- ](?=[a-z]))?({'|'.join(sorted(_WORDS, key=len, reverse=True))})"
    r"(?:fold)?\b(?: (hundred)\b)?(?: (thousand|million|billion|trillion)\b)?"
)
_NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)\]])\.\d+)"
    r"(?:e(?P<power>[-+]?\d{1,3})\b| ?[x×] ?10\^(?P<times>-?\d{1,3})\b)?"
    r"(?:[ -]?(?P<scale>thousand|million|billion|trillion|bn|[kmbt])\b)?"
    r"(?P<percent> ?(?:%|per ?cent))?"
)
_NAME_BEFORE = re.compile(r"(?:[a-z]-?|[_^@]-?|\d\.)$")  # GPT-4, F1, x^2, pass@1, v1.2.3
_PLACE_BEFORE = re.compile(
    r"(?:\b(?:table|figure|fig\.|section|sec\.|page|p\.|equation|eq\.|theorem|lemma|algorithm)|§) ?\(?$"
)
_ROUGHLY = re.compile(r"(?:\b(?:about|around|roughly|approximately|nearly|almost|some|close to)|[~≈∼]) ?\$?$")
_ABOVE = re.compile(r"(?:\b(?:over|above|more than|at least|exceed(?:s|ing)?)|>) ?\$?$")
_BELOW = re.compile(r"(?:\b(?:under|below|less than|fewer than)|<) ?\$?$")


@dataclass(frozen=True)
class Number:
    value: Decimal
    percent: bool = False


def missing_numbers(sentence: str, sources: list[str]) -> list[str]:
    """The numbers of the sentence that no source gives. A rounded one must say that it is."""
    given = {number for source in sources for number in _given(_normal(source))}
    text = _normal(sentence)
    missing = []
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - 20) : match.start()]
        enumerates = len(match[0]) == 1 and before.endswith("(") and text[match.end() :].startswith(") ")
        locates = _PLACE_BEFORE.search(before) and match[0] == match["digits"]
        if _NAME_BEFORE.search(before) or enumerates or locates:
            continue
        stated = Number(_value(match), bool(match["percent"]))
        if not any(_agrees(stated, number, before) for number in given):
            missing.append(match[0])
    return list(dict.fromkeys(missing))


def _normal(text: str) -> str:
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("\\times", "×")
    text = re.sub(r"(?<=\d)\\,(?=\d{3})", ",", text.replace("\\sim", "~").replace("\\approx", "~"))
    text = re.sub(r"\\[a-z]+", " ", text)
    text = re.sub(r"(?<=\d)·(?=\d)", ".", re.sub(r"[\\{}$]", "", text))
    text = " ".join(re.sub(r"[‐‑]", "-", text).split())
    return re.sub(r"(\d ?[x×] ?)?(?<![\d.])10\^(?=-?\d)", lambda ten: ten[0] if ten[1] else "1e", text)


def _value(match: re.Match[str]) -> Decimal:
    power = int(match["power"] or match["times"] or 0) + _SCALES.get(match["scale"], 0)
    return Decimal(match["digits"].replace(",", "")[:100]).scaleb(power)


def _given(text: str) -> Iterator[Number]:
    """Every reading of every number: doubt about notation should not condemn a sentence."""
    spaced_thousands = re.sub(r"(?<=\d) (?=\d{3}\b)", ",", text)
    decimal_commas = re.sub(r"(?<=\d),(?=\d\d?\b)", ".", text)
    for reading in {text, spaced_thousands, decimal_commas}:
        for match in _NUMBER.finditer(reading):
            yield Number(_value(match), bool(match["percent"]))
            yield Number(Decimal(match["digits"].replace(",", "")[:100]), bool(match["percent"]))
    for tens, word, hundred, scale in _SPELLED.findall(text):
        if word != "a" or hundred or scale:
            count = (_WORDS.get(tens, 0) + _WORDS[word]) * (100 if hundred else 1)
            yield Number(Decimal(count).scaleb(_SCALES.get(scale, 0)))
        if tens and word == "a":
            yield Number(Decimal(_WORDS[tens]))
    for word, share in _SHARES.items():
        if re.search(rf"\b{word}\b", text):
            yield Number(Decimal(share))


def _agrees(stated: Number, given: Number, before: str) -> bool:
    values = [given.value]  # tables often leave the percent sign to their header
    if stated.percent and not given.percent and given.value <= 1:
        values.append(given.value * 100)
    if given.percent and not stated.percent and stated.value < 1:
        values.append(given.value / 100)
    # The place of the last digit that the sentence commits to, and never more than a tenth of the value.
    step = min(Decimal(1).scaleb(int(stated.value.normalize().as_tuple().exponent)), stated.value / 10)
    for value in values:
        off = value - stated.value
        if (
            off == 0
            or (abs(off) <= step / 2 and _ROUGHLY.search(before))
            or (0 < off < step and _ABOVE.search(before))
            or (0 < -off < step and _BELOW.search(before))
        ):
            return True
    return False
