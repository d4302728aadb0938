"""The many spellings of an arXiv id or a DOI."""

import re
from urllib.parse import unquote

_ARCHIVES = """
    acc-phys adap-org alg-geom ao-sci astro-ph atom-ph bayes-an chao-dyn chem-ph cmp-lg comp-gas cond-mat cs
    dg-ga funct-an gr-qc hep-ex hep-lat hep-ph hep-th math-ph math mtrl-th nlin nucl-ex nucl-th patt-sol
    physics plasm-ph q-alg q-bio quant-ph solv-int supr-con
""".split()  # noqa: SIM905

_MONTH = r"[0-9]{2}(?:0[1-9]|1[0-2])"
ARCHIVE = f"(?:{'|'.join(_ARCHIVES)})"
_ID = (
    rf"(?:(?P<new>{_MONTH}\.[0-9]{{4,5}})"
    rf"|(?P<archive>{ARCHIVE})(?:\.[a-z-]+)?/(?P<old>{_MONTH}[0-9]{{3}}))(?P<version>v[0-9]+)?"
)
_LEAD = (
    r"(?:(?:https?://)?(?:[a-z0-9]+\.)*arxiv\.org/(?:abs|pdf|html|format)/(?:arxiv:)?"
    r"|(?:https?://)?(?:www\.)?(?:(?:ar5iv|alphaxiv)\.org/(?:abs|pdf|html|overview)|huggingface\.co/papers)/"
    r"|(?:https?://)?arxiv\.org/ftp/arxiv/papers/[0-9]{4}/|oai:arxiv\.org:"
    r"|(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:\s*)?10\.48550/arxiv\."
    r"|arxiv(?:\s+(?:preprint|e-prints?))?[\s:,./]*(?:arxiv:\s*)?"
    r"|(?:corr,?\s*)?abs/)"
)
_WHOLE = re.compile(rf"{_LEAD}?{_ID}(?:\.pdf)?/?(?:[?#]\S*)?(?:\s*\[[a-z.-]+\])?", re.IGNORECASE)
_WITHIN = re.compile(rf"(?<![\w.-])(?P<lead>{_LEAD})?{_ID}(?![0-9]|\.[0-9])", re.IGNORECASE)
_DOI = re.compile(
    r"(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:?\s*)?(10\.[0-9]{4,9}(?:\.[0-9]+)*/\S+)", re.IGNORECASE
)


def arxiv_id(text: str) -> str | None:
    """The id, without version, if the whole text names an arXiv paper: as an id, a URL or a DOI."""
    match = _WHOLE.fullmatch(unquote(text).strip().strip("<>").rstrip(".,;"))
    return _canonical(match) if match else None


def arxiv_ids_in(text: str) -> list[str]:
    """The arXiv papers that prose or a reference list names, in order, each once."""
    found = []
    for match in _WITHIN.finditer(text):
        if match["lead"] or match["old"] or _stands_alone(match):
            found.append(_canonical(match))
    return list(dict.fromkeys(found))


def doi(text: str) -> str | None:
    """The DOI, in lower case, if the whole text is one or a link to one."""
    text = text.strip()
    match = _DOI.fullmatch(unquote(text) if "doi.org/" in text.lower() else text)
    return match[1].rstrip(".,;").lower() if match else None


def _canonical(match: re.Match[str]) -> str:
    return match["new"] or f"{match['archive'].lower()}/{match['old']}"


def _stands_alone(match: re.Match[str]) -> bool:
    """Tell a bare id from the tail of a DOI (10.1145/1201.12345) and from a decimal that cannot be one."""
    month, number = match["new"].split(".")
    in_path = match.string[: match.start()].endswith("/")
    return not in_path and month >= "0704" and len(number) == (5 if month >= "1501" else 4)
