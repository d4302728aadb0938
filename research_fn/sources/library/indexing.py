"""Bringing an index into step with its files. A search imports this only when one has changed."""

import hashlib
import json
import os
import sqlite3
from pathlib import Path

from research_fn.errors import BadInput
from research_fn.evidence.rank import terms
from research_fn.records.paper import FullText, Paper
from research_fn.sources.library.names import names_of
from research_fn.sources.library.reading import load, read

# The text is cut and stemmed before SQLite sees it, so its tokenizer only splits at spaces.
SCHEMA = """
CREATE TABLE files (
    file INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, digest BLOB, papers INTEGER, notes TEXT
);
CREATE TABLE papers (
    row INTEGER PRIMARY KEY, file INTEGER REFERENCES files ON DELETE CASCADE, published TEXT, categories TEXT
);
CREATE INDEX papers_by_file ON papers (file);
CREATE TABLE records (
    row INTEGER PRIMARY KEY REFERENCES papers ON DELETE CASCADE, paper TEXT, full_text TEXT
);
CREATE TABLE names (name TEXT, row INTEGER REFERENCES papers ON DELETE CASCADE, PRIMARY KEY (name, row))
    WITHOUT ROWID;
CREATE INDEX names_by_row ON names (row);
CREATE VIRTUAL TABLE texts USING fts5(title, summary, body, tokenize = 'ascii');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row);
CREATE TRIGGER forget AFTER DELETE ON papers BEGIN DELETE FROM texts WHERE rowid = old.row; END;
"""


def update(db: sqlite3.Connection, stamps: dict[str, str], version: int) -> None:
    """Each file is one transaction, so an interrupted update keeps the files that it finished."""
    if db.execute("PRAGMA user_version").fetchone()[0] != version:
        db.executescript(f"BEGIN; {SCHEMA} PRAGMA user_version = {version}; COMMIT;")
    db.execute("PRAGMA foreign_keys = ON")
    known = {os.fsdecode(path): stamp for path, stamp in db.execute("SELECT path, stamp FROM files")}
    with db:
        db.executemany("DELETE FROM files WHERE path = ?", [[os.fsencode(p)] for p in known.keys() - stamps])
    for path, stamp in stamps.items():
        if known.get(path) == stamp:
            continue
        try:
            with db:
                _index(db, Path(path), stamp)
        except BadInput as error:
            with db:
                # Notes end up in reports, which are passed on, so they do not name the user's folders.
                _begin(db, Path(path), stamp, b"", [str(error).replace(path, Path(path).name)])


def _index(db: sqlite3.Connection, path: Path, stamp: str) -> None:
    data = load(path)
    digest = hashlib.sha256(data).digest()
    touch = "UPDATE files SET stamp = ? WHERE path = ? AND digest = ?"
    if db.execute(touch, [stamp, os.fsencode(path), digest]).rowcount:
        return
    notes: list[str] = []
    file = _begin(db, path, stamp, digest, notes)
    count = 0
    for item in read(path, data, notes):
        _add(db, file, item)
        count += 1
    db.execute("UPDATE files SET papers = ?, notes = ? WHERE file = ?", [count, json.dumps(notes), file])


def _begin(db: sqlite3.Connection, path: Path, stamp: str, digest: bytes, notes: list[str]) -> int | None:
    db.execute("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
    values = [os.fsencode(path), stamp, digest, json.dumps(notes)]
    return db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, 0, ?)", values).lastrowid


def _add(db: sqlite3.Connection, file: int | None, item: Paper | FullText) -> None:
    paper, text = (item.paper, item) if isinstance(item, FullText) else (item, None)
    published = paper.published or (str(paper.year) if paper.year else None)
    categories = "".join(f" {name.lower()}." for name in paper.categories)
    row = db.execute("INSERT INTO papers VALUES (NULL, ?, ?, ?)", [file, published, categories]).lastrowid
    stored = [paper.model_dump_json(), text.model_dump_json() if text else None]
    db.execute("INSERT INTO records VALUES (?, ?, ?)", [row, *stored])
    db.executemany("INSERT INTO names VALUES (?, ?)", [(name, row) for name in names_of(paper)])
    summary = " ".join([paper.abstract, paper.notes, *paper.authors])
    body = " ".join(passage.text for passage in text.passages) if text else ""
    columns = [" ".join(terms(column)) for column in (paper.title, summary, body)]
    db.execute("INSERT INTO texts (rowid, title, summary, body) VALUES (?, ?, ?, ?)", [row, *columns])
