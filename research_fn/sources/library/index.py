"""The index of one `--library` path: a SQLite file that can be rebuilt at any time.

Records go out as JSON, so that searching needs only the standard library and the stemmer.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from research_fn.errors import BadInput, ResearchError
from research_fn.sources.library.files import ACCEPTED, stamps
from research_fn.sources.library.query import COLUMN_WEIGHTS, Hit, Statistics, best_first, query_terms

VERSION = 4  # raise it whenever the schema, or what a file is read as, changes
WAIT_SECONDS = 3600  # for another process that is indexing the same library
MOST_NOTES = 50

_MATCHES = """
    SELECT paper, (SELECT json_group_array(name) FROM names WHERE row = best.row), title, summary, body FROM (
        SELECT row, bm25(texts, {weights}) AS score FROM texts CROSS JOIN papers ON row = texts.rowid
        WHERE texts MATCH ? {filters} ORDER BY score, row LIMIT ?
    ) AS best CROSS JOIN records USING (row) CROSS JOIN texts ON texts.rowid = best.row ORDER BY score, row
"""


class Filters(NamedTuple):
    since: date | None
    until: date | None
    categories: list[str]


class Index:
    def __init__(self, home: Path, path: str) -> None:
        if not path.strip() or "\0" in path:
            raise BadInput("The path of a library is empty or malformed; give a file or a folder.")
        self._root = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's raises)
        name = hashlib.sha256(os.fsencode(self._root)).hexdigest()[:16]
        self._file = home / "libraries" / f"{name}.sqlite"
        self._stamps = stamps(self._root)
        self._checked = False

    @property
    def ready(self) -> bool:
        """Whether it can be searched without reading any of the library's files."""
        with suppress(sqlite3.DatabaseError), closing(self._connect()) as db:
            return self._is_current(db)
        return False

    def notes(self) -> list[str]:
        """What was skipped. Raises `BadInput` if that was everything."""
        files = self._select("SELECT papers, notes FROM files ORDER BY path")
        notes = [note.encode(errors="replace").decode() for _, kept in files for note in json.loads(kept)]
        if any(papers for papers, _ in files):
            return notes
        raise BadInput(notes[0] if notes else f"The folder {self._root} holds no {ACCEPTED} file.")

    def remove(self) -> None:
        for suffix in (".sqlite", ".sqlite-journal", ".lock"):
            self._file.with_suffix(suffix).unlink(missing_ok=True)

    def matches(self, terms: list[str], scope: Filters, limit: int) -> list[Hit]:
        filters, values = "", []
        # A paper dated only 2020 is in every range that touches 2020.
        for bound, sign in ((scope.since, ">="), (scope.until, "<=")):
            if bound:
                filters += f" AND (published IS NULL OR published {sign} substr(?, 1, length(published)))"
                values.append(bound.isoformat())
        # Most bibliographies know nothing of arXiv's categories, and would vanish under the filter.
        if scope.categories and self._select("SELECT 1 FROM papers WHERE categories != '' LIMIT 1"):
            filters += f" AND ({' OR '.join(['instr(categories, ?)'] * len(scope.categories))})"
            values += [f" {name.lower()}." for name in scope.categories]
        sql = _MATCHES.format(weights=", ".join(map(str, COLUMN_WEIGHTS)), filters=filters)
        rows = self._select(sql, " OR ".join(f'"{term}"' for term in terms), *values, limit)
        return [Hit(record, set(json.loads(names)), columns) for record, names, *columns in rows]

    def statistics(self, terms: list[str]) -> Statistics:
        def count(db: sqlite3.Connection) -> Statistics:
            holding = "SELECT term, doc FROM vocabulary WHERE term = ?"
            holders = dict(row for term in terms for row in db.execute(holding, [term]))
            return Statistics(db.execute("SELECT total(papers) FROM files").fetchone()[0], holders)

        return self._use(count)

    def named(self, names: set[str]) -> list[str]:
        return [paper for (paper,) in self._records("paper", names)]

    def full_texts(self, names: set[str]) -> list[str]:
        return [text for (text,) in self._records("full_text", names) if text]

    def _records(self, column: str, names: set[str]) -> list[tuple[str]]:
        rows = f"SELECT row FROM names WHERE name IN ({', '.join('?' * len(names))})"
        return self._select(f"SELECT {column} FROM records WHERE row IN ({rows}) ORDER BY row", *names)

    def _select(self, sql: str, *values: object) -> list[Any]:
        return self._use(lambda db: db.execute(sql, values).fetchall())

    def _use[T](self, action: Callable[[sqlite3.Connection], T]) -> T:
        with suppress(sqlite3.DatabaseError), closing(self._connect()) as db:
            db.execute("BEGIN")
            if self._is_current(db):
                return action(db)
        try:
            return self._update_and(action)
        except (OSError, sqlite3.DatabaseError) as error:
            advice = "free some space, or set RESEARCH_HOME to a folder that you can write to"
            raise ResearchError(
                f"The index of {self._root} cannot be written ({error}); {advice}."
            ) from error

    def _is_current(self, db: sqlite3.Connection) -> bool:
        if not self._checked and db.execute("PRAGMA user_version").fetchone()[0] == VERSION:
            known = db.execute("SELECT path, stamp FROM files")
            self._checked = self._stamps == {os.fsdecode(path): stamp for path, stamp in known}
        return self._checked

    def _update_and[T](self, action: Callable[[sqlite3.Connection], T]) -> T:
        from filelock import FileLock

        from research_fn.sources.library.indexing import update

        def attempt() -> T:
            with closing(self._connect()) as db:
                update(db, self._stamps, VERSION)
                return action(db)

        self._file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._file.with_suffix(".lock")):
            with suppress(sqlite3.DatabaseError):
                return attempt()
            # Damaged, or laid out by another version.
            self._file.unlink(missing_ok=True)
            self._file.with_suffix(".sqlite-journal").unlink(missing_ok=True)
            return attempt()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._file, timeout=WAIT_SECONDS)


def best_hits(indexes: list[Index], query: str, filters: Filters, limit: int) -> list[Hit]:
    """More than the limit, since a paper may be in several files."""
    if not (terms := query_terms(query)) or limit < 1:
        return []
    most = min(2 * limit + 20, 10**9)
    hits = [hit for index in indexes for hit in index.matches(terms, filters, most)]
    return best_first(terms, hits, [index.statistics(terms) for index in indexes])[:most]


def notes_on(indexes: list[Index]) -> list[str]:
    notes = list(dict.fromkeys(note for index in indexes for note in index.notes()))
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more such notes on the libraries."]
    return notes
