"""Getting reports into the worklist: reading files, and answering in the background."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from pydantic_core import to_json

from radsift.batch.answerer import Answerer
from radsift.batch.given_labels import label_columns
from radsift.core.errors import describe_failure
from radsift.core.reports import ReportBatch
from radsift.formats import ReadOptions, read_batches
from radsift.formats.json_results import Json
from radsift.formats.reading import REPEATED_IDS
from radsift.worklist.database import now, scalar
from radsift.worklist.decisions import Worklist
from radsift.worklist.importing import LabelImport, forget_imported
from radsift.worklist.sample import new_draws, was_trained_on

_REPORTS_AT_ONCE = 4000


class Intake:
    """`read` counts the reports of the upload in progress. `failure` says why answering stopped."""

    def __init__(self, worklist: Worklist, answerer: Answerer, log: Callable[[Exception], None]) -> None:
        self._log = log
        self._worklist, self._answerer, self._database = worklist, answerer, worklist.database
        self._has_work, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_answering, name="radsift-intake", daemon=True)
        self._last_answered = 0
        self.read = 0
        self.failure: str | None = None

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._has_work.set()
        self._thread.join()

    def wake(self) -> None:
        self._has_work.set()

    def load(self, paths: Sequence[Path], options: ReadOptions) -> Json:
        """Add all reports of the files, or none, with the labels in columns named after targets.

        Says how many reports were `added`, were there before (`repeats`) and were `labelled`, with `notes`.
        """
        task, notes = self._answerer.model.task, list[str]()
        options = replace(options, optional_columns=label_columns(task))
        name = paths[0].name + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        with self._database.connect() as db, db:
            # Staged apart, so that decisions can be saved while a long file is read.
            db.execute("CREATE TEMP TABLE staged (digest, id, problem, text)")
            labels = LabelImport(db, task, self._worklist.questions)
            db.execute("BEGIN")
            try:
                for batch in read_batches(paths, options, notes.append):
                    rows = zip(batch.ids, batch.problems, batch.texts, strict=True)
                    staged = [(blake2b(to_json(row), digest_size=16).digest(), *row) for row in rows]
                    db.executemany("INSERT INTO staged VALUES (?, ?, ?, ?)", staged)
                    labels.stage(batch, [digest for digest, *_ in staged])
                    self.read += len(batch)
            finally:
                self.read = 0
            db.execute("COMMIT")
            rows_read, distinct = db.execute("SELECT count(), count(DISTINCT digest) FROM staged").fetchone()
            shared_ids = scalar(
                db, "SELECT count(DISTINCT digest) - count(DISTINCT id) FROM staged WHERE problem IS NULL"
            )
            db.execute("BEGIN IMMEDIATE")
            number = db.execute("INSERT INTO uploads VALUES (NULL, ?, ?)", (name, now())).lastrowid
            added = db.execute(
                "INSERT OR IGNORE INTO reports (upload, digest, id, problem, text) SELECT ?, * FROM staged",
                (number,),
            ).rowcount
            if labelled := labels.store(name):
                self._worklist.settle_between(db, labelled[0], labelled[-1])
            if not added:
                db.execute("DELETE FROM uploads WHERE number = ?", (number,))
        self.wake()
        # The reader's note on repeated ids is for tables, where a copy keeps its row.
        notes = [note for note in notes if not note.startswith(REPEATED_IDS)] + labels.notes()
        if copies := rows_read - distinct:
            notes.append(f"Copies with the same id and text, listed once: {copies:,}.")
        if shared_ids:
            notes.append(f"{REPEATED_IDS} with other text, listed apart: {shared_ids:,}.")
        return {"added": added, "repeats": distinct - added, "labelled": len(labelled), "notes": notes}

    def uploads(self) -> list[Json]:
        query = (
            "SELECT uploads.number, name, time, count() AS reports FROM uploads "
            "JOIN reports ON upload = uploads.number GROUP BY upload"
        )
        with self._database.reading() as db:
            return list(map(dict, db.execute(query)))

    def remove(self, upload: int) -> int:
        """Remove the upload's reports, but for those that a reviewer ever decided on."""
        query = "DELETE FROM reports WHERE upload = ? AND number NOT IN (SELECT report FROM decisions)"
        with self._database.writing() as db:
            forget_imported(db, upload)
            removed = db.execute(query, (upload,)).rowcount
        self.wake()
        return removed

    def _keep_answering(self) -> None:
        while self._has_work.wait() and not self._is_stopping:
            self._has_work.clear()
            try:
                while not self._is_stopping and self._answer_next():
                    self.failure = None
            except Exception as error:
                self._log(error)
                self.failure = describe_failure(error)

    def _answer_next(self) -> bool:
        model = self._worklist.model
        with self._database.reading() as db:
            if not self._last_answered:  # Only at first: the search passes over other models' rows.
                query = "SELECT report FROM ranks WHERE +model = ? ORDER BY report DESC"
                (self._last_answered,) = db.execute(query, (model,)).fetchone() or (0,)
            query = "SELECT number, id, text, problem FROM reports WHERE number > ? ORDER BY number LIMIT ?"
            rows = db.execute(query, (self._last_answered, _REPORTS_AT_ONCE)).fetchall()
            draws = new_draws(db, model, len(rows)).tolist()
        if not rows:
            return False
        numbers, ids, texts, problems = map(list, zip(*rows, strict=True))
        start = 0
        for results in self._answerer.turns(ReportBatch(ids, texts, problems)):
            part = slice(start, start := start + len(results))
            seen = zip(draws[part], was_trained_on(self._answerer.model, results.texts), strict=True)
            self._worklist.store_answers(
                numbers[part], results, [None if was else draw for draw, was in seen]
            )
            self._last_answered = numbers[part][-1]
            if self._is_stopping:
                break
        return True
