"""A run's private folder beside its output: the lock, the finished batches and the draft."""

import hashlib
import marshal
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from radsift.batch.parts import Part
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output, private_folder
from radsift.core.outputs import publish
from radsift.core.reports import ReportBatch
from radsift.formats.options import Notify
from radsift.formats.writers import disk_error

# The system frees SQLite's lock however the run ends, and a batch is saved whole or not at all.
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS settings (name PRIMARY KEY, digest);
    CREATE TABLE IF NOT EXISTS batches (
        number INTEGER PRIMARY KEY, digest, rows, reports, needing_review, problems, labels
    );
    COMMIT;
"""


def digest(value: Any) -> str:
    """Of plain values. Version 2 of marshal writes equal values alike, whether or not they are one object."""
    return hashlib.sha256(marshal.dumps(value, 2)).hexdigest()


def batch_digest(batch: ReportBatch) -> str:
    return digest((batch.ids, batch.texts, batch.problems, batch.columns))


class Checkpoint:
    """Write the output to `draft`. This one saves nothing: standard output cannot be resumed."""

    def __init__(self, draft: Path) -> None:
        self.draft = draft

    def expect(self, **settings: str) -> None:
        """Drop the saved parts unless they were made with these settings."""

    def find(self, number: int, reports: str) -> Part | None:
        return None

    def save(self, number: int, reports: str, part: Part) -> None:
        """A saved part stands only for the very reports that it was made from."""


class _Saved(Checkpoint):
    def __init__(self, database: sqlite3.Connection, draft: Path, notify: Notify) -> None:
        super().__init__(draft)
        self._run, self._notify = database.execute, notify

    @property
    def has_parts(self) -> bool:
        return self._run("SELECT 1 FROM batches").fetchone() is not None

    def expect(self, **settings: str) -> None:
        earlier = dict(self._run("SELECT name, digest FROM settings"))
        changed = [name for name, value in settings.items() if earlier.get(name) != value]
        if self.has_parts and changed:
            self._notify(f"Changed since the interrupted run: the {', the '.join(changed)}. Starting again.")
            self._run("DELETE FROM batches")
        elif self.has_parts:
            self._notify(
                "Resuming the interrupted run. Its input is read again, to check that it is the same."
            )
        self._run("BEGIN")
        for setting in settings.items():
            self._run("INSERT OR REPLACE INTO settings VALUES (?,?)", setting)
        self._run("COMMIT")

    def find(self, number: int, reports: str) -> Part | None:
        saved = self._run("SELECT * FROM batches WHERE number = ?", (number,)).fetchone()
        if saved and saved[1] != reports:
            self._notify("Changed since the interrupted run: the input. What differs is labelled again.")
        return Part(*saved[2:]) if saved and saved[1] == reports else None

    def save(self, number: int, reports: str, part: Part) -> None:
        self._run("INSERT OR REPLACE INTO batches VALUES (?,?,?,?,?,?,?)", (number, reports, *part))


@contextmanager
def open_checkpoint(path: Path, notify: Notify, overwrite: bool) -> Iterator[Checkpoint]:
    """If the block ends well, the draft becomes `path` and the folder goes. If not, saved parts stay."""
    if is_standard_output(path):
        yield Checkpoint(path)
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    target = path.resolve()
    folder = private_folder(target.with_name(f".{target.name}.unfinished"))
    drafts, is_spent = folder / "drafts", False
    try:
        with closing(sqlite3.connect(folder / "parts.sqlite", timeout=1, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            checkpoint = _Saved(database, drafts / path.name, notify)
            try:
                shutil.rmtree(drafts, ignore_errors=True)  # Those of a run that was killed.
                yield checkpoint
                publish(checkpoint.draft, path, overwrite)
                is_spent = True
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
                is_spent = is_spent or not checkpoint.has_parts
                if is_spent:
                    shutil.rmtree(folder, ignore_errors=True)  # While no other run can begin to use it.
                else:
                    notify(f"The same command resumes this run. To give it up, delete {folder}.")
    except sqlite3.DatabaseError as error:
        raise _explained(error, path, folder) from None
    finally:
        if is_spent:  # While a file is open, Windows does not remove it, and NFS does not remove its folder.
            with suppress(OSError):
                (shutil.rmtree if os.name == "nt" else os.rmdir)(folder)


def _explained(error: sqlite3.DatabaseError, path: Path, folder: Path) -> Exception:
    code = error.sqlite_errorcode & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY):
        return InputError(f"Another run is writing {path}. Wait for it, or choose another name.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return InputError(f"What an interrupted run saved is damaged. Delete {folder} and run again.")
    return disk_error(path)
