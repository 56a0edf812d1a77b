"""Deciding which version of each report stands, with the documents on disk."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from operator import attrgetter

from radsift.formats import limits, problems
from radsift.formats.clinical.documents import LATER, STATUS_ONLY, Document, Status
from radsift.formats.sections import word_pairs
from radsift.formats.tables import Row

_FIELDS = [name for name in Document._fields if name != "text"]
# The texts lie apart, so that searches and changes do not have to pass over them.
SCHEMA = f"""
    CREATE TABLE documents (source, place, {", ".join(_FIELDS)});
    CREATE TABLE texts (text);
    CREATE TABLE replaced (key PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE moved (old PRIMARY KEY, new) WITHOUT ROWID;
"""
DETAILS = ("accession", "date", "modality", "procedure")
COLUMNS = ("id", "text", "status", "patient", "issuer", *DETAILS)

_ADD = f"INSERT INTO documents VALUES (?,?{',?' * len(_FIELDS)})"
_ALL = "documents JOIN texts ON texts.rowid = documents.rowid"
_INDEX = """
    CREATE INDEX by_key ON documents (key);
    CREATE INDEX by_place ON documents (source, place);
    -- A patient's number stays as it was sent, unless two issuers in the input have given it out.
    CREATE TABLE shared (patient PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO shared SELECT patient FROM documents WHERE issuer != '' AND patient != ''
    GROUP BY patient HAVING min(issuer) != max(issuer);
"""
_ROWS = f"""
    SELECT id, text, status, CASE WHEN issuer != '' AND patient IN shared THEN patient || '^^^' || issuer
        ELSE patient END, {", ".join(COLUMNS[4:])}, ifnull(problem, '')
    FROM {_ALL} WHERE source BETWEEN ? AND ? ORDER BY source, place
"""
_WITHDRAWN = f"{problems.WITHDRAWN}a later record cancelled it or marked it as an error"
_ORPHAN = f"{problems.INCOMPLETE}an addendum to a report that is not in the input, or could not be read"
_GONE = (problems.SUPERSEDED, problems.WITHDRAWN, STATUS_ONLY)
_FEWEST_PAIRS = 12  # Shorter texts can differ in every word and still be one report.
_MOST_PARTS = 20  # Each version is compared with each part.

_Part = list[int]  # The rows of a whole report and of the addenda after it.


class Versions:
    """`add` every document, `settle` them once, and then read the `rows`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._run = database, database.execute

    def add(self, source: int, place: int, document: Document) -> None:
        report_id, text, problem, key, status, *rest = document
        self._run(_ADD, (source, place, report_id, problem, key, int(status), *rest))
        self._run("INSERT INTO texts VALUES (?)", (text,))
        for earlier in document.replaces.splitlines():
            self._run("INSERT OR IGNORE INTO replaced SELECT ?1 WHERE ?1 IS NOT ?2", (earlier, key))

    def settle(self) -> None:
        self._database.executescript(_INDEX)
        for (key,) in self._run(
            "SELECT key FROM documents WHERE key NOTNULL GROUP BY key HAVING count() > 1"
        ):
            self._settle(self._versions(key))
        self._run(
            "UPDATE documents SET problem = ? WHERE key IN replaced AND status != ?",
            (LATER, int(Status.WITHDRAWN)),
        )
        for (key,) in self._run(
            "SELECT key FROM documents WHERE parent != '' GROUP BY key ORDER BY min(time), min(rowid)"
        ):
            self._join_parent(key)

    def rows(self, first_source: int, last_source: int) -> Iterator[Row]:
        """A cell for each of `COLUMNS`, and the problem."""
        names = [status.name.lower() for status in Status]
        for report_id, text, status, *rest in self._run(_ROWS, (first_source, last_source)):
            yield report_id, text, names[status], *rest

    def _versions(self, key: str) -> dict[int, Document]:
        """By row, oldest first: by revision, time, status and arrival, less any that a version lacks."""
        query = f"SELECT documents.rowid, {', '.join(Document._fields)} FROM {_ALL} WHERE key = ? ORDER BY 1"
        found = {row: Document(*fields) for row, *fields in self._run(query, (key,))}
        known = [name for name in ("revision", "time") if None not in map(attrgetter(name), found.values())]
        return dict(sorted(found.items(), key=lambda pair: attrgetter(*known, "status")(pair[1])))

    def _settle(self, versions: dict[int, Document]) -> None:
        """A study may be read in parts under one key."""
        parts: list[_Part] = []
        for row, version in versions.items():
            own = [part for part in parts if versions[part[0]].part == version.part]
            ended: list[_Part] = []
            if version.status == Status.WITHDRAWN:
                ended = list(own or parts)
            elif version.problem == STATUS_ONLY and version.status != Status.CORRECTED:
                for part in own or parts:
                    self._run(
                        "UPDATE documents SET status = max(status, ?) WHERE rowid = ?",
                        (version.status, part[-1]),
                    )
            elif version.is_addendum and parts:
                (own or parts)[-1].append(row)
            # A correction without text still makes the version before it wrong.
            elif version.status == Status.CORRECTED or not (version.problem or "").startswith(
                problems.NO_TEXT
            ):
                ended = _replaced(version, versions, parts, own)
                parts.append([row])
            for part in ended:
                self._mark(part, _WITHDRAWN if version.status == Status.WITHDRAWN else LATER)
                parts.remove(part)
        for part in parts:
            self._merge({row: versions[row] for row in part})

    def _join_parent(self, key: str) -> None:
        """Join an addendum that is a document of its own to what stands of the report that it names."""
        versions = self._versions(key)
        parent = next(each.parent for each in versions.values() if each.parent)
        if not (standing := _standing(versions)) or any(
            parent == each.replaces for each in versions.values()
        ):
            return
        # An earlier addendum may have taken the report's text to its own key.
        for _ in range(limits.NESTING):
            if not (moved := self._run("SELECT new FROM moved WHERE old = ?", (parent,)).fetchone()):
                break
            parent = moved[0]
        earlier = {} if parent == key else self._versions(parent)
        if report := _standing(earlier):
            self._merge(report | standing)
            self._run("INSERT OR REPLACE INTO moved VALUES (?,?)", (parent, key))
        else:
            is_withdrawn = any(each.status == Status.WITHDRAWN for each in earlier.values())
            self._mark(standing, _WITHDRAWN if is_withdrawn else _ORPHAN)

    def _merge(self, versions: dict[int, Document]) -> None:
        """The last row gets the text of all, and any details that only the first has."""
        *earlier, last = versions
        if not earlier:
            return
        first, text = versions[earlier[0]], ""
        for version in versions.values():
            if version.text not in text and len(text) <= limits.REPORT_CHARACTERS:
                is_headed = not text or re.match(r"(?i)\W*(addendum|impression|findings|追記)", version.text)
                text = (
                    version.text
                    if text in version.text
                    else f"{text}\n\n{'' if is_headed else 'ADDENDUM: '}{version.text}"
                )
        self._run("UPDATE texts SET text = ? WHERE rowid = ?", (text, last))
        for name in COLUMNS[3:]:
            self._run(
                f"UPDATE documents SET {name} = ? WHERE rowid = ?",
                (getattr(first, name) or getattr(versions[last], name), last),
            )
        self._mark(earlier, LATER)
        if any(versions[row].problem for row in earlier):
            self._mark([last], _ORPHAN)

    def _mark(self, rows: Iterable[int], problem: str) -> None:
        self._database.executemany(
            "UPDATE documents SET problem = ? WHERE rowid = ?", ((problem, row) for row in rows)
        )


def _standing(versions: dict[int, Document]) -> dict[int, Document]:
    return {row: each for row, each in versions.items() if not (each.problem or "").startswith(_GONE)}


def _replaced(
    version: Document, versions: dict[int, Document], parts: list[_Part], own: list[_Part]
) -> list[_Part]:
    """The parts that a version replaces, of which `own` have its procedure.

    It is a further part only if nothing says otherwise: no status, and no likeness of text.
    """
    if not parts or version.part is None or len(parts) >= _MOST_PARTS:
        return list(parts)
    pairs = word_pairs(version.text[:20_000])

    def is_like(part: _Part) -> bool:
        other = word_pairs(versions[part[0]].text[:20_000])
        fewer = min(len(pairs), len(other))
        return 2 * len(pairs & other) >= fewer if fewer >= _FEWEST_PAIRS else part in own

    if like := list(filter(is_like, own)) or list(filter(is_like, parts)):
        return like
    if version.status == Status.CORRECTED:
        return list(own or parts)
    return [
        part
        for part in own
        if versions[part[0]].status == Status.PRELIMINARY or versions[part[0]].is_addendum
    ]
