"""The words of a text that carry its meaning."""

import re
import unicodedata

STOP_WORDS = frozenset(
    """
    a about above after again against all also am among an and any are as at be because been before being
    below between both but by can could did do does doing down during each either few for from further had
    has have having he her here hers him his how however i if in into is it its itself just may me might
    more most much must my no nor not now of off on once only onto or other our ours out over own per same
    shall she should since so some such than that the their theirs them then there these they this those
    through thus to too under until up upon us very via vs was we were what when where whether which while
    who whom whose why will with within without would yet you your yours
    """.split()  # noqa: SIM905
)

# Scripts without spaces are cut into pairs of characters; others into runs of letters, marks and digits.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0e7f])+)")


def words(text: str) -> list[str]:
    """Lower-case words in order, without stop words."""
    found = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).lower()):
        if unspaced:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        elif word not in STOP_WORDS:
            found.append(word)
    return found
