"""Deciding which version of each report stands, with the documents on disk."""

import re
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status
from radsift.formats.tables import Row

SCHEMA = """
    CREATE TABLE documents (
        source, key, revision, time, status, is_addendum, id, patient, problem, procedure
    );
    CREATE TABLE texts (text);
    CREATE TABLE replaced (key PRIMARY KEY) WITHOUT ROWID;
"""
COLUMNS = ("id", "text", "status", "patient")

_OF_KEY = "SELECT revision, time, status, rowid, is_addendum, problem, procedure FROM documents WHERE key = ?"
_OF_SOURCES = """
    SELECT id, text, status, patient, problem FROM documents JOIN texts ON texts.rowid = documents.rowid
    WHERE source BETWEEN ? AND ? ORDER BY source, documents.rowid
"""
_LATER = f"{problems.SUPERSEDED}a later version or copy of this report is in the input"
_WITHDRAWN = f"{problems.WITHDRAWN}a later record cancelled it or marked it as an error"
_FEWEST_PAIRS = 12  # Shorter texts can differ in every word and still be one report.
_MOST_PARTS = 20  # Each version is compared with each part.


class _Version(NamedTuple):
    revision: int | None
    time: float | None
    status: int
    row: int
    is_addendum: bool
    problem: str | None
    procedure: str | None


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
        row = (
            source,
            document.key,
            *order,
            document.id,
            document.patient,
            document.problem,
            document.procedure,
        )
        self._run("INSERT INTO documents VALUES (?,?,?,?,?,?,?,?,?,?)", row)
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
        """A study may be read in parts under one key. A part is a whole report and the addenda after it."""
        parts: list[list[_Version]] = []
        for version in oldest_first:
            own = [part for part in parts if part[0].procedure == version.procedure]
            has_text = not (version.problem or "").startswith(problems.NO_TEXT)
            if version.status == Status.WITHDRAWN:
                for part in list(own or parts):
                    self._mark(part, _WITHDRAWN)
                    parts.remove(part)
            elif version.is_addendum and not version.problem and parts:
                (own or parts)[-1].append(version)
            # A message without text may only change the status. A correction in a form that cannot be read
            # still makes the version before it wrong.
            elif has_text or version.status == Status.CORRECTED:
                for part in self._replaced(version, parts, own):
                    self._mark(part, _LATER)
                    parts.remove(part)
                parts.append([version])
        for part in parts:
            if len(part) > 1:
                self._mark(part[:-1], _LATER)
                self._merge(part)

    def _replaced(
        self, version: _Version, parts: list[list[_Version]], own: list[list[_Version]]
    ) -> list[list[_Version]]:
        """The parts that a version replaces, of which `own` have its procedure.

        It is a further part only if nothing says otherwise: no status, and no likeness of text.
        """
        if not parts or version.procedure is None or len(parts) >= _MOST_PARTS:
            return list(parts)
        pairs = self._word_pairs(version)

        def is_like(part: list[_Version]) -> bool:
            other = self._word_pairs(part[0])
            fewer = min(len(pairs), len(other))
            return 2 * len(pairs & other) >= fewer if fewer >= _FEWEST_PAIRS else part in own

        if like := list(filter(is_like, own)) or list(filter(is_like, parts)):
            return like
        if version.status == Status.CORRECTED:
            return list(own or parts)
        return [part for part in own if part[0].status == Status.PRELIMINARY or part[0].is_addendum]

    def _word_pairs(self, version: _Version) -> set[tuple[str, str]]:
        """Outside the Latin alphabet, each letter counts as a word."""
        return set(pairwise(re.findall(r"[a-z0-9]+|\w", self._text(version)[:20_000].lower())))

    def _text(self, version: _Version) -> str:
        return str(self._run("SELECT text FROM texts WHERE rowid = ?", (version.row,)).fetchone()[0])

    def _merge(self, parts: list[_Version]) -> None:
        text = ""
        for part in parts:
            more = self._text(part)
            if more not in text and len(text) <= limits.REPORT_CHARACTERS:
                text = more if text in more else f"{text}\n\n{more}"
        self._run("UPDATE texts SET text = ? WHERE rowid = ?", (text, parts[-1].row))
        if parts[0].problem:
            self._mark(parts[-1:], f"{problems.INCOMPLETE}an addendum to a report that could not be read")

    def _mark(self, versions: list[_Version], problem: str) -> None:
        for version in versions:
            self._run("UPDATE documents SET problem = ? WHERE rowid = ?", (problem, version.row))
