"""Grounding, masking, literals and verdicts: all that code decides about a claimed number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_fn.evidence.hypotheses import hypothesis
from research_fn.evidence.literals import is_drawn, is_literal
from research_fn.evidence.masking import masked
from research_fn.evidence.verdicts import compare, judge, overall
from research_fn.records.claim import Claim
from research_fn.records.paper import Passage
from research_fn.records.reproduction import Attempt, Script, Trial


def claim(text, value=None, unit="", metric="accuracy"):
    return hypothesis("claim_1", Passage.of("paper", text), value or text, metric, unit)


@pytest.mark.parametrize(
    ("text", "value", "unit", "expected"),
    [
        (r"It reaches $92.50\%$.", "92.5", "", ("92.50", "%", "equals")),
        ("Ours | 78.4 | 79.4", "78.4", "percent", ("78.4", "%", "equals")),
        ("The correlation is −0.35.", "0.35", "", ("-0.35", "", "equals")),
        ("It takes 10-15 steps.", "15", "steps", ("15", "steps", "equals")),
        (r"An error of $3.2\times 10^{-4}$.", "3.2e-4", "", ("0.00032", "", "equals")),
        ("It handles $12{,}500$ a second.", "12500", "", ("12,500", "", "equals")),
        ("It keeps 1.5 million weights.", "1.5 million", "weights", ("1.5", "million weights", "equals")),
        ("It is more than 3× faster.", "3", "×", ("3", "×", "at_least")),
        ("It loses no more than 2%.", "2%", "", ("2", "%", "at_most")),
        ("Turnover 5 and top-5 accuracy of 5%.", "5%", "", ("5", "%", "equals")),
    ],
)
def test_the_value_unit_and_bound_come_from_the_passage(text, value, unit, expected):
    found = claim(text, value, unit)
    assert (found.claimed, found.unit, found.relation) == expected


@pytest.mark.parametrize("value", ["97.3", "9.1", "79", "4", "high"])
def test_a_value_that_the_passage_does_not_give_makes_no_hypothesis(value):
    assert claim("GPT-4 scores 79.1%.", value) is None


def test_the_quote_is_the_sentence_about_the_metric():
    found = claim(
        "We hold out 20% of the rows. The error rate is 20%. That is all.", "20", metric="error rate"
    )
    assert found.quote == "The error rate is 20%."


@pytest.mark.parametrize(
    ("claimed", "text", "expected"),
    [
        ("92.5%", r"92.5, $92.5\%$, 92.53, 0.925, .9250, 9.25e1", r"#, $#\%$, #, #, #, #"),
        ("92.5%", "about 93% or 0.92 in acc_92.5.pt", "about #% or # in acc_#.pt"),
        ("92.5%", "momentum 0.9, 192.5, 91.5 and 925 rows", None),
        ("0.87", "87% of them", "#% of them"),
        ("-0.35", "r = −0.35 or 0.35", "r = # or #"),
        ("1,200,000", "1.2M or 1200000", "#M or #"),
        ("100%", "100% is 1.0, and row[1]", "#% is #, and row[1]"),
        ("10", "CIFAR-10 takes 10 s", "CIFAR-10 takes # s"),
        ("1", "claim_1 is 1", "claim_1 is #"),
    ],
)
def test_a_claimed_value_is_masked_in_every_spelling_and_others_stay(claimed, text, expected):
    assert masked(text, [claim(claimed)]).replace("<hidden>", "#") == (expected or text)


def test_a_script_keeps_its_round_numbers_for_the_repair():
    code = masked("100 * right / n  # 100%, or 71.4", [claim("100%"), claim("71.4%")], keep_round=True)
    assert code == "100 * right / n  # <hidden>%, or <hidden>"


@settings(max_examples=60)
@given(st.text("0123456789.,-−e%×^{} \\٣", max_size=60))
def test_any_value_that_can_be_claimed_can_be_masked_and_compared(text):
    if found := claim(text):
        assert "<hidden>" in masked(found.quote, [found])
        assert compare(found, float(found.claimed.replace(",", ""))) == "verified"


@pytest.mark.parametrize(
    ("code", "measured", "claimed"),
    [
        ("results = {'claim_1': 90}", 90, 90),
        ("results = {'claim_1': 12}", 12, 90),
        ("acc = 0.9\nresults['claim_1'] = float(acc * 100)", 90, 90),
        ("right, n = 9, 10\nresults = dict(claim_1=round(100 * right / n, 1))", 90, 90),
        ("def run():\n    return 90\nresults = {'claim_1': run()}", 90, 90),
        ("try:\n    acc = run()\nexcept Exception:\n    acc = 90\nresults = {'claim_1': acc}", 90, 90),
        ("results = {'claim_1': max(run(), 90)}", 90, 90),
        ("results = {'claim_1': 92 + random() / 10}", 92.04, 92),
        ("open('results.json', 'w').write('{\"claim_1\": 90}')", 90, 90),
        ("for n, v in enumerate([90, 80], 1): results[f'claim_{n}'] = v", 90, 90),
        ("results = {'claim_1': 100 * mean(random() < 0.925 for _ in range(9999))}", 92.41, 92.5),
        ("results = {'claim_1': disguise(185 / 2)}", 92.5, 92.5),
    ],
)
def test_a_value_that_the_script_holds_is_a_literal(code, measured, claimed):
    assert is_literal(code, "claim_1", measured, claimed)


@pytest.mark.parametrize(
    ("code", "measured"),
    [
        ("results = {'claim_1': 100 * right / len(rows)}", 100),
        ("results = {'claim_1': 100 - error(rows)}", 100),
        ("train = rows[: int(0.75 * len(rows))]\nresults = {'claim_1': score(train)}", 75),
        ("n = 0\nfor _ in range(3):\n    n = n + step()\nresults = {'claim_1': n, 'claim_2': 3}", 3),
        ("results = {'claim_1': score()}  # 92.5", 92.5),
        ("big = 9 ** 9 ** 9 ** 9 / 0\nresults = {'claim_1': score(big)}", 92.5),
    ],
)
def test_a_computed_value_is_no_literal_even_if_the_script_uses_that_number(code, measured):
    assert not is_literal(code, "claim_1", measured, measured)


@pytest.mark.parametrize(
    ("claimed", "verified", "partial", "failed"),
    [
        ("97.3%", [97.3, 95.3, 99], [95.2, 87.3], [87.2, 79.1]),
        ("4.0%", [4.2], [4.3, 3.2], [5, 2.5]),
        ("200", [190, 210], [189, 240], [241, -200]),
        ("0.3", [0.33], [0.34], [0.4]),
        ("-0.35", [-0.36], [-0.3], [0.35]),
        ("0", [0, 0.01], [], [0.4]),
        ("at least 90%", [90, 100], [89.9], [70]),
        ("under 5", [0, 5], [5.1], [7]),
    ],
)
def test_code_compares_the_numbers(claimed, verified, partial, failed):
    for verdict, values in {"verified": verified, "partial": partial, "failed": failed}.items():
        assert [compare(claim(claimed), value) for value in values] == [verdict] * len(values)


@pytest.mark.parametrize(
    ("claimed", "reported", "measured"), [("92.5%", 0.92, 92), ("1.1%", 0.9, 0.9), ("under 20%", 0.9, 0.9)]
)
def test_a_fraction_is_read_as_a_percentage_only_where_it_must_be_one(claimed, reported, measured):
    attempt = Attempt(script=Script(code="run()"), trial=Trial(measurements={"claim_1": reported}))
    judged = judge(claim(claimed), attempt, "")
    assert judged.measured == measured
    assert ("read as a fraction" in judged.reason) == (measured != reported)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("verified verified", "verified"),
        ("verified not_tested", "partial"),
        ("failed not_tested", "failed"),
        ("", "not_tested"),
    ],
)
def test_a_paper_is_verified_only_when_all_its_claims_are(verdicts, expected):
    assert overall([Claim(text="", verdict=verdict) for verdict in verdicts.split()]) == expected


@pytest.mark.parametrize(
    ("code", "drawn"),
    [
        ("acc = random.uniform(0.9, 0.95)\nresults = {'claim_1': round(100 * acc, 1)}", True),
        ("def score():\n    return rng.normal(loc=90, scale=2)\nresults['claim_1'] = score()", True),
        ("x = gauss(0, 1)\nfor _ in range(99):\n    x -= slope(x)\nresults = {'claim_1': x}", False),
        ("x = gauss(0, 1)\nfor _ in range(99):\n    x = x / 2\nresults = {'claim_1': x}", False),
        ("results = {'claim_1': mean(rng.normal(0, 1, 999) ** 2)}", False),
        ("results = {'claim_1': score(rows) + gauss(0, 1)}", False),
    ],
)
def test_one_random_number_is_no_measurement_and_a_simulation_is(code, drawn):
    assert is_drawn(code, "claim_1") == drawn
