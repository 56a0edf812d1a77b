"""The labels that come with an upload, which become decisions so that nobody reviews them again."""

from collections import Counter
from sqlite3 import Connection

from radsift.batch.given_labels import holds_answers
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.core.task import Task
from radsift.worklist.database import now, scalar
from radsift.worklist.questions import Question

_FILE = "the file "
_STAGED = "given JOIN reports USING (digest)"
# A decision that was undone counts too: loading a file again must not bring its label back.
_UNDECIDED = "NOT EXISTS (SELECT 1 FROM decisions WHERE report = number AND decisions.target = given.target)"


class LabelImport:
    """Stages labels beside the reports, in the same transactions."""

    def __init__(self, db: Connection, task: Task, questions: list[Question]) -> None:
        self._db, self._task, self._questions = db, task, questions
        self._left_out = Counter[str]()
        db.execute("CREATE TEMP TABLE given (digest, target, label)")

    def stage(self, batch: ReportBatch, digests: list[bytes]) -> None:
        for question in self._questions:
            cells = batch.columns.get(question.name, [])
            labels = {cell: _as_decision(question, cell) for cell in set(cells) if label_key(cell)}
            rows = [row for row, cell in enumerate(cells) if cell in labels and not batch.problems[row]]
            if holds_answers(self._task, batch.columns):
                self._left_out["they are a model's answers"] += len(rows)
                continue
            known = [(digests[row], question.name, label) for row in rows if (label := labels[cells[row]])]
            self._left_out["they are not among the model's labels"] += len(rows) - len(known)
            self._db.executemany("INSERT INTO given VALUES (?, ?, ?)", known)

    def store(self, source: str) -> list[int]:
        """Returns the reports that gained a decision. One that was made before stands."""
        run = self._db.execute
        self._left_out["copies of a report disagree"] = run(
            "DELETE FROM given WHERE (digest, target) IN "
            "(SELECT digest, target FROM given GROUP BY 1, 2 HAVING count(DISTINCT label) > 1)"
        ).rowcount
        self._left_out["the worklist already has another decision"] = scalar(
            self._db,
            f"SELECT count() FROM {_STAGED} JOIN labels ON report = number AND labels.target = given.target "
            "WHERE labels.label != given.label",
        )
        query = f"SELECT DISTINCT number, version + 1, target, label FROM {_STAGED} WHERE {_UNDECIDED}"
        if not (decisions := run(query).fetchall()):
            return []
        # The file stands where a model would, which also keeps these reports out of every random sample.
        title = _FILE + source
        run("INSERT OR IGNORE INTO models VALUES (NULL, ?1, ?1)", (title,))
        origin = (scalar(self._db, "SELECT number FROM models WHERE fingerprint = ?", title), now())
        self._db.executemany(
            "INSERT INTO decisions VALUES (?, ?, ?, ?, NULL, ?, ?, NULL)",
            [(*row, *origin) for row in decisions],
        )
        numbers = sorted({row["number"] for row in decisions})
        self._db.executemany("UPDATE reports SET version = version + 1 WHERE number = ?", zip(numbers))
        return numbers

    def notes(self) -> list[str]:
        return [f"Labels not taken, as {why}: {count:,}." for why, count in self._left_out.items() if count]


def forget_imported(db: Connection, upload: int) -> None:
    """Drop the labels of an upload's reports that no reviewer has touched. Their file still has them."""
    db.execute(
        "DELETE FROM decisions WHERE report IN (SELECT number FROM reports WHERE upload = ?) "
        "AND report NOT IN (SELECT report FROM decisions JOIN models ON number = model "
        "WHERE fingerprint NOT LIKE ?)",
        (upload, f"{_FILE}%"),
    )


def _as_decision(question: Question, cell: str | None) -> str | None:
    """The label that a reviewer would give for a training label, or for a class such as `present`."""
    spellings = [*zip(question.labels, question.labels, strict=True)]
    spellings += zip(question.classes, question.labels, strict=True)
    return next((label for spelling, label in spellings if label_key(spelling) == label_key(cell)), None)
