import pytest

from research_fn.evidence.numbers import missing_numbers


@pytest.mark.parametrize(
    ("sentence", "passage"),
    [
        ("It gains 50%.", "a gain of 0.5"),
        ("It gains 0.5.", "a gain of 50 percent"),
        ("It saves 50%.", "half of the memory"),
        ("On 1,000 texts.", "1000 texts"),
        ("On 10000 texts.", "$10{,}000$ texts"),
        ("On 10,000 texts.", "10 000 texts"),
        ("A 7B model.", "7 billion parameters"),
        ("On 1.5 million pairs.", "1,500,000 pairs"),
        ("On 25 tasks, 2x faster.", "twenty-five tasks, twice as fast"),
        ("At 97.30%.", "97.3\\% of cases"),
        ("A risk of 0.45.", "risk 0·45"),
        ("With p < 0.05.", "P<.05"),
        ("A rate of 0.0003.", "$3\\times 10^{-4}$"),
        ("A rate of 1e-5.", "$10^{-5}$"),
        ("On 100,000 texts.", "10⁵ texts"),
        ("About 79% of them.", "79.1%"),
        ("Over 1,000 of them.", "1,043 of them"),
        ("GPT-4 lifts F1 and pass@1: (1) here, (2) there.", "no figures"),
        ("Table 2 and Section 5.3 agree.", "no figures"),
        ("From 10 to 20.", "10–20"),
    ],
)
def test_the_same_number_in_another_notation_is_found(sentence, passage):
    assert missing_numbers(sentence, [passage]) == []


@pytest.mark.parametrize(
    ("sentence", "passage", "missing"),
    [
        ("It reaches 97.3%.", "79.1%", "97.3%"),
        ("It reaches 79%.", "79.1%", "79%"),
        ("About 90% of them.", "79.1%", "90%"),
        ("Over 80% of them.", "79.1%", "80%"),
        ("On 100 texts.", "1,000 texts", "100"),
        ("It gains 50%.", "a gain of 0.5%", "50%"),
        ("It has 50 layers.", "a gain of 0.5", "50"),
        ("A 7B model.", "7 million parameters", "7b"),
        ("It puts the figure 12% higher.", "10% higher", "12%"),
        ("A rate of $10^{-5}$.", "10^-4", "1e-5"),
        ("From 10-30.", "10–20", "30"),
        ("准确率为97.3%。", "79.1%", "97.3%"),
    ],
)
def test_a_different_number_is_missing(sentence, passage, missing):
    assert missing_numbers(sentence, [passage]) == [missing]
