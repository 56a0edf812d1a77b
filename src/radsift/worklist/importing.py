"""The labels that come with an upload, which become decisions so that nobody reviews them again."""

from collections import Counter
from sqlite3 import Connection

from radsift.batch.given_labels import holds_answers, label_columns
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.worklist.answers import Worklist
from radsift.worklist.database import now, scalar
from radsift.worklist.questions import CANNOT_TELL, Question

_STAGED = "given JOIN reports USING (digest)"


class LabelImport:
    """Stages labels beside the reports, in the same transactions. `columns` are those to read."""

    def __init__(self, db: Connection, worklist: Worklist) -> None:
        self._db, self._worklist = db, worklist
        self._left_out = Counter[str]()
        self.columns = (*label_columns(worklist.task), "reviewer", "reviewed_at")
        db.execute("CREATE TEMP TABLE given (digest, target, label, reviewer)")

    def stage(self, batch: ReportBatch, digests: list[bytes]) -> None:
        # In other tables, a question mark asks for a review.
        is_export = "reviewed_at" in batch.columns
        reviewers = (is_export and batch.columns.get("reviewer")) or [None] * len(batch)
        for question in self._worklist.questions:
            cells = batch.columns.get(question.name, [])
            labels = {cell: _as_decision(question, cell) for cell in set(cells) if label_key(cell)}
            if is_export:
                labels[CANNOT_TELL] = CANNOT_TELL
            rows = [row for row, cell in enumerate(cells) if cell in labels and not batch.problems[row]]
            if holds_answers(self._worklist.task, batch.columns):
                self._left_out["they are a model's answers"] += len(rows)
                continue
            known = [
                (digests[row], question.name, label, reviewers[row])
                for row in rows
                if (label := labels[cells[row]])
            ]
            self._left_out["they are not among the model's labels"] += len(rows) - len(known)
            self._db.executemany("INSERT INTO given VALUES (?, ?, ?, ?)", known)

    def drop_disputed(self) -> None:
        self._left_out["copies of a report disagree"] = self._db.execute(
            "DELETE FROM given WHERE (digest, target) IN "
            "(SELECT digest, target FROM given GROUP BY 1, 2 HAVING count(DISTINCT label) > 1)"
        ).rowcount

    def store(self, upload: int, source: str) -> int:
        """Returns how many reports the file labels. An earlier decision stands, until it is taken away."""
        run = self._db.execute
        numbers = [number for (number,) in run(f"SELECT DISTINCT number FROM {_STAGED}")]
        if not numbers:
            return 0
        # The file stands where a model would, which also keeps these reports out of every random sample.
        title = f"the file {source}"
        run("INSERT OR IGNORE INTO models VALUES (NULL, ?1, ?1)", (title,))
        model = scalar(self._db, "SELECT number FROM models WHERE fingerprint = ?", title)
        run(
            "INSERT OR IGNORE INTO decisions "
            f"SELECT number, version + 1, target, label, NULL, ?, ?, NULL, reviewer, ? FROM {_STAGED} "
            "ORDER BY number, target",
            (model, now(), upload),
        )
        self._worklist.refresh(self._db, numbers)
        return len(numbers)

    def count_overruled(self) -> None:
        """After storing: the file's labels that differ from those that stand."""
        derived = {question.name for question in self._worklist.questions if question.sources}
        query = (
            f"SELECT target, given.label, labels.label, count() FROM {_STAGED} JOIN labels USING (target) "
            "WHERE report = number GROUP BY 1, 2, 3"
        )
        if self._db.execute("SELECT 1 FROM given").fetchone():
            for name, given, standing, count in self._db.execute(query):
                why = (
                    "they follow from other labels"
                    if name in derived
                    else "the worklist already has another decision"
                )
                self._left_out[why] += count * (label_key(given) != label_key(standing))

    def notes(self) -> list[str]:
        return [f"Labels not taken, as {why}: {count:,}." for why, count in self._left_out.items() if count]


def _as_decision(question: Question, cell: str | None) -> str | None:
    """The label that a reviewer would give for a training label, or for a class such as `present`."""
    spellings = [*zip(question.labels, question.labels, strict=True)]
    spellings += zip(question.classes, question.labels, strict=True)
    return next((label for spelling, label in spellings if label_key(spelling) == label_key(cell)), None)
