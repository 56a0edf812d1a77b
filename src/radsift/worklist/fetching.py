"""Stored reports with their answers and decisions, as other programs fetch them."""

from sqlite3 import Connection

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.formats import problems
from radsift.formats.json_results import Json
from radsift.worklist.answers import Worklist
from radsift.worklist.changes import last_turn

_REMOVED = {
    **dict.fromkeys(("id", "received", "revision", "fingerprint", "outdated")),
    **{"status": "removed", "answers": {}, "decisions": {}, "needs_review": False, "reviewed": False},
    "problem": f"{problems.WITHDRAWN}its upload was removed from the worklist",
}
_AS_SHOWN = ("id", "status", "received", "revision", "needs_review", "problem", "reviewed")


def changed_since(worklist: Worklist, after: int, limit: int, with_text: bool) -> Json:
    """Each report that changed after a turn, once, as it now stands. One that waits comes when labelled."""
    query = """
        SELECT turn, report, number ISNULL FROM changes LEFT JOIN reports ON number = report
        WHERE turn > ? AND (number ISNULL OR EXISTS (SELECT 1 FROM ranks WHERE report = number AND model = ?))
        ORDER BY turn LIMIT ?
    """
    with worklist.database.reading() as db:
        if after > (last := last_turn(db)):
            raise InputError("after: This database has not come so far. If it was restored, start from 0.")
        rows = db.execute(query, (after, worklist.model, limit + 1)).fetchall()
        reports = [
            {"number": number} | _REMOVED if is_gone else fetched(worklist, db, number, with_text)
            for _, number, is_gone in rows[:limit]
        ]
    has_more = len(rows) > limit
    return {"reports": reports, "next": rows[limit - 1]["turn"] if has_more else last, "more": has_more}


def fetched(worklist: Worklist, db: Connection, number: int, with_text: bool) -> Json:
    report = worklist.report(db, number)
    # The database holds labels as text, and a program compares them with the model's.
    spellings = {
        (target.name, label_key(label)): label for target in worklist.task.targets for label in target.classes
    }

    def decision(row: Json) -> Json:
        label = spellings.get((row["target"], label_key(row["label"])), row["label"])
        return {"label": label, "time": row["time"], "reviewer": row["reviewer"]}

    answers = {name: report["answers"][name] for name in worklist.task.names}
    for answer in answers.values():
        answer.pop("range", None)
    outdated = report["outdated"]
    return {
        "number": number,
        **{name: report[name] for name in (*_AS_SHOWN, *["text"] * with_text)},
        "fingerprint": worklist.fingerprint,
        "answers": answers,
        "decisions": {name: decision(row) for name, row in report["decisions"].items() if row["label"]},
        "outdated": outdated and {row["target"]: decision(row) for row in outdated["decisions"]},
    }
