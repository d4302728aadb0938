"""Keeps other people's text as text in Markdown: no HTML, image or link comes of it."""

import re

ESCAPED = r"\\[!-/:-@\[-`{-~]"
CODE = r"`[^`]+`"
# Dollars as Pandoc reads them, so that "$5 or $10" is not a formula. No formula hides a key or a URL.
_FORMULA = r"(?:(?!\[@|://|www\.)[^$`]){1,2000}?"
MATH = rf"\$\${_FORMULA}\$\$|\$(?=\S){_FORMULA}(?<=[^\s\\])\$(?!\d)|\\\({_FORMULA}\\\)"

_ACTIVE = r"[\\`\[\]<$|]|~(?=~)|&(?=#?\w+;)|:(?=//)|(?<=\b[Ww]{3})\.|(?<!\w)@"
_ACTIVE_OR_EMPHASIS = re.compile(rf"{_ACTIVE}|[*~]|(?<![^\W_])_|_(?![^\W_])|(?<= )#(?=#*$)")
_INLINE = re.compile(rf"(?P<math>{MATH})|(?P<escaped>{ESCAPED})|(?P<code>{CODE})|{_ACTIVE}")
_MARKUP = re.compile(
    rf"(?P<escaped>{ESCAPED})|(?P<math>{MATH})|(?P<code>{CODE})"
    r"|(?<![\w*])\*+(?=\S)|(?<=\S)\*+(?![\w*])|\*{2,}|(?<!\w)_+(?=\S)|(?<=\S)_+(?!\w)"
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>=]|[-+*](?: |$)|[-*_ ]{3,}$))")
# Control characters, lone surrogates, and the overrides that reorder what a reader sees.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def escape(text: str) -> str:
    """Plain text as one line of Markdown that shows just that text."""
    return no_block(_ACTIVE_OR_EMPHASIS.sub(r"\\\g<0>", " ".join(printable(text).split())))


def no_block(line: str) -> str:
    """Keep the start of a line from opening a heading, list or quotation."""
    return _BLOCK_START.sub(r"\1\\", line)


def inert(markdown: str) -> str:
    """A model's inline Markdown with its emphasis, code and formulas, and nothing else active."""
    return _INLINE.sub(_defuse, markdown)


def _defuse(match: re.Match[str]) -> str:
    # Formulas and code must be harmless even to a viewer that takes them for ordinary text.
    found = match[0]
    if match["math"]:
        formula = f"${found[2:-2].strip()}$" if found.startswith("\\") else found
        return re.sub(r"<(?=[^\s=\d\\])", "< ", formula).replace("](", "] (").replace("]:", "] :")
    if match["code"]:
        return escape(found[1:-1]) if re.search(r"<|\]\(|\[@|://|www\.|\$|\\`", found) else found
    return found if match["escaped"] else "\\" + found


def plain(markdown: str) -> str:
    """Inert inline Markdown as the text that it shows. Formulas keep their dollars."""

    def shown(match: re.Match[str]) -> str:
        return match[0][1] if match["escaped"] else match["math"] or (match["code"] or "")[1:-1]

    return " ".join(_MARKUP.sub(shown, markdown).split())
