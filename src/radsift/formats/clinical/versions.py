"""Deciding which version of each report stands, with the documents on disk."""

import sqlite3
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status
from radsift.formats.tables import Row

SCHEMA = """
    CREATE TABLE documents (source, key, revision, time, status, is_addendum, id, patient, problem);
    CREATE TABLE texts (text);
    CREATE TABLE replaced (key PRIMARY KEY) WITHOUT ROWID;
"""
COLUMNS = ("id", "text", "status", "patient")

_OF_KEY = "SELECT revision, time, status, rowid, is_addendum, problem FROM documents WHERE key = ?"
_OF_SOURCES = """
    SELECT id, text, status, patient, problem FROM documents JOIN texts ON texts.rowid = documents.rowid
    WHERE source BETWEEN ? AND ? ORDER BY source, documents.rowid
"""
_LATER = f"{problems.SUPERSEDED}a later version or copy of this report is in the input"
_WITHDRAWN = f"{problems.WITHDRAWN}a later record cancelled it or marked it as an error"


class _Version(NamedTuple):
    revision: int | None
    time: float | None
    status: int
    row: int
    is_addendum: bool
    problem: str | None


def _oldest_first(versions: list[_Version]) -> list[_Version]:
    """By revision, time, status and arrival, leaving out any of these that a version lacks."""
    known = [at for at in range(4) if all(version[at] is not None for version in versions)]
    return sorted(versions, key=itemgetter(*known))


class Versions:
    """`add` every document, `settle` them once, and then read the `rows`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def add(self, source: int, document: Document) -> None:
        order = (document.revision, document.time, int(document.status), document.is_addendum)
        row = (source, document.key, *order, document.id, document.patient, document.problem)
        self._run("INSERT INTO documents VALUES (?,?,?,?,?,?,?,?,?)", row)
        self._run("INSERT INTO texts VALUES (?)", (document.text,))
        for key in set(document.replaces) - {document.key}:
            self._run("INSERT OR IGNORE INTO replaced VALUES (?)", (key,))

    def settle(self) -> None:
        self._run("CREATE INDEX by_key ON documents (key)")
        self._run("CREATE INDEX by_source ON documents (source)")
        self._run("UPDATE documents SET problem = ? WHERE key IN replaced", (_LATER,))
        for key in self._run("SELECT key FROM documents WHERE key NOTNULL GROUP BY key HAVING count() > 1"):
            versions = [_Version(*row) for row in self._run(_OF_KEY, key)]
            self._settle(_oldest_first(versions))

    def rows(self, first_source: int, last_source: int) -> Iterator[Row]:
        """A cell for each of `COLUMNS`, and the problem."""
        for report_id, text, status, patient, problem in self._run(_OF_SOURCES, (first_source, last_source)):
            yield report_id, text, Status(status).name.lower(), patient, problem

    def _settle(self, oldest_first: list[_Version]) -> None:
        standing: list[_Version] = []  # A whole report and the addenda sent after it.
        for version in oldest_first:
            has_text = not (version.problem or "").startswith(problems.NO_TEXT)
            if version.status == Status.WITHDRAWN:
                self._mark(standing, _WITHDRAWN)
                standing = []
            elif version.is_addendum and not version.problem:
                standing.append(version)
            # A message without text may only change the status. A correction in a form that cannot be read
            # still makes the version before it wrong.
            elif has_text or version.status == Status.CORRECTED:
                self._mark(standing, _LATER)
                standing = [version]
        if len(standing) > 1:
            self._mark(standing[:-1], _LATER)
            self._merge(standing)

    def _merge(self, parts: list[_Version]) -> None:
        text = ""
        for part in parts:
            (more,) = self._run("SELECT text FROM texts WHERE rowid = ?", (part.row,)).fetchone()
            if more not in text and len(text) <= limits.REPORT_CHARACTERS:
                text = more if text in more else f"{text}\n\n{more}"
        self._run("UPDATE texts SET text = ? WHERE rowid = ?", (text, parts[-1].row))
        if parts[0].problem:
            self._mark(parts[-1:], f"{problems.INCOMPLETE}an addendum to a report that could not be read")

    def _mark(self, versions: list[_Version], problem: str) -> None:
        for version in versions:
            self._run("UPDATE documents SET problem = ? WHERE rowid = ?", (problem, version.row))
