"""Storing reports that arrive one version at a time. A report keeps its number through all its versions."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from hashlib import blake2b
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from radsift.core.errors import InputError
from radsift.formats import problems
from radsift.formats.clinical import versions
from radsift.formats.clinical.documents import Document, Status
from radsift.worklist.changes import note_answers, note_changes
from radsift.worklist.database import now

MOST_VERSIONS = 200  # Each new one is settled against all before it.

_FAMILY = """
    WITH RECURSIVE family (key) AS (SELECT ? UNION SELECT other FROM links JOIN family USING (key))
    SELECT number, origin, report, details, text FROM family CROSS JOIN received USING (key)
"""
_NOT_STANDING = (problems.SUPERSEDED, problems.WITHDRAWN, problems.NO_TEXT)

Outcome = Literal["added", "changed", "unchanged", "repeat"]


class TooManyVersions(InputError):
    """Most likely a sender gives every report the same number."""


class Arrival(NamedTuple):
    """`origin` is the same whenever the same message is sent again, even at another time."""

    document: Document
    origin: bytes


class Receipt(NamedTuple):
    number: int
    outcome: Outcome


class _Version(NamedTuple):
    """A row of `received`."""

    number: int
    origin: bytes
    report: int | None
    document: Document


class _Shown(NamedTuple):
    """What a report shows. The first three make its digest."""

    id: str
    problem: str | None
    text: str
    status: str
    patient: str | None
    issuer: str | None
    date: str | None
    procedure: str | None


_SHOWN = ", ".join(_Shown._fields)
_DETAILS = _Shown._fields[4:]
_VALUES = ", ".join("?" * (len(_Shown._fields) + 2))


def digest_of(value: object) -> bytes:
    return blake2b(to_json(value), digest_size=16).digest()


def receive(db: Connection, arrival: Arrival, keeps_patient: bool) -> Receipt:
    """Store a version, and bring its report in line, within the caller's transaction."""
    key = arrival.document.key or arrival.origin.hex()
    document = arrival.document._replace(key=key)
    if not keeps_patient:
        document = document._replace(patient="", issuer="")
    for other in filter(None, (document.parent, *document.replaces.splitlines())):
        db.execute("INSERT OR IGNORE INTO links VALUES (?1, ?2), (?2, ?1)", (key, other))
    family = [
        _Version(number, origin, report, Document(**from_json(details), text=text))
        for number, origin, report, details, text in sorted(map(tuple, db.execute(_FAMILY, (key,))))
    ]
    if any(each.origin == arrival.origin or each.document == document for each in family):
        return Receipt(_report_of(document, family), "repeat")
    if len(family) >= MOST_VERSIONS:
        raise TooManyVersions(
            f"The report has reached the limit of {MOST_VERSIONS} versions. Does each have its own number?"
        )
    details = document._asdict()
    text, time = details.pop("text"), now("milliseconds")
    is_alone = not family and not document.parent
    shown = _shown(details | {"text": text, "status": document.status.name.lower()})
    report = _add(db, shown, time) if is_alone else None
    number = db.execute(
        "INSERT INTO received VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (key, arrival.origin, time, report, to_json(details).decode(), text),
    ).lastrowid
    assert number
    if report:
        return Receipt(report, "added")
    return _settle(db, [*family, _Version(number, arrival.origin, None, document)], time)


def _report_of(document: Document, family: Sequence[_Version]) -> int:
    """Of a study that was read in parts, the part that is most like the document."""
    return max(
        (each.document.text == document.text, each.document.part == document.part, each.report)
        for each in family
        if each.report
    )[-1]


def _settle(db: Connection, family: list[_Version], time: str) -> Receipt:
    """Each version that stands gets a report: its own, else that of one which no longer stands, else new."""
    settled = _settled([each.document for each in family])
    standing = [at for at, each in enumerate(settled) if not (each.problem or "").startswith(_NOT_STANDING)]
    free = [at for at, each in enumerate(family) if each.report and at not in standing]
    # A cancellation or a bare status is listed too, if its report is not known.
    listed = standing or ([] if free else [len(family) - 1])
    receipts = []
    for at in listed:
        report, part = family[at].report, family[at].document.part
        if not report and free:
            free.remove(earlier := max(free, key=lambda other: family[other].document.part == part))
            report = family[earlier].report
            _point(db, family, earlier, None)
        receipt = (
            _change(db, report, settled[at], time)
            if report
            else Receipt(_add(db, settled[at], time), "added")
        )
        _point(db, family, at, receipt.number)
        receipts.append(receipt)
    for at in free:
        report, shown = family[at].report, settled[at]
        assert report
        (text,) = db.execute("SELECT text FROM reports WHERE number = ?", (report,)).fetchone()
        if (shown.problem or "").startswith(problems.WITHDRAWN):
            shown = shown._replace(status=Status.WITHDRAWN.name.lower())
        receipts.append(_change(db, report, shown._replace(text=text), time))
    unchanged = Receipt(_report_of(family[-1].document, family), "unchanged")
    return next((each for each in receipts if each.outcome != "unchanged"), unchanged)


def _settled(documents: Sequence[Document]) -> list[_Shown]:
    """As if they had all been in one file."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.executescript(versions.SCHEMA)
        settling = versions.Versions(scratch)
        for place, document in enumerate(documents):
            settling.add(0, place, document)
        settling.settle()
        names = (*versions.COLUMNS, "problem")
        return [_shown(dict(zip(names, row, strict=True))) for row in settling.rows(0, 0)]


def _shown(cells: dict[str, Any]) -> _Shown:
    details = (cells[name] or None for name in _DETAILS)
    return _Shown(cells["id"], cells["problem"] or None, cells["text"], cells["status"], *details)


def _point(db: Connection, family: list[_Version], at: int, report: int | None) -> None:
    if family[at].report != report:
        family[at] = family[at]._replace(report=report)
        db.execute("UPDATE received SET report = ? WHERE number = ?", (report, family[at].number))


def _add(db: Connection, shown: _Shown, time: str) -> int:
    """An uploaded report with the same id and text is taken over, with its reviews."""
    query = f"INSERT OR IGNORE INTO reports (digest, {_SHOWN}, received) VALUES ({_VALUES})"
    digest = digest_of(shown[:3])
    if not (added := db.execute(query, (digest, *shown, time))).rowcount:
        number, status = db.execute(
            "SELECT number, status FROM reports WHERE digest = ?", (digest,)
        ).fetchone()
        if status is None:
            return _change(db, number, shown, time).number
        added = db.execute(query, (_own_digest(db), *shown, time))
    assert added.lastrowid
    return added.lastrowid


def _own_digest(db: Connection) -> bytes:
    """For a report with the id and text of another sender's."""
    return bytes(db.execute("SELECT randomblob(16)").fetchone()[0])


def _change(db: Connection, number: int, shown: _Shown, time: str) -> Receipt:
    query = f"SELECT {_SHOWN} FROM reports WHERE number = ?"
    earlier = _Shown(*db.execute(query, (number,)).fetchone())
    # A correction need not repeat whose study it is, or when that was.
    shown = shown._replace(**{name: getattr(shown, name) or getattr(earlier, name) for name in _DETAILS})
    if earlier == shown:
        return Receipt(number, "unchanged")
    if (earlier.text, earlier.problem) != (shown.text, shown.problem):
        _outdate(db, number, time)
    else:
        note_changes(db, [number])
    digest = digest_of(shown[:3])
    if db.execute("SELECT 1 FROM reports WHERE digest = ? AND number != ?", (digest, number)).fetchone():
        digest = _own_digest(db)
    db.execute(
        f"UPDATE reports SET (digest, {_SHOWN}, received) = ({_VALUES}) WHERE number = ?",
        (digest, *shown, time, number),
    )
    return Receipt(number, "changed")


def _outdate(db: Connection, number: int, time: str) -> None:
    """The answers go. The decisions stay on show with the text that they were about, and no longer count."""
    query = "SELECT target, label, time, reviewer FROM labels WHERE report = ? AND label != ''"
    if decisions := list(map(dict, db.execute(query, (number,)))):
        db.execute(
            "INSERT INTO outdated SELECT number, revision, ?, ?, text FROM reports WHERE number = ?",
            (time, to_json(decisions).decode(), number),
        )
    db.execute("UPDATE decisions SET undone = ? WHERE report = ? AND undone ISNULL", (now(), number))
    for table in ("steps", "derived", "answers", "ranks"):
        db.execute(f"DELETE FROM {table} WHERE report = ?", (number,))
    db.execute(
        "UPDATE reports SET revision = revision + 1, version = version + 1 WHERE number = ?", (number,)
    )
    note_answers(db, None, [number])
