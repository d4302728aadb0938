"""A lexical search of libraries that are already indexed, answered before the command line loads.

Importing typer and pydantic takes several times as long as such a search. This prints what the full
command would, and leaves to it all that needs more: errors, indexing, embeddings and duplicates.
"""

import argparse
import json
import os
import re
import sys
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from research_fn.errors import ResearchError

MOST_RESULTS = 200
_LONGEST_QUERY = 1000


def heading(paper: dict[str, Any]) -> str:
    authors = ", ".join(paper["authors"][:3]) + " et al." * (len(paper["authors"]) > 3)
    details = " · ".join(str(part) for part in (paper["id"], authors, paper["year"], paper["url"]) if part)
    return f"{paper['title']}{' [WITHDRAWN]' * paper['withdrawn']}\n   {details}"


def listing(papers: list[dict[str, Any]]) -> str:
    return "\n\n".join(f"{n}. {heading(paper)}" for n, paper in enumerate(papers, 1)) or "No papers found."


def answered(words: list[str]) -> bool:
    """Whether the command line was such a search, and its result has been printed."""
    if words[:1] != ["search"] or "--offline" not in words:
        return False
    try:
        output = _search(_parse(words[1:]), _home())
    except (argparse.ArgumentError, ResearchError, OSError, ValueError):
        return False
    try:
        for stream, text in zip((sys.stderr, sys.stdout), output, strict=True):
            stream.buffer.write(text.encode(errors="replace"))
            stream.flush()
    except BrokenPipeError:  # as after `| head`; Python would try to flush again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return True


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("query", nargs="?", default="")
    parser.add_argument("--limit", type=int, default=10)
    for flag in ("--since", "--until"):
        parser.add_argument(flag, type=_day)
    for flag in ("--library", "--category"):
        parser.add_argument(flag, action="append", default=[])
    for flag in ("--offline", "--json"):
        parser.add_argument(flag, action="store_true")
    asked, unknown = parser.parse_known_args(words)
    asked.query = " ".join(asked.query.split())
    _require(not unknown and asked.offline and asked.library and 1 <= asked.limit <= MOST_RESULTS)
    _require(0 < len(asked.query) <= _LONGEST_QUERY and asked.query.isprintable())
    _require(not re.search(r"\d{4}[./%]|\d{7}", asked.query))  # it may be an arXiv id or a DOI
    _require(all(re.fullmatch(r"[a-z][a-z-]*(\.[A-Za-z-]+)?", name) for name in asked.category))
    _require((asked.since or date.min) <= (asked.until or date.max))
    return asked


def _day(text: str) -> date:
    _require(re.fullmatch(r"\d{4}-\d\d-\d\d", text))
    return date.fromisoformat(text)


def _home() -> Path:
    """Where the indexes are, if ranking is lexical and no file of settings could say otherwise."""
    files = "\n".join(path.read_text() for path in map(Path, (".env", "resonate.yaml")) if path.is_file())
    home = os.environ.get("RESEARCH_HOME")
    _require(os.environ.get("RESEARCH_RERANKER") == "none" or not find_spec("onnxruntime"))
    _require(home or not re.search(r"(?im)^[^#\n]*home\W*[:=] *[^\s#]", files))
    if home:
        return Path(home).expanduser()
    import platformdirs

    return platformdirs.user_data_path("research-fn")


def _search(asked: argparse.Namespace, home: Path) -> tuple[str, str]:
    """What goes to stderr, and what goes to stdout."""
    from research_fn.sources.library.index import Filters, Index, best_hits, notes_on

    indexes = [Index(home, path) for path in dict.fromkeys(asked.library)]
    _require(all(index.ready for index in indexes))
    notes = notes_on(indexes)
    filters = Filters(asked.since, asked.until, asked.category)
    hits = best_hits(indexes, asked.query, filters, asked.limit)[: asked.limit]
    names = {name for hit in hits for name in hit.names}
    _require(len(names) == sum(len(hit.names) for hit in hits))
    _require(len(hits) == sum(len(index.named(names)) for index in indexes))
    papers = [json.loads(hit.record) for hit in hits]
    searches = [{"source": "library", "query": asked.query, "hits": len(papers)}]
    coverage = {"searches": searches, "readings": [], "problems": [], "notes": notes, "unlisted_searches": 0}
    as_json = json.dumps({"papers": papers, "coverage": coverage}, indent=2, ensure_ascii=False)
    output = "".join(f"{note}\n" for note in notes), f"{as_json if asked.json else listing(papers)}\n"
    _require(not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "".join(output)))
    return output


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("This is for the full command.")
