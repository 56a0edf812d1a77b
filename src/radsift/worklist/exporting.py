"""The reviewed labels as a table for `radsift train`."""

import re
import shlex
from itertools import chain, count, groupby, islice
from operator import itemgetter
from pathlib import Path
from sqlite3 import Connection

import polars as pl

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.task import Task
from radsift.formats import open_table
from radsift.formats.json_results import Json
from radsift.formats.output import table_of
from radsift.worklist.database import Database
from radsift.worklist.sample import sampled

_ROWS_AT_ONCE = 5000


def export_labels(database: Database, task: Task, path: Path) -> None:
    """A row for each report with a decision, and a column for each target ever decided, under any model."""
    with database.reading() as db, open_table(path) as table:
        targets = list(_labels_by_target(db, task))
        if not targets:
            raise InputError("No report has been reviewed yet.")
        titles = dict(db.execute("SELECT number, title FROM models").fetchall())
        in_sample = {row[0] for model in titles for row in sampled(db, model)}

        def cells(number: int, decisions: list[Json]) -> list[str | None]:
            labels, last = (
                {each["target"]: each["label"] or None for each in decisions},
                max(decisions, key=itemgetter("version")),
            )
            report = db.execute("SELECT id, text FROM reports WHERE number = ?", (number,)).fetchone()
            return [
                *report,
                *map(labels.get, targets),
                str(number in in_sample).lower(),
                last["time"],
                titles[last["model"]],
            ]

        names = ["id", "text", *targets, "random_sample", "reviewed_at", "reviewed_model"]
        by_report = groupby(db.execute("SELECT * FROM labels ORDER BY report"), itemgetter("report"))
        rows = (cells(number, list(decisions)) for number, decisions in by_report)
        while part := list(islice(rows, _ROWS_AT_ONCE)):
            columns = zip(names, zip(*part, strict=True), strict=True)
            table.write(table_of([pl.Series(name, column, pl.String) for name, column in columns]))


def training_advice(database: Database, task: Task, trained: Path | None) -> Json:
    """How to run `radsift train` on the export. `trained` is the model's folder; None for rules.

    A trained model's earlier labels must be kept. Without any, a target needs two before it can be learned.
    """
    with database.reading() as db:
        labels = _labels_by_target(db, task)
    ready = [name for name, own in labels.items() if len(own) > 1]
    if trained and labels:
        ready = task.names
    options = ["--label", ",".join(ready)]
    first, *others = task.targets
    if not others and first.name in ready and first.positive is not None:
        options += ["--positive", str(first.classes[first.positive])]
    waiting = [] if trained else [name for name in labels if name not in ready]
    return {
        "options": shlex.join(options) if ready else None,
        "waiting": waiting,
        "corrects": trained is not None,
        "out": shlex.quote(_unused_folder(trained.resolve().name if trained else None)),
    }


def _unused_folder(served: str | None) -> str:
    stem = re.sub(r"-\d+$", "", served or "model")
    names = chain([] if served else [stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name != served and not Path(name).exists())


def _labels_by_target(db: Connection, task: Task) -> dict[str, set[str | None]]:
    """The model's own targets come first, in its order."""
    labels: dict[str, set[str | None]] = {name: set() for name in task.names}
    for target, label in db.execute("SELECT DISTINCT target, label FROM labels WHERE label != '' ORDER BY 1"):
        labels.setdefault(target, set()).add(label_key(label))
    return {name: own for name, own in labels.items() if own}
