"""One run's promises in one SQLite file."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

import msgspec

from research_fn.durable.promise import Wire
from research_fn.errors import ResearchError

APPLICATION_ID = 0x7273666E  # "rsfn"

# A file at format version n has had the first n of these. Add to the end, and never edit one.
MIGRATIONS = [
    "CREATE TABLE promises (id TEXT PRIMARY KEY, state TEXT NOT NULL, record BLOB NOT NULL, crc INTEGER)",
]

# A settled promise never changes, whichever process settled it.
_WRITE = """
    INSERT INTO promises VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET state = excluded.state, record = excluded.record, crc = excluded.crc
    WHERE promises.state = 'pending' AND excluded.state != 'pending'
"""


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _explained(path):
            uri = f"{path.absolute().as_uri()}?mode=rw"
            self._db = sqlite3.connect(
                uri, uri=True, timeout=30, isolation_level=None, check_same_thread=False
            )
            try:
                if self._pragma("application_id") != APPLICATION_ID:
                    raise sqlite3.DatabaseError("it is not a run")
                self._db.execute("PRAGMA synchronous = FULL")
                self._migrate()
            except BaseException:
                self.close()
                raise

    @classmethod
    def create(cls, path: Path, root: Wire) -> None:
        """The file appears whole or not at all, so an empty one is known to be damaged."""
        draft = path.with_suffix(".new")
        with _explained(path):
            remove(draft)
            remove(path)  # a log left by a deleted run would be replayed into this one
            with closing(sqlite3.connect(draft)) as db:
                db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA journal_mode = WAL")
            with cls(draft) as store:
                store.write([root])
                store._pragma("wal_checkpoint(TRUNCATE)")
            draft.replace(path)

    def get(self, promise_id: str) -> Wire | None:
        return next(iter(self._read("WHERE id = ?", promise_id)), None)

    def first(self) -> Wire:
        """The root, which was written first."""
        with _explained(self.path):
            if not (rows := self._read("ORDER BY rowid LIMIT 1")):
                raise sqlite3.DatabaseError("it is empty")
            return rows[0]

    def all(self) -> list[Wire]:
        with _explained(self.path):
            if (verdict := self._pragma("quick_check(1)")) != "ok":
                raise sqlite3.DatabaseError(str(verdict).splitlines()[-1])
        return self._read("ORDER BY rowid")

    def changes(self, known: dict[str, str]) -> list[Wire]:
        """The promises that are new or have left their known state, all as of one moment."""
        with _explained(self.path), self._transaction("BEGIN"):
            states = self._db.execute("SELECT id, state FROM promises").fetchall()
            return [
                row
                for id, state in states
                if known.get(id) != state
                for row in self._read("WHERE id = ?", id)
            ]

    def write(self, promises: Iterable[Wire]) -> int:
        """Commit to disk in one transaction, and count the promises that changed."""
        encoded = [(promise, msgspec.json.encode(promise)) for promise in promises]
        rows = [(promise["id"], promise["state"], data, zlib.crc32(data)) for promise, data in encoded]
        with _explained(self.path), self._transaction("BEGIN IMMEDIATE"):
            return self._db.executemany(_WRITE, rows).rowcount

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _read(self, clause: str, *values: str) -> list[Wire]:
        with _explained(self.path):
            rows = self._db.execute(f"SELECT record, crc FROM promises {clause}", values).fetchall()
            if any(not isinstance(data, bytes) or zlib.crc32(data) != crc for data, crc in rows):
                raise sqlite3.DatabaseError("a record does not match its checksum")
        return [msgspec.json.decode(data) for data, _ in rows]

    def _migrate(self) -> None:
        if (version := int(self._pragma("user_version"))) > len(MIGRATIONS):
            raise ResearchError(
                f"{self.path} has format {version}, newer than this release reads ({len(MIGRATIONS)}); "
                "upgrade research-fn. The file is untouched."
            )
        if version < len(MIGRATIONS):
            with self._transaction("BEGIN IMMEDIATE"):
                for statement in MIGRATIONS[int(self._pragma("user_version")) :]:
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _pragma(self, name: str) -> int | str:
        value: int | str = self._db.execute(f"PRAGMA {name}").fetchone()[0]
        return value

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self._db.execute(begin)
        with self._db:  # commits, or rolls back
            yield


def remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if isinstance(error, OSError) or code not in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
            sqlite3.SQLITE_ERROR,
        ):
            raise ResearchError(
                f"Cannot use {path}: {error}. Nothing committed is lost; check the disk's free space and "
                "permissions, then resume the run."
            ) from error
        raise ResearchError(
            f"{path} is damaged ({error}) and was left untouched; restore or delete it."
        ) from error
