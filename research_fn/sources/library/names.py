"""The names under which a library finds a paper."""

import unicodedata
import zlib

from research_fn.records.paper import Paper


def names_of(paper: Paper) -> set[str]:
    names = [paper.id, paper.arxiv_id, paper.doi, paper.citation_key, f"title:{letters(paper.title)}"]
    return {name for name in [*names, long_id(paper) if has_local_id(paper) else None] if name}


def has_local_id(paper: Paper) -> bool:
    return paper.id not in (paper.arxiv_id, paper.doi)


def long_id(paper: Paper) -> str:
    """The id of a paper whose key, such as smith2020, an earlier paper of the libraries has too."""
    return f"{paper.id}-{zlib.crc32(letters(paper.title).encode()):08x}"


def letters(title: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))
