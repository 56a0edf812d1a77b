"""Adding files of reports to the worklist, and removing them. Several uploads may hold one report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from pydantic_core import to_json

from radsift.formats import ReadOptions, read_batches
from radsift.formats.json_results import Json
from radsift.formats.reading import REPEATED_IDS
from radsift.worklist.answers import Worklist
from radsift.worklist.changes import note_changes
from radsift.worklist.database import Database, now, scalar
from radsift.worklist.importing import LabelImport
from radsift.worklist.receiving import digest_of
from radsift.worklist.sample import sample_end


def add_upload(
    worklist: Worklist, paths: Sequence[Path], options: ReadOptions, advance: Callable[[int], None]
) -> Json:
    """Add all reports of the files, or none, with the labels in columns named after targets.

    Says how many reports were `added`, were there before (`repeats`) and were `labelled`, with `notes`.
    `advance` is called with each number of reports read.
    """
    name = paths[0].name + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
    notes, content = list[str](), blake2b(name.encode(), digest_size=16)
    with worklist.database.connect() as db, db:
        # Staged apart, so that decisions can be saved while a long file is read.
        db.execute("CREATE TEMP TABLE staged (digest, id, problem, text)")
        labels = LabelImport(db, worklist)
        db.execute("BEGIN")
        for batch in read_batches(paths, replace(options, optional_columns=labels.columns), notes.append):
            rows = list(zip(batch.ids, batch.problems, batch.texts, strict=True))
            digests = list(map(digest_of, rows))
            staged = ((digest, *row) for digest, row in zip(digests, rows, strict=True))
            db.executemany("INSERT INTO staged VALUES (?, ?, ?, ?)", staged)
            labels.stage(batch, digests)
            content.update(b"".join(digests) + to_json(batch.columns))
            advance(len(batch))
        labels.drop_disputed()
        db.execute("COMMIT")
        rows_read, distinct = db.execute("SELECT count(), count(DISTINCT digest) FROM staged").fetchone()
        shared_ids = scalar(
            db, "SELECT count(DISTINCT digest) - count(DISTINCT id) FROM staged WHERE problem IS NULL"
        )
        added = labelled = 0
        with worklist.database.transaction(db):
            if rows_read and not scalar(db, "SELECT count() FROM uploads WHERE digest = ?", content.digest()):
                number = scalar(db, "SELECT coalesce(max(number), 0) + 1 FROM uploads")
                db.execute("INSERT INTO uploads VALUES (?, ?, ?, ?)", (number, name, now(), content.digest()))
                query = "INSERT OR IGNORE INTO reports (digest, id, problem, text) SELECT * FROM staged"
                added = db.execute(query).rowcount
                query = "SELECT ?, number FROM staged JOIN reports USING (digest)"
                db.execute(f"INSERT OR IGNORE INTO contents {query}", (number,))
                labelled = labels.store(number, name)
        labels.count_overruled()
    # The reader's note on repeated ids is for tables, where a copy keeps its row.
    notes = [note for note in notes if not note.startswith(REPEATED_IDS)] + labels.notes()
    if copies := rows_read - distinct:
        notes.append(f"Copies with the same id and text, listed once: {copies:,}.")
    if shared_ids:
        notes.append(f"{REPEATED_IDS} with other text, listed apart: {shared_ids:,}.")
    return {"added": added, "repeats": distinct - added, "labelled": labelled, "notes": notes}


def list_uploads(database: Database) -> list[Json]:
    query = (
        "SELECT number, name, time, reports FROM uploads "
        "JOIN (SELECT upload AS number, count() AS reports FROM contents GROUP BY upload) USING (number)"
    )
    with database.reading() as db:
        return list(map(dict, db.execute(f"{query} ORDER BY number")))


def remove_upload(worklist: Worklist, upload: int) -> Json:
    """Remove the upload's labels, and its reports but for those that came another way too or were reviewed.

    Says how many reports were `removed`, were `kept`, and lost labels (`unlabelled`).
    """
    with worklist.database.writing() as db:
        db.execute("CREATE TEMP TABLE leaving (report INTEGER PRIMARY KEY)")
        query = "INSERT INTO leaving SELECT report FROM contents WHERE upload = ?"
        held = db.execute(query, (upload,)).rowcount
        query = "SELECT DISTINCT report FROM decisions WHERE report IN leaving AND upload = ?"
        labelled = [number for (number,) in db.execute(query, (upload,))]
        for table in ("decisions", "contents"):
            db.execute(f"DELETE FROM {table} WHERE report IN leaving AND upload = ?", (upload,))
        # Its row stays, so that a stale page cannot remove a later upload by the same number.
        db.execute("UPDATE uploads SET digest = NULL, name = '' WHERE number = ?", (upload,))
        for (model,) in db.execute("SELECT number FROM models").fetchall():
            # With the reports around them gone, those picked for review would join the random sample.
            db.execute(
                "UPDATE ranks SET draw = NULL WHERE model = ? AND reviewed = 1 AND draw >= ? "
                "AND report IN leaving AND report NOT IN (SELECT report FROM contents)",
                (model, sample_end(db, model)),
            )
        unheld = (
            "FROM reports WHERE number IN leaving AND number NOT IN (SELECT report FROM contents) "
            "AND number NOT IN (SELECT report FROM decisions) AND status ISNULL"
        )
        note_changes(db, [number for (number,) in db.execute(f"SELECT number {unheld}")])
        removed = db.execute(f"DELETE {unheld}").rowcount
        worklist.refresh(db, labelled)
    return {"removed": removed, "kept": held - removed, "unlabelled": len(labelled)}
