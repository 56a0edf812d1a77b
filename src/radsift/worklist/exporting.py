"""The reviewed labels as a table for `radsift train`."""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from sqlite3 import Connection, Row

import polars as pl

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.task import Task
from radsift.formats import open_table
from radsift.formats.output import table_of
from radsift.worklist.database import Database
from radsift.worklist.deriving import stored_derivations
from radsift.worklist.questions import other_name
from radsift.worklist.sample import sampled

_ROWS_AT_ONCE = 5000


def export_labels(database: Database, task: Task, path: Path) -> None:
    """A row for each report with a decision, and a column for each target ever decided, under any model."""
    with database.reading() as db, open_table(path) as table:
        targets = list(labels_by_target(db, task))
        if not targets:
            raise InputError("No report has been reviewed yet.")
        titles = dict(db.execute("SELECT number, title FROM models").fetchall())
        in_sample = {row[0] for model in titles for row in sampled(db, model)}

        def cells(report: Row, decisions: list[Row]) -> list[str | None]:
            labels = {each["target"]: each["label"] or None for each in decisions}
            decisions.sort(key=itemgetter("version"))
            reviewers = dict.fromkeys(each["reviewer"] for each in decisions if each["reviewer"])
            return [
                report["id"],
                report["text"],
                *map(labels.get, targets),
                str(report["number"] in in_sample).lower(),
                decisions[-1]["time"],
                titles[decisions[-1]["model"]],
                "; ".join(reviewers) or None,
            ]

        names = ["id", "text", *targets, "random_sample", "reviewed_at", "reviewed_model", "reviewer"]
        rows = (cells(*each) for each in decided_reports(db))
        while part := list(islice(rows, _ROWS_AT_ONCE)):
            columns = zip(names, zip(*part, strict=True), strict=True)
            table.write(table_of([pl.Series(name, column, pl.String) for name, column in columns]))


def decided_reports(db: Connection) -> Iterator[tuple[Row, list[Row]]]:
    """Each report that has labels, with its rows of `labels`."""
    for number, decisions in groupby(
        db.execute("SELECT * FROM labels ORDER BY report"), itemgetter("report")
    ):
        report = db.execute("SELECT number, id, text FROM reports WHERE number = ?", (number,)).fetchone()
        yield report, list(decisions)


def labels_by_target(db: Connection, task: Task) -> dict[str, set[str]]:
    """The labels to learn from, for each target with a decision. The model's own come first, in its order."""
    found = db.execute("SELECT DISTINCT target, label FROM labels").fetchall()
    decided = {name for name, _ in found} - set(map(other_name, stored_derivations(db)))
    return {
        name: {key for own, label in found if own == name and (key := label_key(label))}
        for name in dict.fromkeys([*task.names, *sorted(decided)])
        if name in decided
    }
