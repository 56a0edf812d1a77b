"""The review database: one SQLite file that users keep across releases. The output reference describes it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from radsift.core.errors import InputError

SCHEMA_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"RSFT")
_SCRIPTS = Path(__file__).with_name("schema")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        try:
            with self.connect() as db, db:
                # Or a migration that rebuilds a table would take the rows that refer to it along.
                db.executescript("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")
                self._prepare(db)
            # SQLite gives its side files the mode of the database.
            path.chmod(0o600)
            # While one connection stays open, closing the others does not fold the log back each time.
            self._anchor = sqlite3.connect(path, check_same_thread=False)
            self._anchor.executescript("PRAGMA journal_mode = WAL; SELECT 1 FROM models")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be used as a database ({error}). See --db.") from None

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            yield db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All queries of the block see the same moment."""
        with self.connect() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """When the block has ended, all of its changes are on the disk; or, after an error, none."""
        with self.connect() as db, self.transaction(db):
            yield db

    @contextmanager
    def transaction(self, db: sqlite3.Connection) -> Iterator[None]:
        """`writing`, on a connection that stays open. A feed would starve SQLite's own wait, which polls."""
        with self._turn, db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._anchor.close()

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _run_script(db, "current", SCHEMA_VERSION)
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        if scalar(db, "PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Name another with --db.")
        if (version := scalar(db, "PRAGMA user_version")) > SCHEMA_VERSION:
            raise InputError(
                f"{self.path} has schema version {version}, and this radsift reads up to {SCHEMA_VERSION}. "
                "Upgrade radsift."
            )
        for earlier in range(version, SCHEMA_VERSION):
            _run_script(db, f"from-{earlier}", earlier + 1)


def _run_script(db: sqlite3.Connection, name: str, version: int) -> None:
    """Statement by statement, as `executescript` would end the transaction."""
    for statement in (_SCRIPTS / f"{name}.sql").read_text(encoding="utf-8").split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {version}")


def scalar(db: sqlite3.Connection, query: str, *values: object) -> Any:
    return db.execute(query, values).fetchone()[0]


def now(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision)
