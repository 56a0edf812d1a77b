"""The stored reports as one model sees them, and the reviewer's decisions on them."""

import zlib
from collections.abc import Iterable, Mapping
from sqlite3 import Connection, Row

import numpy as np
from pydantic_core import from_json, to_json

from radsift.core.errors import InputError
from radsift.core.results import Results
from radsift.core.task import NO_LABEL
from radsift.formats.json_results import Json, results_json
from radsift.worklist.database import Database, now, scalar
from radsift.worklist.questions import Question, certainty, normality

_FIRST_CODE = ord("A")


class ReportGone(InputError):
    """The report was removed."""


class ReportChanged(InputError):
    """The reviewer saw an earlier version of the report."""


def pack_codes(codes: Iterable[int]) -> str:
    """A character for each target, which SQLite can filter by."""
    return "".join([chr(_FIRST_CODE + code) for code in codes])


def unpack_codes(packed: str) -> list[int]:
    return [ord(character) - _FIRST_CODE for character in packed]


def unpack_result(packed: bytes) -> Json:
    return dict(from_json(zlib.decompress(packed)))


class Worklist:
    """Decisions belong to a report and a target's name, so they carry over to the next model."""

    def __init__(self, database: Database, questions: list[Question], title: str, fingerprint: str) -> None:
        self.database = database
        with database.writing() as db:
            earlier = db.execute("SELECT DISTINCT target, label FROM labels WHERE label != ''").fetchall()
            self.questions = [
                question.continuing([label for target, label in earlier if target == question.name])
                for question in questions
            ]
            db.execute("INSERT OR IGNORE INTO models VALUES (NULL, ?, ?)", (fingerprint, title))
            self.model = scalar(db, "SELECT number FROM models WHERE fingerprint = ?", fingerprint)
            self.settle_between(db, 0, scalar(db, "SELECT max(report) FROM decisions"))

    def store_answers(self, numbers: list[int], results: Results, draws: Iterable[float | None]) -> None:
        """`draws` are the reports' places in the random order, or None for those kept out of it."""
        judged = np.array([problem is None for problem in results.problems])
        ranks = zip(
            numbers,
            *(
                np.where(judged, rank(self.questions, results), np.inf).tolist()
                for rank in (normality, certainty)
            ),
            draws,
            results.needs_review.tolist(),
            judged.tolist(),
            map(pack_codes, results.codes.tolist()),
            strict=True,
        )
        packed = [zlib.compress(to_json(result), 1) for result in results_json(results)]
        # A report may have been removed while the model worked.
        if_kept = "FROM reports WHERE number = ?1"
        with self.database.writing() as db:
            db.executemany(
                f"INSERT OR IGNORE INTO answers SELECT ?1, {self.model}, ?2 {if_kept}",
                zip(numbers, packed, strict=True),
            )
            db.executemany(
                f"INSERT OR IGNORE INTO ranks SELECT ?1, {self.model}, ?2, ?3, iif(?6, ?4, NULL), ?5, ?6, 0, "
                f"?7, ?7 {if_kept}",
                ranks,
            )
            self.settle_between(db, numbers[0], numbers[-1])

    def report(self, number: int) -> Json:
        with self.database.reading() as db:
            return self._report(db, number)

    def decide(self, number: int, version: int, labels: Mapping[str, str]) -> Json:
        """Store labels by target, if the report is still at the `version` that the reviewer saw.

        An empty label says that there is none, as for the stage of a tumour of unknown size.
        """
        offered = {question.name: ("", *question.labels) for question in self.questions}
        if not all(label in offered.get(name, ()) for name, label in labels.items()):
            raise InputError("A target or label is not one of this model's.")
        with self.database.writing() as db:
            row, time = self._advance(db, number, version), now()
            if row["problem"]:
                raise InputError(f"This report cannot be labelled ({row['problem']}).")
            answers = unpack_result(row["result"])["answers"]
            for name, label in labels.items():
                answer = None if answers[name]["label"] is None else str(answers[name]["label"])
                decision = (number, version + 1, name, label, answer, self.model, time)
                db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", decision)
            self._settle(db, number)
            return self._report(db, number)

    def undo(self, number: int, version: int) -> Json:
        """Take back the report's last standing step. Its rows stay, marked with the time."""
        with self.database.writing() as db:
            self._advance(db, number, version)
            last = scalar(
                db, "SELECT max(version) FROM decisions WHERE report = ? AND undone IS NULL", number
            )
            if last is None:
                raise InputError("There is nothing to undo.")
            db.execute(
                "UPDATE decisions SET undone = ? WHERE report = ? AND version = ?", (now(), number, last)
            )
            self._settle(db, number)
            return self._report(db, number)

    def _row(self, db: Connection, number: int) -> Row:
        query = (
            "SELECT * FROM reports JOIN ranks ON report = number JOIN answers USING (report, model) "
            "WHERE number = ? AND model = ?"
        )
        row: Row | None = db.execute(query, (number, self.model)).fetchone()
        if row is None:
            raise ReportGone("This report is no longer in the worklist.")
        return row

    def _advance(self, db: Connection, number: int, version: int) -> Row:
        row = self._row(db, number)
        if row["version"] != version:
            raise ReportChanged("This report was changed in another tab. Here is how it stands now.")
        db.execute("UPDATE reports SET version = version + 1 WHERE number = ?", (number,))
        return row

    def _report(self, db: Connection, number: int) -> Json:
        row = self._row(db, number)
        query = "SELECT target, label, time, title FROM labels JOIN models ON number = model WHERE report = ?"
        decisions = {
            target: {"label": label, "time": time, "model": title}
            for target, label, time, title in db.execute(query, (number,))
        }
        return {
            **{name: row[name] for name in ("number", "id", "text", "version", "reviewed")},
            **{name: unpack_codes(row[name]) for name in ("answered", "settled")},
            **unpack_result(row["result"]),
            "decisions": decisions,
        }

    def settle_between(self, db: Connection, first: int, last: int | None) -> None:
        query = (
            "SELECT DISTINCT report FROM decisions JOIN ranks USING (report) "
            "WHERE report BETWEEN ? AND ? AND ranks.model = ?"
        )
        for (number,) in db.execute(query, (first, last, self.model)).fetchall():
            self._settle(db, number)

    def _settle(self, db: Connection, number: int) -> None:
        """Bring the report's row of `ranks` in line with its decisions."""
        names = {question.name for question in self.questions}
        query = (
            "SELECT target, label, model FROM decisions WHERE report = ? AND undone IS NULL ORDER BY version"
        )
        steps = [step for step in db.execute(query, (number,)) if step["target"] in names]
        labels = {step["target"]: step["label"] for step in steps}
        this = f"report = {number:d} AND model = {self.model}"
        codes = unpack_codes(scalar(db, f"SELECT answered FROM ranks WHERE {this}"))
        for at, question in enumerate(self.questions):
            if question.name in labels:
                code = question.code_of(labels[question.name], codes[at])
                codes[at] = NO_LABEL if code is None else code
        # This model may have been trained on what was labelled under another, so that leaves its sample.
        is_unseen = not steps or steps[0]["model"] == self.model
        db.execute(
            f"UPDATE ranks SET settled = ?, reviewed = ?, draw = iif(?, draw, NULL) WHERE {this}",
            (pack_codes(codes), labels.keys() == names, is_unseen),
        )
