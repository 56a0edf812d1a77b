"""The stored reports as one model sees them, with the decisions on them applied."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import compress
from sqlite3 import Connection, Row

import numpy as np
from pydantic_core import from_json

from radsift.core.arrays import Floats
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller
from radsift.core.results import Results
from radsift.core.task import NO_LABEL
from radsift.formats.json_results import Json, results_json
from radsift.worklist import ranking
from radsift.worklist.changes import note_answers, note_changes, note_return
from radsift.worklist.database import Database, scalar
from radsift.worklist.deriving import derive, remember_derivations, stored_derivations
from radsift.worklist.packing import pack_codes, pack_result, pack_rows, unpack_codes, unpack_result
from radsift.worklist.questions import (
    Labels,
    answered_codes,
    is_reviewed,
    possible_codes,
    questions_of,
    settled_codes,
)

_RANK_LEVELS = 10_000


class ReportGone(InputError):
    """The report was removed."""


class Worklist:
    """Decisions belong to a report and a target's name, so they carry over to the next model."""

    def __init__(self, database: Database, model: Labeller, title: str, fingerprint: str) -> None:
        self.database, self.task = database, model.task
        self._undecided = lru_cache(4096)(self._settle_undecided)
        with database.writing() as db:
            asked = questions_of(self.task, remember_derivations(db, self.task))
            earlier = db.execute("SELECT DISTINCT target, label FROM labels WHERE label != ''").fetchall()
            self.questions = [
                question.continuing(sorted(label for name, label in earlier if name == question.name))
                for question in asked
            ]
            # What is stored for a model is laid out by its questions, which earlier models can change.
            self.fingerprint = fingerprint
            fingerprint += ":" + sha256(str(asked).encode()).hexdigest()[:16]
            db.execute("INSERT OR IGNORE INTO models VALUES (NULL, ?, ?)", (fingerprint, title))
            self.model: int = scalar(db, "SELECT number FROM models WHERE fingerprint = ?", fingerprint)
            if self.questions != asked:  # The classes that were added may have had other codes before.
                db.execute("UPDATE ranks SET version = 0 WHERE model = ? AND version", (self.model,))
            self._catch_up(db)
            note_return(db, self.model)

    def store_answers(
        self, numbers: list[int], revisions: list[int], results: Results, draws: Iterable[float | None]
    ) -> None:
        """`draws` are the reports' places in the random order, or None for those kept out of it."""
        judged = np.array([problem is None for problem in results.problems])
        codes, rows = answered_codes(self.questions, results), _with_ranges(results)
        others = codes[:, len(self.task.targets) :] == 0
        suspicions = np.hstack([ranking.suspicion(self.questions, results), others])
        for row in np.flatnonzero(judged & (codes == NO_LABEL).any(axis=1)).tolist():
            # An answer that is left open ranks as the middle of its range.
            own = codes[row].tolist()
            for at, ends in self.ranges(rows[row], own, own, ()).items():
                suspicions[row, at] = np.mean([self.questions[at].suspicion[end] for end in ends])
        doubts, flags = ranking.doubt(results), results.flags
        answered = pack_rows(codes)
        ranks = {
            "report": numbers,
            "normality": np.where(judged, -suspicions.sum(axis=1), np.inf).tolist(),
            "certainty": np.where(judged, ranking.certainty(doubts, results), np.inf).tolist(),
            "draw": [draw if is_judged else None for draw, is_judged in zip(draws, judged, strict=True)],
            "flagged": results.needs_review.tolist(),
            "judged": judged.tolist(),
            "answered": answered,
            "settled": list(map(self._undecided, answered)),
            "normalities": _highest_first(suspicions),
            "certainties": _highest_first((doubts + flags) / 2),
            "flags": pack_rows(np.hstack([flags, np.zeros_like(others)])),
        }
        packed = list(map(pack_result, rows))
        with self.database.writing() as db:
            # A report may have been removed or corrected while the model worked.
            query = "SELECT number, revision FROM reports WHERE number IN (SELECT value FROM json_each(?))"
            current = dict(db.execute(query, (str(numbers),)).fetchall())
            is_kept = [current.get(number) == own for number, own in zip(numbers, revisions, strict=True)]
            db.executemany(
                f"INSERT OR IGNORE INTO answers VALUES (?, {self.model}, ?)",
                compress(zip(numbers, packed, strict=True), is_kept),
            )
            db.executemany(
                f"INSERT OR IGNORE INTO ranks (model, {', '.join(ranks)}) "
                f"VALUES ({self.model}, {', '.join('?' * len(ranks))})",
                compress(zip(*ranks.values(), strict=True), is_kept),
            )
            self._catch_up(db, numbers)
            note_answers(db, self.model, compress(numbers, is_kept))

    def backlog(self, db: Connection) -> tuple[int, int]:
        """How many reports are stored, and how many of them wait for this model's answers."""
        stored = scalar(db, "SELECT count() FROM reports")
        return stored, stored - scalar(db, "SELECT count() FROM ranks WHERE model = ?", self.model)

    def row(self, db: Connection, number: int) -> Row:
        query = (
            "SELECT number, id, text, problem, status, received, revision, reports.version, answered, result "
            "FROM reports JOIN ranks ON report = number JOIN answers USING (report, model) "
            "WHERE number = ? AND model = ?"
        )
        row: Row | None = db.execute(query, (number, self.model)).fetchone()
        if row is None:
            raise ReportGone("This report is no longer in the worklist, or the model has yet to label it.")
        return row

    def report(self, db: Connection, number: int) -> Json:
        row = self.row(db, number)
        query = (
            "SELECT target, label, time, reviewer, title AS model FROM labels JOIN models ON number = model "
            "WHERE report = ?"
        )
        decisions = {each["target"]: dict(each) for each in db.execute(query, (number,))}
        labels = {name: decision["label"] for name, decision in decisions.items()}
        answered, result = unpack_codes(row["answered"]), unpack_result(row["result"])
        settled = settled_codes(self.questions, answered, labels)
        decided = [question.name in labels for question in self.questions]
        query = "SELECT time, decisions, text FROM outdated WHERE report = ? ORDER BY revision DESC"
        outdated = db.execute(query, (number,)).fetchone()
        return {
            **{
                name: row[name]
                for name in ("number", "id", "text", "status", "received", "revision", "version")
            },
            "outdated": outdated and {**outdated, "decisions": from_json(outdated["decisions"])},
            **result,
            "answers": {
                each.name: self.answer(result, answered, at) for at, each in enumerate(self.questions)
            },
            "model": self.model,
            "answered": answered,
            "settled": settled,
            "ranges": self.ranges(result, answered, settled, decided),
            "reviewed": is_reviewed(self.questions, labels),
            "decisions": decisions,
        }

    def answer(self, result: Json, answered: Sequence[int], at: int) -> Json:
        """The model's answer to a question. Another finding is the last evidence against its opposite."""
        question = self.questions[at]
        if question.rest_of is None:
            return dict(result["answers"][question.name])
        evidence = result["answers"][self.questions[question.rest_of].name]["evidence"]
        return {"confidence": None, "evidence": evidence[-1:] if answered[at] == 0 else []}

    def ranges(
        self, result: Json, answered: Sequence[int], settled: Sequence[int], decided: Sequence[int]
    ) -> dict[int, list[int]]:
        """By question, the lowest and highest class of each derived answer that is left open."""
        ranges = {}
        for at, question in enumerate(self.questions):
            if not question.sources or settled[at] >= 0 or (result["problem"] and not any(decided)):
                continue
            is_as_answered = all(settled[source] == answered[source] for source in question.sources)
            own = result["answers"][question.name].get("range") if is_as_answered else None
            if possible := own or possible_codes(self.questions, at, settled, NO_LABEL):
                ranges[at] = [possible[0], possible[-1]]
        return ranges

    def labels(self, db: Connection, number: int) -> Labels:
        return dict(db.execute("SELECT target, label FROM labels WHERE report = ?", (number,)).fetchall())

    def refresh(self, db: Connection, numbers: Sequence[int]) -> None:
        """After the reports' decisions have changed: give each a new version, and all that follows."""
        db.executemany("UPDATE reports SET version = version + 1 WHERE number = ?", zip(numbers))
        derive(db, stored_derivations(db), numbers)
        self._catch_up(db, numbers)
        note_changes(db, numbers)

    def _settle_undecided(self, answered: str) -> str:
        return pack_codes(settled_codes(self.questions, unpack_codes(answered), {}))

    def _catch_up(self, db: Connection, numbers: Sequence[int] | None = None) -> None:
        """Bring the rows of `ranks` in line with the decisions made since they were written."""
        among = "1" if numbers is None else "number IN (SELECT value FROM json_each(:numbers))"
        values = {"numbers": str(list(numbers or ())), "model": self.model}
        query = (
            "SELECT number, reports.version, answered FROM reports JOIN ranks ON report = number "
            f"WHERE {among} AND +model = :model AND reports.version != ranks.version"
        )
        names = {question.name for question in self.questions}
        for number, version, answered in db.execute(query, values).fetchall():
            labels = self.labels(db, number)
            # This model may have been trained on what was labelled under another, so that leaves its sample.
            query = "SELECT target, model FROM standing WHERE report = ? ORDER BY version"
            models = (model for name, model in db.execute(query, (number,)).fetchall() if name in names)
            is_seen = next(models, self.model) != self.model
            db.execute(
                "UPDATE ranks SET version = ?, settled = ?, decided = ?, reviewed = ?, "
                "draw = CASE WHEN ? THEN NULL ELSE draw END WHERE report = ? AND model = ?",
                (
                    version,
                    pack_codes(settled_codes(self.questions, unpack_codes(answered), labels)),
                    pack_codes(question.name in labels for question in self.questions),
                    is_reviewed(self.questions, labels),
                    is_seen,
                    number,
                    self.model,
                ),
            )


def _highest_first(shares: Floats) -> list[str]:
    return pack_rows(np.rint(_RANK_LEVELS * (1 - shares.clip(0, 1))).astype(np.int32))


def _with_ranges(results: Results) -> list[Json]:
    rows = results_json(results)
    if results.ranges is not None:
        for row, at in np.argwhere(results.ranges[..., 0] != NO_LABEL).tolist():
            rows[row]["answers"][results.task.names[at]]["range"] = results.ranges[row, at].tolist()
    return rows
