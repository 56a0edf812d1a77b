"""A reviewer's steps: deciding, undoing and redoing."""

from sqlite3 import Connection, Row
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.formats.json_results import Json
from radsift.worklist.answers import Worklist
from radsift.worklist.database import now, scalar
from radsift.worklist.packing import unpack_codes
from radsift.worklist.questions import CANNOT_TELL, Labels, settled_codes

_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)]


class ReportChanged(InputError):
    """The reviewer saw an earlier version of the report."""


class Reviewer(BaseModel):
    """The name that the reviewer gave, if any, and a mark of the browser's tab that outlasts a reload."""

    reviewer: _Name = ""
    tab: _Name = ""


def decide(worklist: Worklist, who: Reviewer, number: int, version: int, labels: Labels) -> Json:
    """Store labels by target, if the report is still at the `version` that the reviewer saw.

    With no labels, this only confirms that the report stands as it was seen.
    """
    offered = {each.name: (CANNOT_TELL, *each.labels) for each in worklist.questions if not each.sources}
    if not all(label in offered.get(name, ()) for name, label in labels.items()):
        raise InputError("A target or label is not one that this model asks for.")
    with worklist.database.writing() as db:
        row = worklist.row(db, number)
        if row["version"] != version:
            where = "by its sender or in another tab" if row["revision"] > 1 else "in another tab"
            raise ReportChanged(f"This report was changed {where}. Here is how it stands now.")
        if labels and row["problem"]:
            raise InputError(f"This report cannot be labelled ({row['problem']}).")
        if labels:
            _store(worklist, db, who, row, {**labels, **_narrowed(worklist, db, row, labels)})
            standing = worklist.labels(db, number)
            for name, label in labels.items():
                if label_key(standing.get(name)) != label_key(label):
                    raise InputError(f"{name} follows from earlier decisions, which rule that out.")
        return worklist.report(db, number)


def take_back(worklist: Worklist, who: Reviewer, *, is_redo: bool) -> Json:
    """Undo this tab's last step, or else the reviewer's; or redo the last one undone.

    Returns the `report`, and the `targets` of the step. Undone decisions stay, marked with the time.
    """
    names = [question.name for question in worklist.questions]
    of_step = "report = steps.report AND version = steps.version"
    query = (
        "SELECT turn, report, version FROM steps WHERE is_undone = ? AND (tab = ? OR reviewer IS ?) "
        f"AND EXISTS (SELECT 1 FROM decisions WHERE {of_step} AND target IN ({', '.join('?' * len(names))})) "
        "ORDER BY tab IS ?2 DESC, turn DESC"
    )
    with worklist.database.writing() as db:
        step = db.execute(query, (is_redo, who.tab, who.reviewer or None, *names)).fetchone()
        if step is None:
            raise InputError(f"There is nothing to {'redo' if is_redo else 'undo'}.")
        turn, number, version = step
        of_this = "WHERE report = ? AND version = ?"
        db.execute(
            f"UPDATE decisions SET undone = ? {of_this}", (None if is_redo else now(), number, version)
        )
        changed = db.execute(f"SELECT target FROM decisions {of_this}", (number, version)).fetchall()
        latest = scalar(db, "SELECT max(turn) + 1 FROM steps")
        db.execute(
            "UPDATE steps SET turn = ?, tab = ?, is_undone = ? WHERE turn = ?",
            (latest, who.tab, not is_redo, turn),
        )
        worklist.refresh(db, [number])
        return {"report": worklist.report(db, number), "targets": [name for (name,) in changed]}


def _narrowed(worklist: Worklist, db: Connection, row: Row, labels: Labels) -> Labels:
    """The derived answers whose sources this step completes, as the model may have narrowed them."""
    questions, earlier = worklist.questions, worklist.labels(db, row["number"])
    derived = {question.name for question in questions if question.sources}
    decided = {name: label for name, label in {**earlier, **labels}.items() if name not in derived}
    codes = settled_codes(questions, unpack_codes(row["answered"]), decided)
    narrowed = {}
    for question, code in zip(questions, codes, strict=True):
        sources = {questions[source].name for source in question.sources}
        if sources & labels.keys() and sources <= decided.keys() and (label := question.label_of(code)):
            narrowed[question.name] = label
    return narrowed


def _store(worklist: Worklist, db: Connection, who: Reviewer, row: Row, labels: Labels) -> None:
    number, version, reviewer = row["number"], row["version"] + 1, who.reviewer or None
    origin = (worklist.model, now(), reviewer)
    for question, code in zip(worklist.questions, unpack_codes(row["answered"]), strict=True):
        if question.name in labels:
            answer = question.classes[code] if code >= 0 else None
            db.execute(
                "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?, NULL)",
                (number, version, question.name, labels[question.name], answer, *origin),
            )
    db.execute("DELETE FROM steps WHERE is_undone AND (report = ? OR tab = ?)", (number, who.tab))
    db.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, 0)", (number, version, reviewer, who.tab))
    worklist.refresh(db, [number])
