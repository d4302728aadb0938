import pytest

from research_fn.records.paper import Paper
from research_fn.sources.fulltext import Unreadable, parse_markdown

PAPER = Paper(id="2401.00001", title="Sorting Pebbles")

SYNTHETIC_SCRAPE = """\
# Sorting Pebbles

Author A

###### Abstract

We sort **pebbles** by $m_i * v_i$,
as in [earlier work](https://example.org). ![A pebble](pebble.png)

**1 Results**

- [Back to top](#top)

Table 1: Recall.

| Sieve | Recall |
|---|---|
| Fine | 0.9 |

## References

- Author B. Sand. 2020.
- Author C. Silt. 2021.

## Appendix A

Wet pebbles stick.
"""


def test_a_scrape_becomes_plain_passages_by_section():
    read = parse_markdown(SYNTHETIC_SCRAPE, PAPER)
    assert [(passage.section, passage.text) for passage in read.passages] == [
        ("Abstract", "We sort pebbles by $m_i * v_i$, as in earlier work."),
        ("1 Results", "Table 1: Recall."),
        ("1 Results", "Table 1: Recall. Sieve | Recall; Fine | 0.9"),
        ("Appendix A", "Wet pebbles stick."),
    ]
    assert read.bibliography == ["Author B. Sand. 2020.", "Author C. Silt. 2021."]


@pytest.mark.parametrize("text", ["", " \n", "# Not found\n\n[Home](/)"])
def test_a_scrape_without_text_is_refused(text):
    with pytest.raises(Unreadable):
        parse_markdown(text, PAPER)
